// Package opml reads and writes lists of feeds, as feed readers exchange them.
package opml

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"io"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/newslett/newslett/feed-consumer/internal/markup"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/problem"
)

var (
	tagStart     = regexp.MustCompile(`(?is)<!--.*?(?:-->|$)|</?(?:opml|outline|body)\b`)
	attribute    = regexp.MustCompile(`([\w:]+)\s*=\s*("[^"]*"|'[^']*')`)
	urlAttribute = regexp.MustCompile(`(?i)\sxmlUrl\s*=\s*(?:[^"'\s]|["'][^"'])`)
)

// Read returns every feed in the document, or an error, never a part. Nested
// folders become a category such as News/Europe.
//
// Exports are often not well-formed XML: they hold a bare & in addresses, and
// raw markup, quotes and all, in descriptions. So a tag is taken to reach to
// the next tag of OPML's own.
func Read(body []byte, contentType string) ([]api.Feed, error) {
	document, err := markup.Decode(body, contentType)
	if err != nil {
		return nil, problem.Invalid.Errorf("%v", err)
	}
	var feeds []api.Feed
	var folders []string // one for each open outline; empty if it is a feed
	var opened, closed bool
	unread := 0
	starts := append(tagStart.FindAllStringIndex(document, -1), []int{len(document)})
	for i, start := range starts[:len(starts)-1] {
		switch tag := document[start[0]:starts[i+1][0]]; strings.ToLower(document[start[0]:start[1]]) {
		case "<opml":
			opened, closed = true, false
		case "</opml":
			closed = true
		case "</outline":
			folders = folders[:max(0, len(folders)-1)]
		case "<outline":
			isLeaf := strings.HasSuffix(strings.TrimSpace(tag), "/>")
			feed, isFeed := readOutline(tag, isLeaf, folders)
			folder := feed.Name
			if isFeed {
				feeds, folder = append(feeds, feed), ""
			} else if urlAttribute.MatchString(tag) {
				unread++
			}
			if !isLeaf {
				folders = append(folders, folder)
			}
			if len(folders) > maxDepth {
				return nil, problem.Invalid.Errorf("the OPML nests deeper than the limit of %d levels", maxDepth)
			}
		}
	}
	switch {
	case !opened:
		return nil, problem.Invalid.Errorf("the document is not OPML: it has no <opml> element")
	case !closed:
		return nil, problem.Invalid.Errorf("the OPML is cut short: it has no </opml>; nothing was imported")
	case unread > 0:
		return nil, problem.Invalid.Errorf("the OPML is malformed, so that %d of its feeds cannot be read; look for a missing quote; nothing was imported", unread)
	case strings.Contains(document, "\ufffd") && !bytes.Contains(body, []byte("\ufffd")):
		return nil, problem.Invalid.Errorf("the OPML is not in the encoding that it declares; save it as UTF-8; nothing was imported")
	}
	return feeds, nil
}

const maxDepth = 64

func readOutline(tag string, isLeaf bool, folders []string) (feed api.Feed, isFeed bool) {
	values := map[string]string{}
	for _, found := range slices.Backward(attribute.FindAllStringSubmatch(tag, -1)) { // the first of a name wins
		values[strings.ToLower(found[1])] = markup.OneLine(markup.Plain(markup.Unescape(found[2][1 : len(found[2])-1])))
	}
	address, kind := values["xmlurl"], strings.ToLower(values["type"])
	if kind == "rss" || kind == "atom" {
		address = cmp.Or(address, values["url"])
	}
	// A leaf that is meant to lead somewhere counts as a feed, so that its lack of an address is reported.
	isFeed = address != "" || isLeaf && kind != "folder" && kind+values["url"]+values["htmlurl"] != ""
	feed = api.Feed{
		Name: cmp.Or(values["title"], values["text"]), URL: address,
		Category:        strings.Join(slices.DeleteFunc(slices.Clone(folders), func(name string) bool { return name == "" }), "/"),
		ContentLocation: values["newslett:contentlocation"], ContentDomSelector: values["newslett:selector"],
		ExternalLink: values["newslett:externallink"], Language: values["newslett:language"], Interval: values["newslett:interval"],
	}
	if first, _, _ := strings.Cut(values["category"], ","); feed.Category == "" {
		feed.Category = strings.Trim(first, "/ ")
	}
	if u, err := url.Parse(address); isFeed && feed.Name == "" && err == nil {
		feed.Name = cmp.Or(u.Hostname(), address)
	}
	return feed, isFeed
}

type outline struct {
	Text            string     `xml:"text,attr"`
	Title           string     `xml:"title,attr"`
	Type            string     `xml:"type,attr,omitempty"`
	URL             string     `xml:"xmlUrl,attr,omitempty"`
	ContentLocation string     `xml:"newslett:contentLocation,attr,omitempty"`
	Selector        string     `xml:"newslett:selector,attr,omitempty"`
	ExternalLink    string     `xml:"newslett:externalLink,attr,omitempty"`
	Language        string     `xml:"newslett:language,attr,omitempty"`
	Interval        string     `xml:"newslett:interval,attr,omitempty"`
	Children        []*outline `xml:"outline"`
}

// Write lists the feeds, in a folder for each category, with the settings that Read restores.
func Write(w io.Writer, feeds []api.FeedHealth) error {
	byCategory := map[string][]*outline{}
	for _, f := range feeds {
		if f.ContentLocation == api.FromContent { // left out, so that an import can choose another
			f.ContentLocation = ""
		}
		if f.URL != "" {
			byCategory[f.Category] = append(byCategory[f.Category], &outline{
				f.Name, f.Name, "rss", f.URL, f.ContentLocation, f.ContentDomSelector, f.ExternalLink, f.Language, f.Interval, nil})
		}
	}
	document := struct {
		XMLName   xml.Name `xml:"opml"`
		Version   string   `xml:"version,attr"`
		Namespace string   `xml:"xmlns:newslett,attr"`
		Title     string   `xml:"head>title"`
		Body      struct {
			Outlines []*outline `xml:"outline"`
		} `xml:"body"`
	}{Version: "2.0", Namespace: "https://github.com/newslett/newslett", Title: "Newslett feeds"}
	for _, category := range slices.Sorted(maps.Keys(byCategory)) {
		outlines := byCategory[category]
		if category != "" {
			outlines = []*outline{{Text: category, Title: category, Children: outlines}}
		}
		document.Body.Outlines = append(document.Body.Outlines, outlines...)
	}
	encoded, err := xml.MarshalIndent(document, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(encoded)+"\n")
	}
	return err
}
