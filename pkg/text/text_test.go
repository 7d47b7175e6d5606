package text

import (
	"math/bits"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestTokens(t *testing.T) {
	for _, tc := range []struct{ name, text, want string }{
		{"punctuation separates", "Hello, world! (again)", "Hello world again"},
		{"hyphens separate", "COVID-19 spin-off", "COVID 19 spin off"},
		{"languages keep their signs", "C++, C# and C++17 beat C.", "C++ C# and C++ 17 beat C"},
		{"a plus between words is no sign", "salt+pepper 2+2", "salt pepper 2 2"},
		{"short names keep their ampersand", "AT&T, S&P500, Johnson&Johnson", "AT&T S&P 500 Johnson Johnson"},
		{"initials stay together", "The U.S. and U.S.A.; U.S.-made, U.S.Treasury", "The U.S and U.S.A U.S made U.S Treasury"},
		{"a ticker keeps its dollar", "$CAT rose to $5 or US$x", "$CAT rose to 5 or US x"},
		{"numbers stay together", "3.5% of 1,000,000, in 2020.", "3.5 of 1,000,000 in 2020"},
		{"a possessive is no word", "WHO's O'Shea and Ana’s l'été", "WHO O Shea and Ana l été"},
		{"unspaced scripts go by character", "京都でWiFiを", "京 都 で WiFi を"},
		{"their punctuation is a pause", "東北。京都", "東 北 。 京 都"},
		{"and so is a line end, or a space in Korean", "東\n北 京 한국 경제", "東 。 北 京 。 한 국 。 경 제"},
		{"marks stay with their letter", "cre\u0300che soft\u00adware", "cre\u0300che soft\u00adware"},
		{"a zero-width space separates", "one\u200btwo", "one two"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var words []string
			for token := range Tokens(tc.text) {
				words = append(words, token.Text)
			}
			if got := strings.Join(words, " "); got != tc.want {
				t.Errorf("Tokens(%q) = %q, want %q", tc.text, got, tc.want)
			}
		})
	}
}

func TestFold(t *testing.T) {
	for text, want := range map[string]string{
		"CAFÉ": "cafe", "cre\u0300che": "creche", "Łódź": "lodz", "Straße": "strasse", "Søren": "soren",
		"ΠΆΤΡΑΣ": "πατρασ", "Πάτρας": "πατρασ", "İstanbul": "istanbul", "ﬁne": "fine", "ＷｉＦｉ": "wifi",
		"soft\u00adware": "software", "Новый": "новый", "ёлка": "елка", "が": "が",
	} {
		if got := Fold(text); got != want {
			t.Errorf("Fold(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestFormsOfOneWordShareAStem(t *testing.T) {
	for _, tc := range []struct{ tag, a, b string }{
		{"", "fishing", "Fishes"}, {"en-GB", "cafés", "cafe"}, {"en", "$ETH", "eth"}, {"en", "Disney+", "disney"},
		{"fr_FR", "développées", "développer"}, {"es", "información", "informaciones"}, {"ru", "мосты", "мостом"},
		{"sv", "bilarna", "bilar"}, {"nb", "bilene", "biler"}, {"Hungarian", "házak", "házban"},
	} {
		a, b := WordOf(LanguageOf(tc.tag), tc.a), WordOf(LanguageOf(tc.tag), tc.b)
		if a.Stem != b.Stem {
			t.Errorf("in %q, %s has stem %s but %s has %s", tc.tag, tc.a, a.Stem, tc.b, b.Stem)
		}
	}
}

func TestDifferentWordsKeepDifferentStems(t *testing.T) {
	for _, tc := range []struct{ tag, a, b string }{
		{"en", "C++", "C"}, {"en", "C#", "C++"}, {"en", "U.S", "us"}, {"de", "banks", "bank"}, {"uk", "мій", "міи"},
	} {
		if a, b := WordOf(LanguageOf(tc.tag), tc.a), WordOf(LanguageOf(tc.tag), tc.b); a.Stem == b.Stem {
			t.Errorf("in %q, %s and %s share the stem %s", tc.tag, tc.a, tc.b, a.Stem)
		}
	}
}

func FuzzTokens(f *testing.F) {
	f.Add("The U.S. and AT&T's $CAT, C++ 3.5 東北。京都 cre\u0300che \xff")
	f.Fuzz(func(t *testing.T, s string) {
		end := 0
		for token := range Tokens(s) {
			if token.Start < end || token.End <= token.Start || token.End > len(s) || !utf8.ValidString(token.Text) {
				t.Fatalf("bad token %+v after offset %d", token, end)
			}
			end = token.End
			for language := range EveryLanguage.All {
				if w := WordOf(language, token.Text); w.Folded != Fold(token.Text) {
					t.Fatalf("%q folds to %q as a word but %q as text", token.Text, w.Folded, Fold(token.Text))
				}
			}
		}
	})
}

func FuzzPlainWordsAreThoseOfTheFullRules(f *testing.F) {
	for b := range 256 {
		for _, offset := range []int{0, 29, 60, 61} {
			f.Add(strings.Repeat(" ", offset) + "a1" + string([]byte{byte(b)}) + "2d, x. y" + string([]byte{byte(b)}) + " z")
		}
	}
	f.Fuzz(func(t *testing.T, s string) {
		starts, ends := plainWords(s)
		for at := 0; ends != 0; starts, ends = starts&(starts-1), ends&(ends-1) {
			start, end := bits.TrailingZeros64(starts), bits.TrailingZeros64(ends)
			if strings.ContainsFunc(s[at:start], func(r rune) bool { return r == '$' || classOf(r) != 0 }) {
				t.Fatalf("%q: %q is no mere gap", s, s[at:start])
			}
			if at = end; wordEnd(s, start) != end || possessive(s[end:]) != 0 {
				t.Fatalf("%q: %q is not the whole word", s, s[start:end])
			}
		}
	})
}

func FuzzEveryFormKeepsAPlainInitial(f *testing.F) {
	f.Add("Yes dying skies A a I'm ies s ss 1st C++ U.S e\u0301te\u0301 och az el ou y yo ok Ek")
	f.Fuzz(func(t *testing.T, s string) {
		for token := range Tokens(s) {
			for language := range EveryLanguage.All {
				w := WordOf(language, token.Text)
				for _, form := range []string{w.Cased, w.Folded, w.Stem[len("en:"):]} {
					var initials Initials
					if initials.Add(form); !initials.Admit(token.Text) {
						t.Fatalf("%q has the form %q in %v", token.Text, form, language)
					}
				}
			}
		}
	})
}
