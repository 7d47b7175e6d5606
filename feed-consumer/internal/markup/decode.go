// Package markup turns the bytes of XML and HTML into text that people see.
package markup

import (
	"fmt"
	"mime"
	"regexp"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var (
	xmlEncoding = regexp.MustCompile(`^\s*<\?xml[^>]*?encoding\s*=\s*["']([^"']+)`)
	feedStart   = regexp.MustCompile(`<(rss|feed|rdf:RDF|opml)\b|^\s*\{`)
	metaCharset = regexp.MustCompile(`(?i)<meta\s[^>]*?charset\s*=\s*["']?\s*([\w:.-]+)`)
)

// Decode returns a document as UTF-8. Its encoding is the first that is known
// of: a byte order mark, the XML declaration, Content-Type, an HTML meta tag,
// and UTF-8. Nothing is guessed. A byte that makes no sense becomes U+FFFD.
func Decode(body []byte, contentType string) (string, error) {
	label := "utf-8"
	_, parameters, _ := mime.ParseMediaType(contentType) // a malformed one declares nothing
	if declared := declaredIn(body[:min(len(body), 256)], xmlEncoding); declared != "" {
		label = declared
	} else if known, _ := charset.Lookup(parameters["charset"]); known != nil {
		label = parameters["charset"]
	} else if declared := declaredIn(head(body), metaCharset); declared != "" {
		label = declared
	}
	encoding, _ := charset.Lookup(label)
	if encoding == nil {
		return "", fmt.Errorf("the document declares the unknown encoding %q", label)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.NewDecoder()), body)
	return string(text), err
}

func declaredIn(start []byte, pattern *regexp.Regexp) string {
	found := pattern.FindSubmatch(start)
	if found == nil {
		return ""
	}
	if label := strings.ToLower(string(found[1])); !strings.HasPrefix(label, "utf-16") {
		return label
	}
	return "utf-8" // a declaration that reads as ASCII is not in UTF-16
}

// head returns where a meta tag may stand. A feed has none of its own, though
// the HTML inside its entries may.
func head(body []byte) []byte {
	body = body[:min(len(body), 64<<10)]
	if root := feedStart.FindIndex(body); root != nil {
		return body[:root[0]]
	}
	return body
}
