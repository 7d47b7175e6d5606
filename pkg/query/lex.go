package query

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/newslett/newslett/pkg/article"
)

// symbol is a kind of token. The operators come in rising order of precedence.
type symbol uint8

const (
	end symbol = iota
	value
	field
	closing
	opening
	or
	and
	not
	near
)

type token struct {
	symbol symbol
	at     int    // byte offset in the query
	text   string // as typed; a value has lost its quotes and a field its colon
	gap    uint32 // near
	quoted bool   // value
	exact  bool   // value: it began with =
}

const quotes = "\"“”„‟«»＂"

// next reads one token. Right after a field name, operators are plain words.
func (p *parser) next(afterField bool) (token, error) {
	rest := strings.TrimLeftFunc(p.text[p.at:], isBlank)
	p.at = len(p.text) - len(rest)
	t := token{at: p.at}
	if rest == "" {
		return t, nil
	}
	take := func(s symbol, size int) (token, error) {
		t.symbol, t.text = s, rest[:size]
		p.at += size
		return t, nil
	}
	switch r, size := utf8.DecodeRuneInString(rest); r {
	case '(', '（':
		return take(opening, size)
	case ')', '）':
		return take(closing, size)
	}
	if size := negation(rest); size > 0 {
		return take(not, size)
	}
	if t.exact = rest[0] == '='; t.exact {
		rest = rest[1:]
		p.at++
	}
	if startsWithQuote(rest) {
		return p.quoted(t)
	}

	word := chunk(rest)
	if i := strings.IndexAny(word, "~^"); i >= 0 {
		return t, p.errorAt(p.at+i, "%c is not an operator; for words close together write a NEAR/5 b, or else quote the text", word[i])
	}
	if t.exact || afterField {
		return take(value, len(word))
	}
	if name, ok := fieldName(rest, word); ok {
		p.at++ // the colon
		return take(field, len(name))
	}
	switch upper := strings.ToUpper(word); {
	case upper == "AND", word == "&&":
		return take(and, len(word))
	case upper == "OR", word == "||", word == "|":
		return take(or, len(word))
	case upper == "NOT":
		return take(not, len(word))
	case strings.HasPrefix(upper, "NEAR/"):
		gap, err := strconv.ParseUint(word[len("NEAR/"):], 10, 32)
		if err != nil || gap > article.MaxNear {
			return t, p.errorAt(t.at, "NEAR needs a distance from 0 to %d, as in NEAR/5", article.MaxNear)
		}
		t.gap = uint32(gap)
		return take(near, len(word))
	case strings.Trim(word, "&-–—,;:/") == "": // as in Johnson & Johnson
		p.at += len(word)
		return p.next(false)
	}
	return take(value, len(word))
}

func (p *parser) quoted(t token) (token, error) {
	_, size := utf8.DecodeRuneInString(p.text[p.at:])
	inside := p.text[p.at+size:]
	length := strings.IndexAny(inside, quotes)
	if length < 0 {
		return t, p.errorAt(p.at, "this quote is never closed")
	}
	_, closingSize := utf8.DecodeRuneInString(inside[length:])
	p.at += size + length + closingSize
	t.symbol, t.text, t.quoted = value, inside[:length], true
	return t, nil
}

// fieldName returns the name before the colon in word, which starts rest.
// Neither 10:30 nor the "Breaking: " of a pasted headline names a field.
func fieldName(rest, word string) (string, bool) {
	name, _, found := strings.Cut(word, ":")
	if !found || name == "" || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && r != '_' }) {
		return "", false
	}
	if _, known := scopes[strings.ToLower(name)]; known {
		return name, true
	}
	after := rest[len(name)+1:]
	return name, after != "" && after[0] != ')' && strings.IndexFunc(after, isBlank) != 0
}

// chunk returns s up to the first blank, bracket or quote.
func chunk(s string) string {
	if i := strings.IndexFunc(s, func(r rune) bool {
		return isBlank(r) || r == '(' || r == ')' || r == '（' || r == '）' || isQuote(r)
	}); i >= 0 {
		return s[:i]
	}
	return s
}

// negation returns the size of the sign in -word or !word, and zero for a dash
// that stands alone or is doubled. Editors turn the minus into other dashes.
func negation(s string) int {
	sign, size := utf8.DecodeRuneInString(s)
	next, _ := utf8.DecodeRuneInString(s[size:])
	if !strings.ContainsRune("-–−!", sign) || size == len(s) || next == sign || isBlank(next) {
		return 0
	}
	return size
}

func startsWithQuote(s string) bool {
	r, _ := utf8.DecodeRuneInString(s)
	return isQuote(r)
}

func isQuote(r rune) bool { return r == '"' || r >= utf8.RuneSelf && strings.ContainsRune(quotes, r) }

func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' }
