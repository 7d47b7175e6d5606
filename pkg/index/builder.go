package index

import (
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

// dictionary finds a spelling, and those that share a folded form or a stem.
type dictionary struct {
	byKey            map[uint64]*spelling
	byFolded, byStem map[string]*spelling
}

// spelling has the posting of one word as written. Each occurrence is recorded
// once, here; the posting of a stem is the union of its spellings'.
type spelling struct {
	word                 *text.Word
	sameFolded, sameStem *spelling
	posting
}

func newBuilder() *builder {
	b := &builder{}
	for f := range b.fields {
		b.fields[f] = dictionary{map[uint64]*spelling{}, map[string]*spelling{}, map[string]*spelling{}}
	}
	return b
}

func (b *builder) add(documents []*article.Document) {
	for _, d := range documents {
		b.languages.Add(d.Language)
		for f := range article.Feed {
			for at, word := range d.Positions(f) {
				b.fields[f].spelling(word).note(d.ID, at)
			}
		}
	}
}

func (d *dictionary) spelling(word *text.Word) *spelling {
	s := d.byKey[word.Key]
	if s == nil {
		s = &spelling{word: word, sameFolded: d.byFolded[word.Folded], sameStem: d.byStem[word.Stem]}
		d.byKey[word.Key], d.byFolded[word.Folded], d.byStem[word.Stem] = s, s, s
	}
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
