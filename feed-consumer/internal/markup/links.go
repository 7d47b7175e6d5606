package markup

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/PuerkitoBio/goquery"
)

var feedType = regexp.MustCompile(`(?i)^\s*application/((rss|atom|rdf)\+xml|feed\+json)`)

// FeedLinks returns the addresses of the feeds that a page announces. Feeds of
// comments come last.
func FeedLinks(source string, address *url.URL) []string {
	document, err := goquery.NewDocumentFromReader(strings.NewReader(source))
	if err != nil {
		return nil
	}
	if base, err := address.Parse(document.Find("base[href]").AttrOr("href", "")); err == nil {
		address = base
	}
	var links, comments []string
	for _, link := range document.Find(`link[rel~="alternate" i][href]`).EachIter() {
		switch href := Link(address, link.AttrOr("href", "")); {
		case href == "" || !feedType.MatchString(link.AttrOr("type", "")):
		case strings.Contains(strings.ToLower(href+link.AttrOr("title", "")), "comments"):
			comments = append(comments, href)
		default:
			links = append(links, href)
		}
	}
	return append(links, comments...)
}

const maxLink = 8 << 10

var percent = regexp.MustCompile(`%([0-9A-Fa-f]{2})?`)

var linkSpaces = strings.NewReplacer("\n", "", "\r", "", "\t", "", " ", "%20")

// Link makes an address absolute. It returns "" for one that is not for the
// web, such as javascript:, and for a relative one if there is no base.
func Link(base *url.URL, href string) string {
	href = linkSpaces.Replace(strings.TrimSpace(href))
	u, err := url.Parse(href)
	if err != nil { // browsers forgive a % that starts no escape
		href = percent.ReplaceAllStringFunc(href, func(found string) string {
			if found == "%" {
				return "%25"
			}
			return found
		})
		u, err = url.Parse(href)
	}
	if err != nil || href == "" || len(href) > maxLink {
		return ""
	}
	if !u.IsAbs() && base != nil {
		u = base.ResolveReference(u)
		u.User = nil // a feed's password is no part of its articles' links
		href = u.String()
	}
	if u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return ""
	}
	return href
}
