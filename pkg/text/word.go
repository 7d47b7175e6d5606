// Package text splits text into words and gives each the forms under which it
// can be found. Articles and queries pass through the same code.
package text

import (
	"hash/maphash"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"unicode/utf8"
)

// Version rises with every change to the words or forms that a text yields.
// An index made under another version is rebuilt from the articles.
const Version = 1

// Word is one spelling in one language. It is shared and must not be changed.
type Word struct {
	// Key stands for the spelling and the language within this process. It
	// is a 64-bit hash under a secret seed, so two words share one only by
	// a chance too small to matter.
	Key uint64

	Written string // Cafés
	Cased   string // Cafes
	Folded  string // cafes
	Stem    string // en:cafe; the prefix keeps languages apart
}

func newWord(key uint64, language Language, written string) *Word {
	normal := normalize(written)
	w := &Word{Key: key, Written: written, Cased: unaccent(normal)}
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

var (
	seed = maphash.MakeSeed()
	// remembered holds recent words, each in one of a pair of slots, because
	// stemming costs far more than a look-up. All goroutines share it unlocked.
	remembered [1 << 18]atomic.Pointer[Word]
)

// WordOf returns the forms of one written word.
func WordOf(language Language, written string) *Word {
	key := maphash.String(seed, written) + uint64(language)<<8
	first, second := &remembered[key%uint64(len(remembered))], &remembered[key%uint64(len(remembered))^1]
	displaced := first.Load()
	if displaced != nil && displaced.Key == key {
		return displaced
	}
	if w := second.Load(); w != nil && w.Key == key {
		return w
	}
	w := newWord(key, language, strings.Clone(written)) // a copy, so as not to pin the article
	if displaced != nil && (second.Load() == nil || rand.N(2) == 0) {
		second.Store(w)
	} else {
		first.Store(w)
	}
	return w
}

// Words returns the words of s in order.
func Words(language Language, s string) []*Word {
	words := make([]*Word, 0, len(s)/5+1)
	for token := range Tokens(s) {
		words = append(words, WordOf(language, token.Text))
	}
	return words
}
