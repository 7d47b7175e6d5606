// Package story recognises the copies of one story: the same link, or nearly
// the same text, within a few days. It errs toward keeping articles apart,
// because a missed story is worse than a repeat. It does no I/O.
package story

import (
	"hash/maphash"
	"math"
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
	seed = maphash.MakeSeed()
	by   = word{hash: 'b'*letterStep + 'y'}.mixed().hash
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
	s.signed = s.signed || s.words == 0 && w.hash == by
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
		var w word
		gap := 0 // where the current word ended
		for i, r := range s {
			lower := 'a' <= r && r <= 'z'
			if !lower && (r == ' ' || !unicode.IsLetter(r) && !unicode.IsNumber(r)) {
				continue
			}
			if w.hash != 0 && (gap < i || r >= ideographs) {
				if w.ends = endingOf(s[gap:i]); !yield(w.mixed()) {
					return
				}
				w = word{}
			}
			if gap = i + 1; !lower {
				gap, w.fact, w.number = i+utf8.RuneLen(r), w.fact || !unicode.IsLower(r), w.number || unicode.IsNumber(r)
				r = unicode.ToLower(r)
			}
			w.hash = w.hash*letterStep + uint64(r)
		}
		if w.ends = sentenceEnd; strings.Contains(s[gap:], "…") || strings.Contains(s[gap:], "...") {
			w.ends = cutShort
		}
		if w.hash != 0 {
			yield(w.mixed())
		}
	}
}

// ideographs starts the scripts that put no space between words, or that may as well not.
const ideographs = 0x3040

func (w word) mixed() word {
	w.hash = maphash.Comparable(seed, w.hash)
	return w
}

func endingOf(gap string) ending {
	if gap != " " && (strings.ContainsAny(gap, "\n。！？—") || len(gap) > 1 && strings.ContainsAny(gap, ".!?|–") || strings.Contains(gap, " - ")) {
		return sentenceEnd
	}
	return nothing
}
