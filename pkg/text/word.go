// Package text splits text into words and gives each the forms under which it
// can be found. Articles and queries pass through the same code.
package text

import (
	"strings"
	"sync"
	"unicode/utf8"
)

// Version rises with every change to the words or forms that a text yields.
// An index made under another version is rebuilt from the articles.
const Version = 1

// Word is one spelling in one language. It is shared and must not be changed.
type Word struct {
	Written string // Cafés
	Cased   string // Cafes
	Folded  string // cafes
	Stem    string // en:cafe; the prefix keeps languages apart
}

// NewWord derives the forms of a word.
func NewWord(language Language, written string) *Word {
	normal := normalize(written)
	w := &Word{Written: written, Cased: unaccent(normal)}
	w.Folded = strings.ToLower(w.Cased)

	base := w.Folded
	if languages[language].readsAccents {
		base = strings.ToLower(normal)
	}
	// A search for eth should find $ETH, but one for c should not find C++.
	if bare := strings.Trim(base, "$+#"); utf8.RuneCountInString(bare) > 1 {
		base = bare
	}
	if !HasSign(base) {
		base = languages[language].stem(base, true)
	}
	w.Stem = language.String() + ":" + unaccent(base)
	return w
}

// HasSign reports whether a word is a name such as C++, S&P, U.S or $CAT.
func HasSign(word string) bool { return strings.ContainsAny(word, "$+#&.") }

// Lexicon remembers the words of one language, because stemming costs far more
// than a look-up. It is not safe for concurrent use.
type Lexicon struct {
	language Language
	words    map[string]*Word
}

const maxRemembered = 1 << 17

// Pooling lets the collector take the lexicons back when the process is idle.
var lexicons [Languages]sync.Pool

// Borrow returns a lexicon for the caller's sole use until Return.
func Borrow(language Language) *Lexicon {
	if l, ok := lexicons[language].Get().(*Lexicon); ok {
		return l
	}
	return &Lexicon{language: language, words: map[string]*Word{}}
}

// Return gives the lexicon back. Its words stay valid.
func (l *Lexicon) Return() { lexicons[l.language].Put(l) }

// Word returns the forms of one written word.
func (l *Lexicon) Word(written string) *Word {
	if w, ok := l.words[written]; ok {
		return w
	}
	if len(l.words) >= maxRemembered {
		clear(l.words)
	}
	w := NewWord(l.language, strings.Clone(written)) // a copy, so as not to pin the article
	l.words[w.Written] = w
	return w
}

// Words returns the words of s in order.
func (l *Lexicon) Words(s string) []*Word {
	words := make([]*Word, 0, len(s)/5+1)
	for token := range Tokens(s) {
		words = append(words, l.Word(token.Text))
	}
	return words
}
