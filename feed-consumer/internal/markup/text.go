package markup

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Text returns what a reader sees of HTML: one line for each block, with white
// space collapsed, and no scripts, styles or hidden elements.
func Text(source string) string {
	var out lines
	out.Grow(len(source))
	z := html.NewTokenizer(strings.NewReader(source))
	var skipped hidden
	for {
		kind := z.Next()
		switch kind {
		case html.ErrorToken:
			return out.String()
		case html.TextToken:
			if skipped.open == nil {
				out.write(tokenText(z))
			}
		case html.StartTagToken, html.EndTagToken, html.SelfClosingTagToken:
			name, hasAttributes := z.TagName()
			tag := atom.Lookup(name)
			if kind == html.SelfClosingTagToken {
				z.NextIsNotRawText() // as in XHTML's <script/>
			}
			switch {
			case skipped.open != nil && skipped.holds(kind, name, tag):
			case kind == html.StartTagToken && (invisible[tag] || hasAttributes && !void[tag] && isHidden(z)):
				skipped = hidden{string(name), map[string]int{string(name): 1}}
			case !inline[tag] && tag != 0:
				out.breakLine()
			}
		}
	}
}

func tokenText(z *html.Tokenizer) string {
	if raw := z.Raw(); !bytes.ContainsRune(raw, '&') { // Text would go through it a byte at a time
		return string(raw)
	}
	return string(z.Text())
}

// hidden is an element being skipped, and the elements open within it.
type hidden struct {
	name string
	open map[string]int // nil once it has ended
}

// holds follows a tag, and reports whether it is part of the element. The
// element's end tag may be left out, as HTML allows for <p>, <li> and others.
func (h *hidden) holds(kind html.TokenType, name []byte, tag atom.Atom) bool {
	switch {
	case kind == html.SelfClosingTagToken || void[tag]:
		return true
	case kind == html.EndTagToken && h.open[string(name)] > 0:
		if h.open[string(name)]--; h.open[h.name] == 0 {
			h.open = nil
		}
		return true
	case kind == html.EndTagToken && !endsByItself[atom.Lookup([]byte(h.name))]:
		return true
	case kind == html.EndTagToken, string(name) == h.name && endsByItself[tag] && h.open["ul"]+h.open["ol"]+h.open["table"] == 0:
		h.open = nil
		return false
	}
	h.open[string(name)]++
	return true
}

func isHidden(z *html.Tokenizer) bool {
	for more := true; more; {
		var name, value []byte
		name, value, more = z.TagAttr()
		if string(name) == "hidden" || string(name) == "style" && bytes.Contains(value, []byte("display")) && displayNone.Match(value) {
			return true
		}
	}
	return false
}

func set(tags ...atom.Atom) map[atom.Atom]bool {
	members := make(map[atom.Atom]bool, len(tags))
	for _, tag := range tags {
		members[tag] = true
	}
	return members
}

var (
	colourCode  = regexp.MustCompile(`^\x1b\[[\d;]{0,32}m`)
	displayNone = regexp.MustCompile(`display\s*:\s*none`)
	invisible   = set(atom.Script, atom.Style, atom.Title, atom.Noscript, atom.Template, atom.Iframe, atom.Svg,
		atom.Object, atom.Audio, atom.Video, atom.Select, atom.Textarea, atom.Rt, atom.Rp)
	endsByItself = set(atom.P, atom.Li, atom.Dt, atom.Dd, atom.Tr, atom.Td, atom.Th, atom.Rt, atom.Rp)
	void         = set(atom.Img, atom.Br, atom.Hr, atom.Input, atom.Embed, atom.Source, atom.Link, atom.Meta, atom.Wbr, atom.Col, atom.Area)
	inline       = set(atom.A, atom.Abbr, atom.Acronym, atom.B, atom.Bdi, atom.Bdo, atom.Big, atom.Cite, atom.Code, atom.Data, atom.Del,
		atom.Dfn, atom.Em, atom.Font, atom.I, atom.Ins, atom.Kbd, atom.Mark, atom.Nobr, atom.Q, atom.Ruby, atom.S, atom.Samp, atom.Small,
		atom.Span, atom.Strike, atom.Strong, atom.Sub, atom.Sup, atom.Time, atom.Tt, atom.U, atom.Var, atom.Wbr)
)

// Plain tidies text that is known to hold no markup, as Text would.
func Plain(source string) string {
	var out lines
	out.Grow(len(source))
	for line := range strings.Lines(source) {
		out.write(line)
		out.breakLine()
	}
	return out.String()
}

// OneLine joins the lines of text from Text or Plain.
func OneLine(text string) string { return strings.ReplaceAll(text, "\n", " ") }

// TextOrPlain reads a feed's field, which may be HTML or not, whatever the feed
// says. It is HTML only if it shows clear signs, so "Why <dialog> is handy"
// keeps its words. Entities are decoded either way: many feeds escape twice.
func TextOrPlain(source string) string {
	if looksLikeHTML(source) {
		return Text(source)
	}
	return Plain(Unescape(source))
}

// Unescape decodes entities, but only whole ones: ?a=1&copy=2 has none.
func Unescape(s string) string {
	if !strings.Contains(s, "&") {
		return s
	}
	var out strings.Builder
	out.Grow(len(s))
	for {
		plain, rest, found := strings.Cut(s, "&")
		if out.WriteString(plain); !found {
			return out.String()
		}
		name := strings.TrimPrefix(rest, "#")
		end := strings.IndexFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		if end > 0 && name[end] == ';' {
			rest = name[end+1:]
		}
		out.WriteString(html.UnescapeString(s[len(plain) : len(s)-len(rest)]))
		s = rest
	}
}

var (
	closingTag = regexp.MustCompile(`</([A-Za-z][\w:-]*)\s*>`)
	loneTag    = regexp.MustCompile(`(?i)<(br|hr|p|li)\s*/?>|<[a-z][\w:-]*\s+[\w:-]+\s*=|<!--`)
)

func looksLikeHTML(s string) bool {
	if !strings.Contains(s, "<") {
		return false
	}
	if closed := closingTag.FindStringSubmatchIndex(s); closed != nil && strings.Contains(s[:closed[0]], "<"+s[closed[2]:closed[3]]) {
		return true
	}
	return loneTag.MatchString(s)
}

// lines builds text with no control characters, no empty lines and single spaces.
type lines struct {
	strings.Builder
	pending byte // a space or a line end, written only if more text follows
}

func (l *lines) breakLine() { l.pending = '\n' }

func (l *lines) write(s string) {
	start := 0
	for i, size := 0, 0; i < len(s); i += size {
		if size = tidyRun(s[i:]); size > 0 {
			continue
		}
		var r rune
		r, size = utf8.DecodeRuneInString(s[i:])
		if space := unicode.IsSpace(r); space || unicode.IsControl(r) || r == '\ufeff' {
			l.flush(s[start:i])
			if r == '\x1b' { // text pasted from a terminal
				size = max(size, len(colourCode.FindString(s[i:])))
			}
			if start = i + size; space && l.pending == 0 {
				l.pending = ' '
			}
		}
	}
	l.flush(s[start:])
}

// tidyRun measures a start of s that is printable ASCII, with a space only between two other characters.
func tidyRun(s string) (n int) {
	if s[0] == ' ' {
		return 0
	}
	for n+1 < len(s) && isPrintable(s[n]) && isPrintable(s[n+1]) && s[n]+s[n+1] != ' '+' ' {
		n++
	}
	return n
}

func isPrintable(b byte) bool { return b-' ' <= '~'-' ' }

func (l *lines) flush(run string) {
	if run == "" {
		return
	}
	if l.pending != 0 && l.Len() > 0 {
		l.WriteByte(l.pending)
	}
	l.pending = 0
	l.WriteString(run)
}
