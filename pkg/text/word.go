// Package text splits text into words and gives each the forms under which it
// can be found. Articles and queries pass through the same code.
package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Version rises with every change to the words or forms that a text yields.
// An index made under another version is rebuilt from the articles.
const Version = 1

// Word is one spelling, such as Cafés, in one language. It is shared and must not be changed.
type Word struct {
	// Key stands for the spelling and the language within this process. It
	// is a 64-bit hash under a secret seed, so two words share one only by
	// a chance too small to matter.
	Key uint64

	Cased  string // Cafes
	Folded string // cafes
	Stem   string // en:cafe; the prefix keeps languages apart
}

func newWord(key uint64, language Language, written string) *Word {
	normal := normalize(written)
	w := &Word{Key: key, Cased: unaccent(normal)}
	w.Folded = strings.ToLower(w.Cased)

	base := w.Folded
	if languages[language].readsAccents {
		base = strings.ToLower(normal)
	}
	// A search for eth should find $ETH, but one for c should not find C++.
	if bare := strings.Trim(base, "$+#"); utf8.RuneCountInString(bare) > 1 {
		base = bare
	}
	if !HasSign(base) && strings.ContainsFunc(base, unicode.IsLetter) {
		base = languages[language].stem(base, true)
	}
	w.Stem = language.String() + ":" + unaccent(base)
	return w
}

// StemOnce is a word's Stem, for a caller that asks in every language and would
// crowd the words of articles out of those remembered.
func StemOnce(language Language, written string) string { return newWord(0, language, written).Stem }

// HasSign reports whether a word is a name such as C++, S&P, U.S or $CAT.
func HasSign(word string) bool { return strings.ContainsAny(word, "$+#&.") }
