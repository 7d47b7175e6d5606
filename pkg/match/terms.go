package match

import (
	"slices"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/query"
	"github.com/newslett/newslett/pkg/text"
)

// termID numbers the distinct terms of all standing queries.
type termID = int32

// Two ids stand for no real term, so that a filing needs no optional fields.
const (
	never termID = iota
	always
)

// vocabulary finds which terms an article holds, and where.
type vocabulary struct {
	ids   map[query.Term]termID
	terms []term
	free  []termID
	// keys has, for each field and mode, the terms by the form that a word must have.
	keys          [article.Fields][query.Prefix + 1]map[string][]termID
	longestPrefix int

	// present, held and the terms' positions describe the current article.
	present []bool
	held    []termID
}

type term struct {
	query.Term
	users     int
	articles  int // how many of those read have held it
	positions []uint32
}

func newVocabulary() *vocabulary {
	return &vocabulary{
		ids:     map[query.Term]termID{},
		terms:   make([]term, always+1),
		present: []bool{never: false, always: true},
	}
}

// forms yields the keys that lead to a term, with their modes. A stemmed term
// has its folded form too, because accents can change a stem.
func forms(t query.Term, yield func(query.Mode, string)) {
	if t.Mode != query.Stemmed {
		yield(t.Mode, t.Text)
		return
	}
	for language := range text.EveryLanguage.All {
		yield(query.Stemmed, t.Stem(language))
	}
	yield(query.Folded, text.Fold(t.Text))
}

func (v *vocabulary) acquire(t query.Term) termID {
	id, known := v.ids[t]
	if !known {
		if last := len(v.free) - 1; last >= 0 {
			id, v.free = v.free[last], v.free[:last]
		} else {
			id, v.terms, v.present = termID(len(v.terms)), append(v.terms, term{}), append(v.present, false)
		}
		v.ids[t], v.terms[id] = id, term{Term: t}
		forms(t, func(mode query.Mode, key string) {
			keys := &v.keys[t.Field][mode]
			if *keys == nil {
				*keys = map[string][]termID{}
			}
			(*keys)[key] = append((*keys)[key], id)
		})
		if t.Mode == query.Prefix {
			v.longestPrefix = max(v.longestPrefix, len(t.Text))
		}
	}
	v.terms[id].users++
	return id
}

func (v *vocabulary) release(id termID) {
	t := &v.terms[id]
	if t.users--; t.users > 0 {
		return
	}
	forms(t.Term, func(mode query.Mode, key string) {
		keys := v.keys[t.Field][mode]
		if keys[key] = slices.DeleteFunc(keys[key], func(other termID) bool { return other == id }); len(keys[key]) == 0 {
			delete(keys, key)
		}
	})
	delete(v.ids, t.Term)
	v.free = append(v.free, id)
}

// read makes d the current article.
func (v *vocabulary) read(d *article.Document) {
	for _, id := range v.held {
		v.present[id], v.terms[id].positions = false, v.terms[id].positions[:0]
	}
	v.held = v.held[:0]
	for f := range article.Fields {
		keys := &v.keys[f]
		for at, word := range d.Positions(f) {
			v.note(keys[query.Stemmed][word.Stem], at)
			v.note(keys[query.Folded][word.Folded], at)
			v.note(keys[query.Cased][word.Cased], at)
			if len(keys[query.Prefix]) > 0 {
				for end := range min(len(word.Folded), v.longestPrefix) {
					v.note(keys[query.Prefix][word.Folded[:end+1]], at)
				}
			}
		}
	}
}

func (v *vocabulary) note(ids []termID, at uint32) {
	for _, id := range ids {
		t := &v.terms[id]
		if !v.present[id] {
			v.present[id], v.held = true, append(v.held, id)
			t.articles++
		} else if t.positions[len(t.positions)-1] == at {
			continue
		}
		t.positions = append(t.positions, at)
	}
}
