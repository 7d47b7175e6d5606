// Package feed reads RSS, RDF, Atom and JSON Feed documents into one shape, in
// which text is plain and links are absolute. It does no I/O.
package feed

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/newslett/newslett/feed-consumer/internal/markup"
)

// Feed is one document.
type Feed struct {
	// Text is the whole document, in UTF-8.
	Text     string
	Title    string
	Language string
	// Home is the site's address, or else the feed's.
	Home string
	// TTL is how long the document asks to be left alone.
	TTL time.Duration
	// Hub and Self are for WebSub.
	Hub, Self string
	Entries   []*Entry
}

// Entry is one item of a feed, or one line of an import.
type Entry struct {
	GUID, Link  string
	Title, Text string
	// HTML is what Text was taken from, for a selector to work on.
	HTML                string
	Authors, Categories []string
	Language            string
	Published           time.Time // zero if unknown
	// Enclosure is the entry's audio or video, which stands in for a missing link.
	Enclosure string
	// IsSummary is set if the linked page is likely to say much more.
	IsSummary bool
}

// PageError is the error for a web page where a feed was expected.
type PageError struct {
	// Feeds are those that the page links to, the likeliest first.
	Feeds []string
}

func (e *PageError) Error() string {
	if len(e.Feeds) > 0 {
		return "not a feed: the document is an HTML page"
	}
	return "not a feed: the document is an HTML page, and it links to no feed"
}

// Parse reads a document that was found at an address.
func Parse(body []byte, contentType string, address *url.URL) (*Feed, error) {
	document, err := markup.Decode(body, contentType)
	if err != nil {
		return nil, err
	}
	document = strings.TrimLeftFunc(document, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) || r == '\ufeff' })
	root, rest := findRoot(document)
	var f *Feed
	switch {
	case strings.HasPrefix(document, "{"):
		f, err = parseJSON(document, address)
	case root == "rss", root == "rdf":
		skeleton, bodies := setAside(legalXML(rest))
		f, err = parseRSS(skeleton, bodies, address)
	case root == "feed":
		skeleton, bodies := setAside(legalXML(rest))
		f, err = parseAtom(skeleton, bodies, address)
	case slices.Contains([]string{"html", "head", "body", "meta", "link", "title", "div", "p", "h1", "script"}, root):
		return nil, &PageError{markup.FeedLinks(document, address)}
	default:
		return nil, fmt.Errorf("not a feed: the document %s", describe(document, root))
	}
	if err != nil {
		return nil, err
	}
	f.Text, f.Home = document, cmp.Or(f.Home, markup.Link(address, "/"))
	return f, nil
}

var (
	openingTag = regexp.MustCompile(`(?s)<!--.*?(?:-->|$)|<\?.*?(?:>|$)|<!(?:DOCTYPE|doctype)[^\[>]*(?:\[[^\]]*)?|<(?:[\w-]+:)?([A-Za-z][\w.-]*)[\s/>]`)
	feedTag    = regexp.MustCompile(`<(rss|feed|rdf):?(?:RDF)?\s`)
	reference  = regexp.MustCompile(`&#(?:[xX][0-9a-fA-F]+|\d+);`)
)

// findRoot returns the name of the first element, and the document from there
// on. That drops the declaration, whose encoding must not be applied again.
func findRoot(document string) (name, rest string) {
	for rest = document; ; {
		found := openingTag.FindStringSubmatchIndex(rest)
		if found == nil {
			return "", document
		}
		if found[2] >= 0 {
			name, rest = strings.ToLower(rest[found[2]:found[3]]), rest[found[0]:]
			break
		}
		rest = rest[found[1]:]
	}
	if name == "br" || name == "b" { // a server's warning, printed before the feed
		if found := feedTag.FindStringSubmatchIndex(rest); found != nil {
			return rest[found[2]:found[3]], rest[found[0]:]
		}
	}
	return name, rest
}

var nonCharacters = strings.NewReplacer(ticket, "", "\ufffe", "", "\uffff", "", "\v", " ", "\f", " ")

// legalXML drops the characters that would make the XML parser give up, and
// that gofeed does not drop itself.
func legalXML(document string) string {
	if slices.ContainsFunc([]string{ticket, "\ufffe", "\uffff", "\v", "\f"}, func(c string) bool { return strings.Contains(document, c) }) {
		document = nonCharacters.Replace(document)
	}
	for rest := document; ; {
		found := reference.FindStringIndex(rest)
		if found == nil {
			return document
		}
		if written := rest[found[0]:found[1]]; legalReference(written) != written { // seldom, and replacing copies the document
			return reference.ReplaceAllStringFunc(document, legalReference)
		}
		rest = rest[found[1]:]
	}
}

func legalReference(written string) string {
	digits, base := written[2:len(written)-1], 10
	if digits[0] == 'x' || digits[0] == 'X' {
		digits, base = digits[1:], 16
	}
	switch r, _ := strconv.ParseInt(digits, base, 32); {
	case r == '\v' || r == '\f':
		return " "
	case r < ' ' && r != '\t' && r != '\n' && r != '\r', r == 0xfffe, r == 0xffff, r > unicode.MaxRune:
		return ""
	}
	return written
}

func describe(document, root string) string {
	switch {
	case document == "":
		return "is empty"
	case strings.HasPrefix(document, "%PDF"):
		return "is a PDF file"
	case strings.ContainsAny(document[:min(len(document), 512)], "\x00\x01\x02\x08"):
		return "is binary data, such as an image or an archive"
	case root == "opml":
		return "is an OPML list of feeds; import it instead"
	case root != "" && strings.HasPrefix(document, "<"):
		return fmt.Sprintf("is XML whose root is <%.40s>", root)
	case strings.HasPrefix(document, "["):
		return "is a JSON array"
	}
	return fmt.Sprintf("is plain text that starts %.40q", document)
}

func malformed(format string, err error) error {
	return fmt.Errorf("the document is malformed %s: %.200s", format, err.Error())
}

var errNotJSONFeed = errors.New("not a feed: the document is JSON, but not a JSON Feed")
