package text

import (
	"hash/maphash"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
)

var (
	seed = maphash.MakeSeed()
	// remembered holds recent words, each in one of a few neighbouring slots, because
	// stemming costs far more than a look-up. All goroutines share it unlocked.
	remembered [1 << 18]atomic.Pointer[Word]
)

const (
	ways = 4
	run  = 128
)

func keyOf(language Language, written string) uint64 {
	return maphash.String(seed, written) + uint64(language)<<8
}

func slotOf(key, way uint64) *atomic.Pointer[Word] {
	return &remembered[(key^way)%uint64(len(remembered))]
}

// WordOf returns the forms of one written word.
func WordOf(language Language, written string) *Word {
	key := keyOf(language, written)
	var way uint64
	for ; way < ways; way++ {
		if w := slotOf(key, way).Load(); w == nil {
			break
		} else if w.Key == key {
			return w
		}
	}
	if way == ways {
		way = rand.Uint64N(ways)
	}
	w := newWord(key, language, strings.Clone(written)) // a copy, so as not to pin the article
	slotOf(key, way).Store(w)
	return w
}

// AppendWords is WordOf for many words. It takes each step for a run of them in
// a short loop, so that the processor waits for all their memory at once.
func AppendWords(words []*Word, language Language, written []string) []*Word {
	words = slices.Grow(words, len(written))
	var keys, met [run]uint64
	var room [run]uint8
	for chunk := range slices.Chunk(written, run) {
		found, missing := words[len(words):][:len(chunk)], room[:len(chunk)]
		for i, word := range chunk {
			keys[i], missing[i] = keyOf(language, word), uint8(i)
		}
		for way := range uint64(2) {
			for _, i := range missing {
				found[i] = slotOf(keys[i], way).Load()
			}
			for _, i := range missing {
				if met[i] = 0; found[i] != nil {
					met[i] = found[i].Key
				}
			}
			still := 0
			for _, i := range missing {
				if missing[still] = i; met[i] != keys[i] {
					still++
				}
			}
			missing = missing[:still]
		}
		for _, i := range missing {
			found[i] = WordOf(language, chunk[i])
		}
		words = words[:len(words)+len(chunk)]
	}
	return words
}
