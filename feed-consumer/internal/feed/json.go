package feed

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/url"
	"strings"
	"unicode"

	"github.com/newslett/newslett/feed-consumer/internal/markup"
)

// jsonFeed is read here because gofeed's has neither hubs nor each item's
// language, and would take any JSON object for an empty feed.
type jsonFeed struct {
	jsonAuthors
	Version  string
	Title    string
	Language string
	Home     string `json:"home_page_url"`
	Self     string `json:"feed_url"`
	Hubs     []struct{ Type, URL string }
	Items    []struct {
		jsonAuthors
		ID                            json.RawMessage
		URL, Title, Summary, Language string
		ExternalURL                   string `json:"external_url"`
		HTML                          string `json:"content_html"`
		Text                          string `json:"content_text"`
		Published                     string `json:"date_published"`
		Modified                      string `json:"date_modified"`
		Tags                          []string
		Attachments                   []struct{ URL string }
	}
}

type jsonAuthors struct {
	Author  struct{ Name string }
	Authors []struct{ Name string }
}

func (a jsonAuthors) names() []string {
	var names []string
	for _, author := range append(a.Authors, a.Author) {
		names = append(names, author.Name)
	}
	return labels(names)
}

func parseJSON(document string, address *url.URL) (*Feed, error) {
	var parsed jsonFeed
	err := json.Unmarshal([]byte(strings.Map(spaceForControl, document)), &parsed)
	// A field of the wrong type is skipped, and costs only that field.
	if _, skipped := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !skipped {
		return nil, malformed("JSON", err)
	}
	if parsed.Items == nil || !strings.Contains(parsed.Version, "jsonfeed") {
		return nil, errNotJSONFeed
	}
	f := &Feed{Title: title(parsed.Title), Language: parsed.Language, Home: markup.Link(address, parsed.Home), Self: markup.Link(address, parsed.Self)}
	for _, hub := range parsed.Hubs {
		if strings.EqualFold(hub.Type, "websub") {
			f.noteLink(address, "hub", hub.URL)
		}
	}
	for _, item := range parsed.Items {
		e := &Entry{
			GUID: strings.Trim(string(item.ID), `"`), Link: markup.Link(address, cmp.Or(item.URL, item.ExternalURL)),
			Title: title(item.Title), HTML: item.HTML, Text: cmp.Or(markup.Text(item.HTML), markup.Plain(item.Text)),
			Authors: item.names(), Categories: labels(item.Tags), Language: item.Language,
			Published: firstDate(item.Published, item.Modified),
		}
		_ = json.Unmarshal(item.ID, &e.GUID) // a string may hold escapes; a number stays as written
		if len(e.Authors) == 0 {
			e.Authors = parsed.names()
		}
		if len(item.Attachments) > 0 {
			e.Enclosure = markup.Link(address, item.Attachments[0].URL)
		}
		e.IsSummary = e.Text == "" && e.Enclosure == "" || isCutShort(e.Text)
		e.Text = cmp.Or(e.Text, markup.Plain(item.Summary))
		f.Entries = append(f.Entries, e)
	}
	return f, nil
}

// spaceForControl mends a raw line end or control character inside a string.
func spaceForControl(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}
