package text

import (
	"iter"
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Token is a word and the bytes of the text where it stands.
type Token struct {
	Text       string
	Start, End int
}

const (
	// Longer runs are encoded data, not words; their beginning stands for them.
	maxWordBytes = 128
	// pause stands for punctuation between unspaced characters, so that the
	// end of one sentence and the start of the next do not spell a word.
	pause = "。"
)

// Tokens yields the words of s. A word is a run of letters and digits, with
// these exceptions: 3.5, U.S., S&P, C++, C# and $CAT are one word each; a
// possessive 's is no word; and in scripts written without spaces every
// character is a word, so that a phrase finds any run of them.
func Tokens(s string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		unspacedEnd := -1
		for i := 0; i < len(s); {
			if unspacedEnd < 0 && roles[s[i]] == plain && (i == 0 || s[i-1] != '$') {
				for starts, ends := plainWords(s[i:]); ends != 0; starts, ends = plainWords(s[i:]) {
					for from := i; ends != 0; starts, ends = starts&(starts-1), ends&(ends-1) {
						start := from + bits.TrailingZeros64(starts)
						if i = from + bits.TrailingZeros64(ends); !yield(Token{s[start:i], start, i}) {
							return
						}
					}
				}
			}
			class, size := classAt(s, i)
			start := i
			switch {
			case class == unspaced:
				if unspacedEnd >= 0 && isPause(s, unspacedEnd, i) && !yield(Token{pause, unspacedEnd, i}) {
					return
				}
				i = skip(s, i+size, mark)
				unspacedEnd = i
			case class&alphanumeric != 0:
				if class == letter && i > 0 && s[i-1] == '$' && !endsInWord(s[:i-1]) {
					start--
				}
				i = wordEnd(s, i)
				unspacedEnd = -1
			default:
				i += size
				continue
			}
			word := s[start:i]
			if len(word) > maxWordBytes {
				word = strings.ToValidUTF8(word[:maxWordBytes], "")
			}
			if !yield(Token{word, start, i}) {
				return
			}
			if i < len(s) && s[i] != ' ' {
				i += possessive(s[i:])
			}
		}
	}
}

// AppendTokens appends the text of each of the Tokens.
func AppendTokens(written []string, s string) []string {
	for token := range Tokens(s) {
		written = append(written, token.Text)
	}
	return written
}

// isPause reports whether what lies between two unspaced characters ends a word.
// A space does so only in Korean; elsewhere it is a wrapped line.
func isPause(s string, from, to int) bool {
	next, _ := utf8.DecodeRuneInString(s[to:])
	return strings.Trim(s[from:to], " ") != "" || from < to && unicode.Is(unicode.Hangul, next)
}

// wordEnd returns the end of the word that starts at s[start].
func wordEnd(s string, start int) int {
	end := skip(s, start, alphanumeric|mark)
	if end == len(s) {
		return end
	}
	switch s[end] {
	case '.', ',':
		if isDigit(s[end-1]) {
			for end+1 < len(s) && (s[end] == '.' || s[end] == ',') && isDigit(s[end-1]) && isDigit(s[end+1]) {
				end = skip(s, end+1, alphanumeric|mark)
			}
		} else if isInitial(s, start) {
			for end < len(s) && s[end] == '.' && isInitial(s, end+1) {
				end = skip(s, end+1, letter)
			}
		}
	case '&':
		// Short on both sides, so that each half of Johnson&Johnson is found.
		if right := skip(s, end+1, letter); end-start <= 3 && right > end+1 && right-end-1 <= 3 {
			return right
		}
	case '+', '#':
		signs := 1
		if strings.HasPrefix(s[end:], "++") {
			signs = 2
		}
		if next, _ := classAt(s, end+signs); !isDigit(s[end-1]) && (next&alphanumeric == 0 || signs == 2) {
			return end + signs
		}
	}
	return end
}

// isInitial reports whether a letter stands alone at s[i].
func isInitial(s string, i int) bool {
	class, size := classAt(s, i)
	next, _ := classAt(s, i+size)
	return class == letter && next&(alphanumeric|mark) == 0
}

// possessive returns the length of the 's that s starts with, if any.
func possessive(s string) int {
	for _, suffix := range [...]string{"'s", "’s", "'S", "’S"} {
		if strings.HasPrefix(s, suffix) && isInitial(s, len(suffix)-1) {
			return len(suffix)
		}
	}
	return 0
}

func endsInWord(s string) bool {
	r, _ := utf8.DecodeLastRuneInString(s)
	return classOf(r)&alphanumeric != 0
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

type class uint8

const (
	letter class = 1 << iota
	digit
	mark // belongs to the character before it
	unspaced

	alphanumeric = letter | digit
)

var asciiClass = func() (table [utf8.RuneSelf]class) {
	for r := range table {
		table[r] = classOf(rune(r))
	}
	return table
}()

func classOf(r rune) class {
	const zeroWidthSpace, modifierApostrophe = '\u200b', 'ʼ'
	switch {
	case r == modifierApostrophe:
		return 0
	case unicode.IsLetter(r):
		if r >= 0x0E00 && (r == 'ー' || r == 'ｰ' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana,
			unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)) {
			return unspaced
		}
		return letter
	case unicode.IsDigit(r):
		return digit
	case unicode.IsMark(r), unicode.Is(unicode.Cf, r) && r != zeroWidthSpace:
		return mark
	}
	return 0
}

func classAt(s string, i int) (c class, size int) {
	if i >= len(s) {
		return 0, 0
	}
	if s[i] < utf8.RuneSelf {
		return asciiClass[s[i]], 1
	}
	r, size := utf8.DecodeRuneInString(s[i:])
	return classOf(r), size
}

// skip returns the end of the run of the given classes that starts at s[i].
func skip(s string, i int, classes class) int {
	for i < len(s) {
		if b := s[i]; b < utf8.RuneSelf { // spelled out because classAt is too large to inline
			if asciiClass[b]&classes == 0 {
				break
			}
			i++
			continue
		}
		c, size := classAt(s, i)
		if c&classes == 0 {
			break
		}
		i += size
	}
	return i
}
