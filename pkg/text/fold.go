package text

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// plainLetters spells the letters whose accent is not a separate mark.
var plainLetters = strings.NewReplacer(
	"Ł", "L", "ł", "l", "Ø", "O", "ø", "o", "Đ", "D", "đ", "d", "Ð", "D", "ð", "d",
	"Ħ", "H", "ħ", "h", "ı", "i", "ẞ", "SS", "ß", "ss", "Æ", "AE", "æ", "ae",
	"Œ", "OE", "œ", "oe", "Þ", "TH", "þ", "th", "Ё", "Е", "ё", "е", "ς", "σ",
)

// Fold removes the differences of case and accent that matching ignores.
func Fold(s string) string {
	return strings.ToLower(unaccent(normalize(s)))
}

// normalize gives one spelling to what looks the same: composed and decomposed
// accents, ligatures, full-width letters, and words with soft hyphens in them.
func normalize(s string) string {
	if isASCII(s) {
		return s
	}
	return norm.NFKC.String(strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cf, unicode.Variation_Selector) {
			return -1
		}
		return r
	}, s))
}

// unaccent drops marks from the scripts in which people often leave them out.
// Elsewhere a mark makes another letter, as in й or が.
func unaccent(s string) string {
	if isASCII(s) {
		return s
	}
	optional := false
	bare := strings.Map(func(r rune) rune {
		if !unicode.Is(unicode.Mn, r) {
			optional = unicode.In(r, unicode.Latin, unicode.Greek, unicode.Hebrew, unicode.Arabic)
		} else if optional {
			return -1
		}
		return r
	}, norm.NFD.String(s))
	return plainLetters.Replace(norm.NFC.String(bare))
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
