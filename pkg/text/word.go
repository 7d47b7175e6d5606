// Package text splits text into words and gives each the forms under which it
// can be found. Articles and queries pass through the same code.
package text

import (
	"hash/maphash"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"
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
	if !HasSign(base) && strings.ContainsFunc(base, unicode.IsLetter) {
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
	return lookUp(keyOf(language, written), language, written)
}

func keyOf(language Language, written string) uint64 {
	return maphash.String(seed, written) + uint64(language)<<8
}

func slotOf(key uint64) *atomic.Pointer[Word] { return &remembered[key%uint64(len(remembered))] }

func lookUp(key uint64, language Language, written string) *Word {
	first, second := slotOf(key), slotOf(key^1)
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
	written := make([]string, 0, run)
	for token := range Tokens(s) {
		if written = append(written, token.Text); len(written) == run {
			words, written = AppendWords(words, language, written), written[:0]
		}
	}
	return AppendWords(words, language, written)
}

const run = 64

// AppendWords is WordOf for many words. It takes each step for a run of them in
// a short loop, so that the processor waits for all their memory at once.
func AppendWords(words []*Word, language Language, written []string) []*Word {
	var keys, found [run]uint64
	for chunk := range slices.Chunk(written, run) {
		start := len(words)
		for i, word := range chunk {
			keys[i] = keyOf(language, word)
		}
		for _, key := range keys[:len(chunk)] {
			words = append(words, slotOf(key).Load())
		}
		for i, w := range words[start:] {
			if found[i] = 0; w != nil {
				found[i] = w.Key
			}
		}
		for i, key := range keys[:len(chunk)] {
			if found[i] != key {
				words[start+i] = lookUp(key, language, chunk[i])
			}
		}
	}
	return words
}
