package feed

import (
	"strconv"
	"strings"

	"github.com/newslett/newslett/feed-consumer/internal/markup"
)

// aside holds the bodies of a document's entries while the rest is parsed. They
// are nearly all of its bytes, and the XML parser reads a byte at a time.
type aside []string

// ticket, around a number, stands for a body. Unicode keeps the character for such uses.
const ticket = "\ufdd0"

var bodyTags = []string{"<content:encoded>", "<description>", `<content type="html"`, `<summary type="html"`}

// setAside returns the document with a ticket for each body that is one run of text or one CDATA section.
func setAside(document string) (skeleton string, bodies aside) {
	var kept strings.Builder
	for at := 0; ; {
		next := strings.IndexByte(document[at:], '<')
		if next < 0 {
			return kept.String() + document, bodies
		}
		tag := firstMarkup(document[at+next:])
		if at += next + len(tag); !opensBody(tag) {
			continue
		}
		if body, rest, found := cutBody(document[at:]); found {
			kept.WriteString(document[:at] + ticket + strconv.Itoa(len(bodies)) + ticket)
			bodies, document, at = append(bodies, body), rest, 0
		}
	}
}

// firstMarkup returns the tag, comment or CDATA section that s starts with.
func firstMarkup(s string) string {
	closer := ">"
	if strings.HasPrefix(s, "<![CDATA[") {
		closer = "]]>"
	} else if strings.HasPrefix(s, "<!--") {
		closer = "-->"
	}
	_, rest, _ := strings.Cut(s, closer)
	return s[:len(s)-len(rest)]
}

func opensBody(tag string) bool {
	for _, start := range bodyTags {
		if strings.HasPrefix(tag, start) {
			return !strings.HasSuffix(tag, "/>") && strings.Count(tag, `"`)%2 == 0 && !strings.Contains(tag, "'")
		}
	}
	return false
}

// cutBody reads up to an element's end tag, unless there is other markup on the way.
func cutBody(s string) (body, rest string, found bool) {
	if section, isSection := strings.CutPrefix(strings.TrimSpace(s), "<![CDATA["); isSection {
		body, rest, _ = strings.Cut(section, "]]>")
		rest = strings.TrimSpace(rest)
		return body, rest, strings.HasPrefix(rest, "</")
	}
	end := max(strings.IndexByte(s, '<'), 0)
	if !strings.HasPrefix(s[end:], "</") {
		return "", "", false
	}
	return markup.Unescape(strings.TrimSpace(s[:end])), s[end:], true
}

// putBack replaces the tickets in a text.
func (bodies aside) putBack(text string) string {
	parts := strings.Split(text, ticket)
	for i := 1; i < len(parts); i += 2 {
		if number, err := strconv.ParseUint(parts[i], 10, 0); err == nil && number < uint64(len(bodies)) {
			parts[i] = bodies[number]
		}
	}
	return strings.Join(parts, "")
}
