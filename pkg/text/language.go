package text

import (
	"strings"

	"github.com/kljensen/snowball/english"
	"github.com/kljensen/snowball/french"
	"github.com/kljensen/snowball/hungarian"
	"github.com/kljensen/snowball/norwegian"
	"github.com/kljensen/snowball/russian"
	"github.com/kljensen/snowball/spanish"
	"github.com/kljensen/snowball/swedish"
)

// Language selects a stemmer. Its values are stored, so new ones go last.
type Language uint8

const (
	Unstemmed Language = iota
	English
	French
	Spanish
	Russian
	Swedish
	Norwegian
	Hungarian

	// Languages counts the values above.
	Languages
)

var languages = [Languages]struct {
	code, name string
	stem       func(word string, stemStopWords bool) string
	// readsAccents is set where suffixes hold accents, as in "elección".
	readsAccents bool
}{
	Unstemmed: {"--", "", func(word string, _ bool) string { return word }, false},
	English:   {"en", "english", english.Stem, false},
	French:    {"fr", "french", french.Stem, true},
	Spanish:   {"es", "spanish", spanish.Stem, true},
	Russian:   {"ru", "russian", russian.Stem, false},
	Swedish:   {"sv", "swedish", swedish.Stem, true},
	Norwegian: {"no", "norwegian", norwegian.Stem, true},
	Hungarian: {"hu", "hungarian", hungarian.Stem, true},
}

// LanguageOf reads a tag such as "fr-CA", or a name such as "French". No tag
// means English, and a language that has no stemmer is Unstemmed.
func LanguageOf(tag string) Language {
	base := strings.ToLower(strings.TrimSpace(tag))
	if i := strings.IndexAny(base, "-_"); i >= 0 {
		base = base[:i]
	}
	switch base {
	case "":
		return English
	case "nb", "nn":
		return Norwegian
	}
	for l, known := range languages {
		if base == known.code || base == known.name {
			return Language(l)
		}
	}
	return Unstemmed
}

// String returns the two-letter code.
func (l Language) String() string { return languages[l].code }

// LanguageSet is a set of languages.
type LanguageSet uint16

// EveryLanguage holds them all.
const EveryLanguage LanguageSet = 1<<Languages - 1

// Add puts l in the set.
func (s *LanguageSet) Add(l Language) { *s |= 1 << l }

// ReadsAccents reports whether, in any of the languages, two words that differ
// only in their accents can have different stems.
func (s LanguageSet) ReadsAccents() bool {
	for l := range s.All {
		if languages[l].readsAccents {
			return true
		}
	}
	return false
}

// All yields the members.
func (s LanguageSet) All(yield func(Language) bool) {
	for l := range Languages {
		if s&(1<<l) != 0 && !yield(l) {
			return
		}
	}
}
