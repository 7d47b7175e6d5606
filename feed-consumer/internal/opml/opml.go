// Package opml reads and writes lists of feeds, as feed readers exchange them.
package opml

import (
	"cmp"
	"encoding/xml"
	"io"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/newslett/newslett/feed-consumer/internal/markup"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/problem"
)

var urlAttribute = regexp.MustCompile(`(?i)\sxmlUrl\s*=`)

// Read returns every feed in the document, or an error, never a part. Nested
// folders become a category such as News/Europe.
//
// It uses the HTML tokenizer because exports are often not well-formed XML:
// they hold a bare & in addresses, and markup in descriptions.
func Read(body []byte, contentType string) ([]api.Feed, error) {
	document, err := markup.Decode(body, contentType)
	if err != nil {
		return nil, problem.Invalid.Errorf("%v", err)
	}
	var feeds []api.Feed
	var folders []string // one for each open outline; empty if it is a feed
	var opened, closed bool
	unread := len(urlAttribute.FindAllStringIndex(document, -1))
	z := html.NewTokenizer(strings.NewReader(document))
	for z.Next() != html.ErrorToken {
		z.NextIsNotRawText()
		if raw := z.Raw(); strings.HasPrefix(string(raw), "<!--") {
			unread -= len(urlAttribute.FindAllIndex(raw, -1))
		}
		switch token := z.Token(); {
		case token.Type == html.TextToken:
		case token.Data == "opml":
			opened, closed = true, token.Type != html.StartTagToken
		case token.Data == "outline" && token.Type == html.EndTagToken:
			folders = folders[:max(0, len(folders)-1)]
		case token.Data == "outline":
			feed, isFeed := readOutline(token, folders)
			folder := feed.Name
			if isFeed {
				feeds, folder, unread = append(feeds, feed), "", unread-1
			}
			if token.Type == html.StartTagToken {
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
		return nil, problem.Invalid.Errorf("the OPML is malformed, so that %d of its feeds cannot be read; look for a quote or > inside an attribute; nothing was imported", unread)
	case strings.ContainsRune(document, '\ufffd') && !strings.ContainsRune(string(body), 0) && !strings.Contains(string(body), "\ufffd"):
		return nil, problem.Invalid.Errorf("the OPML is not in the encoding that it declares; save it as UTF-8; nothing was imported")
	}
	return feeds, nil
}

const maxDepth = 64

func readOutline(token html.Token, folders []string) (feed api.Feed, isFeed bool) {
	values := map[string]string{}
	for _, attribute := range slices.Backward(token.Attr) {
		values[attribute.Key] = markup.OneLine(markup.Plain(attribute.Val))
	}
	address, isFeed := values["xmlurl"]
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
