package index

import (
	"encoding/binary"
	"strings"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/query"
	"github.com/newslett/newslett/pkg/text"
)

// builder indexes articles in memory. It serves those not yet sealed, and is
// what a segment is written from.
type builder struct {
	fields    [article.Fields]dictionary
	languages text.LanguageSet
}

// dictionary finds the spellings that share a folded form, or a stem.
type dictionary struct {
	byFolded, byStem map[string]*spelling
}

// spelling has the posting of one word as written. Each occurrence is recorded
// once, here; the posting of a stem is the union of its spellings'.
type spelling struct {
	word                 *text.Word
	sameFolded, sameStem *spelling
	posting
	lastPosition uint32
}

func newBuilder() *builder {
	b := &builder{}
	for f := range b.fields {
		b.fields[f] = dictionary{map[string]*spelling{}, map[string]*spelling{}}
	}
	return b
}

func (b *builder) add(d *article.Document) {
	b.languages.Add(d.Language)
	for f := range article.Feed {
		for at, word := range d.Positions(f) {
			s := b.fields[f].spelling(word)
			if len(s.ids) == 0 || s.ids[len(s.ids)-1] != d.ID {
				s.ids, s.ends, s.lastPosition = append(s.ids, d.ID), append(s.ends, 0), 0
			}
			s.gaps, s.lastPosition = binary.AppendUvarint(s.gaps, uint64(at-s.lastPosition)), at
			s.ends[len(s.ends)-1] = uint32(len(s.gaps))
		}
	}
}

func (d dictionary) spelling(word *text.Word) *spelling {
	first := d.byFolded[word.Folded]
	for s := first; s != nil; s = s.sameFolded {
		if s.word == word || s.word.Cased == word.Cased && s.word.Stem == word.Stem {
			return s
		}
	}
	s := &spelling{word: word, sameFolded: first, sameStem: d.byStem[word.Stem]}
	d.byFolded[word.Folded], d.byStem[word.Stem] = s, s
	return s
}

// find returns snapshots of the postings of the spellings that a term matches.
func (b *builder) find(term query.Term) []posting {
	var found []posting
	d := b.fields[term.Field]
	addFolded := func(first *spelling) {
		for s := first; s != nil; s = s.sameFolded {
			if term.Mode != query.Cased || s.word.Cased == term.Text {
				found = append(found, s.posting)
			}
		}
	}
	switch term.Mode {
	case query.Stemmed:
		for language := range b.languages.All {
			found = d.byStem[term.Stem(language)].appendStem(found)
		}
		if b.languages.ReadsAccents() {
			addFolded(d.byFolded[text.Fold(term.Text)])
		}
	case query.Folded, query.Cased:
		addFolded(d.byFolded[strings.ToLower(term.Text)])
	case query.Prefix:
		for folded, first := range d.byFolded {
			if strings.HasPrefix(folded, term.Text) {
				addFolded(first)
			}
		}
	}
	return found
}

func (s *spelling) appendStem(to []posting) []posting {
	for ; s != nil; s = s.sameStem {
		to = append(to, s.posting)
	}
	return to
}
