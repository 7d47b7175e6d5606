package query

import (
	"strings"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/text"
)

// Mode is how closely a word must resemble a term.
type Mode uint8

const (
	Stemmed Mode = iota // the same stem, or the same folded word
	Folded              // the same but for case and accents
	Cased               // the same but for accents
	Prefix              // starts with the term, but for case and accents
)

// Term is one word to look for in one field.
type Term struct {
	Field article.Field
	Mode  Mode
	// Text is in the form that Mode compares. For Stemmed it keeps its
	// accents, which some stemmers read.
	Text string
}

func newTerm(field article.Field, mode Mode, written string) Term {
	if mode == Stemmed && (text.HasSign(written) || !field.IsStemmed()) {
		mode = Folded
	}
	switch mode {
	case Stemmed:
		return Term{field, mode, strings.ToLower(written)}
	case Cased:
		return Term{field, mode, text.WordOf(text.Unstemmed, written).Cased}
	}
	return Term{field, mode, text.Fold(written)}
}

// Stem returns the stem that the term has in articles of a language.
func (t Term) Stem(language text.Language) string {
	return text.WordOf(language, t.Text).Stem
}

// Matcher returns a test for the words of an article in the given language.
func (t Term) Matcher(language text.Language) func(*text.Word) bool {
	switch t.Mode {
	case Stemmed:
		stem, folded := t.Stem(language), text.Fold(t.Text)
		return func(w *text.Word) bool { return w.Stem == stem || w.Folded == folded }
	case Folded:
		return func(w *text.Word) bool { return w.Folded == t.Text }
	case Cased:
		return func(w *text.Word) bool { return w.Cased == t.Text }
	}
	return func(w *text.Word) bool { return strings.HasPrefix(w.Folded, t.Text) }
}

// String returns the term as a query.
func (t Term) String() string {
	switch t.Mode {
	case Folded:
		return fieldNames[t.Field] + `"` + t.Text + `"`
	case Cased:
		return fieldNames[t.Field] + "=" + t.Text
	case Prefix:
		return fieldNames[t.Field] + t.Text + "*"
	}
	return fieldNames[t.Field] + t.Text
}
