package feed

import (
	"cmp"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/mmcdole/gofeed"
	"github.com/mmcdole/gofeed/atom"
	ext "github.com/mmcdole/gofeed/extensions"
	"github.com/mmcdole/gofeed/rss"

	"github.com/newslett/newslett/feed-consumer/internal/dates"
	"github.com/newslett/newslett/feed-consumer/internal/markup"
)

func parseRSS(document string, bodies aside, address *url.URL) (*Feed, error) {
	parsed, err := (&rss.Parser{}).Parse(strings.NewReader(document))
	if err != nil {
		return nil, malformed("XML", err)
	}
	if len(parsed.Items) == 0 && parsed.Title == "" && parsed.Link == "" && !strings.Contains(document, "channel") {
		return nil, errors.New("not a feed: the document is XML that has no channel")
	}
	common, err := (&gofeed.DefaultRSSTranslator{DisableContentImageScan: true}).Translate(parsed)
	if err != nil {
		return nil, err
	}
	f := convert(common, bodies, address)
	if minutes, err := strconv.ParseUint(parsed.TTL, 10, 20); err == nil {
		f.TTL = time.Duration(minutes) * time.Minute
	}
	for _, namespace := range parsed.Extensions {
		for _, link := range namespace["link"] {
			f.noteLink(address, link.Attrs["rel"], link.Attrs["href"])
		}
	}
	for i, item := range parsed.Items {
		e := f.Entries[i]
		// gofeed keeps only the first creator, and loses a name that has brackets.
		if dc := item.DublinCoreExt; dc != nil && len(dc.Creator) > 0 {
			e.Authors = labels(dc.Creator)
		} else if len(e.Authors) == 0 {
			e.Authors = labels([]string{item.Author})
		}
		if e.Link == "" && item.GUID != nil && item.GUID.IsPermalink != "false" {
			e.Link = markup.Link(nil, e.GUID)
		}
	}
	return f, nil
}

func parseAtom(document string, bodies aside, address *url.URL) (*Feed, error) {
	parsed, err := (&atom.Parser{}).Parse(strings.NewReader(document))
	if err != nil {
		return nil, malformed("XML", err)
	}
	common, err := (&gofeed.DefaultAtomTranslator{}).Translate(parsed)
	if err != nil {
		return nil, err
	}
	f := convert(common, bodies, address)
	for _, link := range parsed.Links {
		f.noteLink(address, link.Rel, link.Href)
	}
	for i, entry := range parsed.Entries {
		e := f.Entries[i]
		if len(e.Authors) == 0 { // in Atom, the feed's authors are its entries' too
			e.Authors = people(common.Authors)
		}
		for _, link := range entry.Links {
			if link.Rel == "alternate" && link.Type == "text/html" {
				e.Link = markup.Link(address, link.Href)
				break
			}
		}
	}
	return f, nil
}

func (f *Feed) noteLink(address *url.URL, rel, href string) {
	switch rel {
	case "hub":
		f.Hub = cmp.Or(f.Hub, markup.Link(address, href))
	case "self":
		f.Self = cmp.Or(f.Self, markup.Link(address, href))
	}
}

func convert(common *gofeed.Feed, bodies aside, address *url.URL) *Feed {
	f := &Feed{Title: title(common.Title), Language: common.Language, Home: markup.Link(address, common.Link), Entries: make([]*Entry, len(common.Items))}
	for i, item := range common.Items {
		e := &Entry{
			GUID: item.GUID, Link: markup.Link(address, item.Link), Title: title(item.Title),
			Authors: people(item.Authors), Categories: labels(item.Categories),
			Published: firstDate(item.Published, item.Updated),
		}
		if e.Published.IsZero() { // gofeed knows some layouts that dates does not
			if t := cmp.Or(item.PublishedParsed, item.UpdatedParsed); t != nil {
				e.Published = firstDate(t.Format(time.RFC3339))
			}
		}
		if len(item.Enclosures) > 0 && !strings.HasPrefix(item.Enclosures[0].Type, "image/") {
			e.Enclosure = markup.Link(address, item.Enclosures[0].URL)
		}
		if e.setText(bodies.putBack(item.Content)); e.Text != "" {
			e.IsSummary = isCutShort(e.Text)
		} else if e.setText(bodies.putBack(item.Description)); e.Text == "" {
			e.setText(bodies.putBack(mediaDescription(item.Extensions["media"])))
			e.IsSummary = e.Text == "" && e.Enclosure == "" && item.Extensions["yt"] == nil
		} else {
			e.IsSummary = e.Enclosure == "" && (len(e.Text) < summaryBytes || isCutShort(e.Text))
		}
		f.Entries[i] = e
	}
	return f
}

func (e *Entry) setText(source string) {
	// Escaped once too often, by the publisher or as Atom 0.3's escaped mode.
	if !strings.Contains(source, "<") && (strings.HasPrefix(source, "&lt;") || strings.Contains(source, "&lt;/") || strings.Contains(source, "&lt;br")) {
		source = markup.Unescape(source)
	}
	e.HTML, e.Text = source, markup.TextOrPlain(source)
}

// mediaDescription finds the text of a video, which YouTube puts in media:group.
func mediaDescription(media map[string][]ext.Extension) string {
	for _, description := range media["description"] {
		return description.Value
	}
	for _, holder := range []string{"group", "content"} {
		for _, element := range media[holder] {
			if description := mediaDescription(element.Children); description != "" {
				return description
			}
		}
	}
	return ""
}

func people(persons []*gofeed.Person) []string {
	var names []string
	for _, p := range persons {
		names = append(names, cmp.Or(p.Name, p.Email))
	}
	return labels(names)
}

func firstDate(candidates ...string) time.Time {
	for _, written := range candidates {
		if written == "" {
			continue
		}
		if t, err := dates.Parse(written); err == nil {
			return t
		}
	}
	return time.Time{}
}
