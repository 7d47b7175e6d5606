// Package story recognises the copies of one story: the same link, or nearly
// the same text, within a few days. It errs toward keeping articles apart,
// because a missed story is worse than a repeat. It does no I/O.
package story

import (
	"hash/maphash"
	"math"
	"math/bits"
	"math/rand/v2"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/newslett/newslett/pkg/article"
)

const (
	// bylineWords is the length of a line that may be a byline, a dateline or a credit.
	bylineWords = 12
	// textKeys is how many of an article's first sentences it can be found by.
	textKeys      = 4
	maxSentences  = 256
	maxTitleWords = 32
)

// Print is as much of an article as it takes to know a copy. It means nothing to another process.
type Print struct {
	keys      [2 + textKeys]uint64 // of the link, the title and the first sentences; zero if there is none
	title     []uint32             // its first words
	sentences []sentence
	// opening has the first words, so that a byline which runs into the first sentence can be taken off.
	opening [bylineWords]uint32
}

const linkKey, titleKey = 0, 1

type sentence struct {
	sum   uint32 // of its words' hashes, each times a power of step
	facts uint16 // the same, of its names and numbers
	words uint8
	// prose counts its words in lower case, of which a byline has few. It stays zero after a first word "by".
	prose           uint8
	numbers, signed bool
}

const step = 0x01000193

var (
	seed  = maphash.MakeSeed()
	salt  = rand.Uint64()
	by, _ = readWord("by", 0)
)

const letterStep = 1_000_003

// PrintOf reads an article.
func PrintOf(a *article.Article) *Print {
	p := &Print{}
	// A site's front page is what entries with no link of their own are given.
	if address := article.Address(a.Link); strings.ContainsAny(address, "/?") {
		p.keys[linkKey] = maphash.String(seed, address)
	}
	for w := range words(a.Title) {
		if p.keys[titleKey] = p.keys[titleKey]*31 + w.hash; len(p.title) < maxTitleWords {
			p.title = append(p.title, uint32(w.hash))
		}
	}

	var current sentence
	var ending uint64 // a hash of the last eight words
	keys := p.keys[titleKey+1:]
	for w := range words(a.Text) {
		if len(p.sentences) == 0 && current.words < bylineWords {
			p.opening[current.words] = uint32(w.hash)
		}
		current.add(w)
		if ending = ending<<8 + w.hash; w.ends != sentenceEnd || len(p.sentences) == maxSentences {
			if w.ends == cutShort {
				current = sentence{} // half a sentence would equal no other
			}
			continue
		}
		if current.words >= 3 && len(keys) > 0 {
			keys[0], keys = ending, keys[1:]
		}
		p.sentences, current, ending = append(p.sentences, current), sentence{}, 0
	}
	if current.words > 0 { // all that is past the limit counts as one
		p.sentences = append(p.sentences, current)
	}
	return p
}

func (s *sentence) add(w word) {
	s.signed = s.signed || s.words == 0 && w.hash == by.hash
	s.sum, s.numbers = s.sum*step+uint32(w.hash), s.numbers || w.number
	if w.fact {
		s.facts = s.facts*31 + uint16(w.hash)
	}
	if s.words == math.MaxUint8 {
		return
	}
	if s.words++; !w.fact && !s.signed {
		s.prose++
	}
}

// word is a run of letters and digits, or one ideograph.
type word struct {
	hash   uint64 // the same in any letter case
	fact   bool   // it is not all in lower case, so may be a name or a number
	number bool
	ends   ending
}

type ending uint8

const (
	nothing ending = iota
	sentenceEnd
	cutShort
)

// words is far cruder than text.Tokens, and so much cheaper: nobody searches for these.
func words(s string) func(yield func(word) bool) {
	return func(yield func(word) bool) {
		for start := nextWord(s, 0); start < len(s); {
			w, end := readWord(s, start)
			if start = nextWord(s, end); start < len(s) {
				w.ends = endingOf(s[end:start])
			} else if w.ends = sentenceEnd; strings.Contains(s[end:], "…") || strings.Contains(s[end:], "...") {
				w.ends = cutShort
			}
			if !yield(w) {
				return
			}
		}
	}
}

// nextWord returns where the first word from s[i] on starts, or else the end.
func nextWord(s string, i int) int {
	for i < len(s) && !isLower(s[i]) {
		r, size := utf8.DecodeRuneInString(s[i:])
		if r != ' ' && inWord(r) {
			break
		}
		i += size
	}
	return i
}

func readWord(s string, start int) (w word, end int) {
	var hash uint64
	for end = start; ; {
		for ; end < len(s) && isLower(s[end]); end++ {
			hash = hash*letterStep + uint64(s[end])
		}
		r, size := utf8.DecodeRuneInString(s[end:])
		if r == ' ' || !inWord(r) || r >= ideographs && end > start {
			high, low := bits.Mul64(hash^salt, 0x9e3779b97f4a7c15)
			w.hash = high ^ low
			return w, end
		}
		w.fact, w.number = w.fact || !unicode.IsLower(r), w.number || unicode.IsNumber(r)
		hash, end = hash*letterStep+uint64(unicode.ToLower(r)), end+size
	}
}

func isLower(b byte) bool { return b-'a' < 26 }

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// ideographs starts the scripts that put no space between words, or that may as well not.
const ideographs = 0x3040

func endingOf(gap string) ending {
	if gap != " " && gap != ", " && (strings.ContainsAny(gap, "\n。！？—") || len(gap) > 1 && strings.ContainsAny(gap, ".!?|–") || strings.Contains(gap, " - ")) {
		return sentenceEnd
	}
	return nothing
}
