package feed

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

var address = &url.URL{Scheme: "https", Host: "news.example", Path: "/blog/feed"}

// Each line is an entry's GUID, link, title, text, authors, categories, language and date.
var documents = map[string][]string{
	"rss.xml": {
		`|https://news.example/salt|Salt & pepper rise|"One\ntwo three"|[News Desk (Coast) Wire]|[Food]|fr-CA|2026-01-13 13:30:00`,
		`https://news.example/guid|https://news.example/guid|Only a GUID|""|[Desk]|[]|fr-CA|2026-01-13 10:00:00`,
		`1|https://news.example/1.mp3|Episode 1|"Notes."|[]|[]|fr-CA|0001-01-01 00:00:00`,
		`||Unsafe|""|[]|[]|fr-CA|0001-01-01 00:00:00`,
	},
	"rdf.xml": {`|https://news.example/cafe|Café|""|[]|[Food]||2026-01-13 00:00:00`},
	"atom.xml": {
		`urn:1|https://base.example/a/one|Why <dialog> is handy|"a < b\nc"|[Desk]|[Web]|sv|2026-01-13 10:00:00`,
		`urn:2|https://base.example/a/two|Video|"What the video shows."|[Desk]|[]|sv|2026-02-01 10:00:00`,
	},
	"atom03.xml": {`1|https://news.example/old|Old & new|"Escaped"|[]|[]||2005-01-13 01:00:00`},
	"feed.json": {
		`1|https://news.example/one|Plain|"Use <b>tags</b>"|[Desk]|[]|en|2026-01-13 15:00:00`,
		`a/b|https://other.example/||"No title"|[Wire]|[]|es|0001-01-01 00:00:00`,
	},
	"warning.xml": {`||After a warning|""|[]|[]||0001-01-01 00:00:00`},
}

func read(t testing.TB, name string) []byte {
	body, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return body
}

func TestParse(t *testing.T) {
	for name, want := range documents {
		f, err := Parse(read(t, name), "", address)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var got []string
		for _, e := range f.Entries {
			got = append(got, fmt.Sprintf("%s|%s|%s|%q|%v|%v|%s|%s", e.GUID, cmp.Or(e.Link, e.Enclosure), e.Title, e.Text,
				e.Authors, e.Categories, cmp.Or(e.Language, f.Language), e.Published.Format(time.DateTime)))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s:\n%s\nwant\n%s", name, strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	}
}

func TestAStrayCharacterCostsOnlyItself(t *testing.T) {
	for _, stray := range []string{"\x00", "\x1b", "\xff", "\uffff", "&#0;", "&#x1F;", "&#xFFFE;", "&#99999999999;"} {
		f, err := Parse([]byte("<rss><channel><item><title>a "+stray+" b</title></item></channel></rss>"), "", address)
		if err != nil || strings.ReplaceAll(f.Entries[0].Title, "\ufffd ", "") != "a b" {
			t.Errorf("with %q: %+v, %v", stray, f, err)
		}
	}
}

func TestWhatIsNotAFeedIsDescribed(t *testing.T) {
	for document, want := range map[string]string{
		" \n": "is empty", "<!DOCTYPE html><html><body>Sign in": "an HTML page", "Access denied": `plain text that starts "Access denied"`,
		"%PDF-1.7": "a PDF", "\x89PNG\r\n\x1a\n\x00\x00": "binary data", `{"items":[]}`: "not a JSON Feed", "[1]": "a JSON array",
		`<?xml version="1.0"?><urlset></urlset>`: "root is <urlset>", "<opml></opml>": "import it instead",
		`<rdf:RDF xmlns:rdf="x"></rdf:RDF>`: "no channel", "<rss><channel><item><title>cut": "malformed XML",
	} {
		if _, err := Parse([]byte(document), "", address); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", document, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for name := range documents {
		f.Add(read(f, name))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		parsed, err := Parse(body, "", address)
		if err != nil {
			return
		}
		for _, e := range parsed.Entries {
			if !utf8.ValidString(e.Title+e.Text+e.Link) || strings.Contains(e.Title+e.Link, "\n") ||
				e.Link != "" && !strings.HasPrefix(strings.ToLower(e.Link), "http") {
				t.Errorf("bad entry %+v", e)
			}
		}
	})
}
