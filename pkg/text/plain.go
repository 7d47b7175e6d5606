package text

import "strings"

// Most words are ASCII, with nothing beside them that could make one of the
// exceptions of Tokens apply. A loop over their bytes would end at a point that
// the processor cannot foresee, so they are found in bit masks, many at once.

// A role has one bit in each half of a number, so that 32 of them fit side by side.
const (
	plain = 1       // an ASCII letter or digit
	odd   = 1 << 32 // it may be part of a word, or change one
	dot   = plain | odd
)

var roles = func() (table [256]uint64) {
	for b := range table {
		switch {
		case b >= len(asciiClass) || strings.ContainsRune("$&+#'", rune(b)):
			table[b] = odd
		case b == '.' || b == ',':
			table[b] = dot
		case asciiClass[b]&alphanumeric != 0:
			table[b] = plain
		}
	}
	return table
}()

// plainWords has a bit for where each word starts and ends, in the first 64 bytes
// of s and before the first odd one. A dot is odd unless a mere gap follows it.
func plainWords(s string) (starts, ends uint64) {
	s = s[:min(len(s), 64)]
	first, second := rolesOf(s[:min(len(s), 32)]), rolesOf(s[min(len(s), 32):])
	low, high := first&(odd-1)|second<<32, first>>32|second&^(odd-1)
	words, dots := low&^high, low&high
	odds := high&^low | dots&((low|high)>>1|1<<63) | 1<<len(s)
	return words &^ (words << 1), words << 1 &^ words & (odds&-odds - 1)
}

func rolesOf(s string) (all uint64) {
	for ; len(s)%4 != 0; s = s[:len(s)-1] {
		all = all<<1 | roles[s[len(s)-1]]
	}
	for ; len(s) >= 4; s = s[:len(s)-4] {
		four := s[len(s)-4:]
		all = all<<4 | (roles[four[0]] | roles[four[1]]<<1 | roles[four[2]]<<2 | roles[four[3]]<<3)
	}
	return all
}
