package match

import (
	"slices"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/query"
	"github.com/newslett/newslett/pkg/text"
)

// termID numbers the distinct terms of all standing queries, and the pairs of
// terms that stand side by side in their phrases.
type termID = int32

// Two ids stand for no real term, so that a filing needs no optional fields.
const (
	never termID = iota
	always
)

type pair [2]termID

// vocabulary knows the terms in use, and which words match them.
type vocabulary struct {
	terms []term
	free  []termID
	ids   map[query.Term]termID
	pairs map[pair]termID
	// sieve has a bit for each pair in use, and some others. Most neighbours in
	// a text are no pair, and it says so far more cheaply than the map.
	sieve [1 << 13]uint64
	// keys has, for each field and mode, the terms by the form that a word must have.
	keys  [article.Fields][query.Prefix + 1]map[string][]termID
	known known
}

type term struct {
	query.Term
	pair  pair // instead of a Term
	users int
	// opens has a bit for each term that has come after it in a pair, and closes its own if it has.
	opens, closes uint32
}

func newVocabulary() *vocabulary {
	return &vocabulary{terms: make([]term, always+1), ids: map[query.Term]termID{}, pairs: map[pair]termID{}}
}

// forms yields the keys that lead to a term, with their modes. A stemmed term
// has its folded form too, because accents can change a stem.
func forms(t query.Term, yield func(query.Mode, string)) {
	if t.Mode != query.Stemmed {
		yield(t.Mode, t.Text)
		return
	}
	for language := range text.EveryLanguage.All {
		yield(query.Stemmed, text.StemOnce(language, t.Text))
	}
	yield(query.Folded, text.Fold(t.Text))
}

func (v *vocabulary) acquire(t query.Term) termID {
	id, inUse := v.ids[t]
	if !inUse {
		id = v.allot(term{Term: t})
		v.ids[t], v.known = id, known{}
		forms(t, func(mode query.Mode, key string) {
			keys := &v.keys[t.Field][mode]
			if *keys == nil {
				*keys = map[string][]termID{}
			}
			(*keys)[key] = append((*keys)[key], id)
		})
	}
	v.terms[id].users++
	return id
}

func (v *vocabulary) acquirePair(p pair) termID {
	id, inUse := v.pairs[p]
	if !inUse {
		id = v.allot(term{pair: p})
		v.pairs[p], v.known = id, known{}
		v.terms[p[1]].closes = 1 << (p[1] % 32)
		v.terms[p[0]].opens |= v.terms[p[1]].closes
		v.sift(p)
	}
	v.terms[id].users++
	return id
}

func (p pair) bit() (word, mask uint64) {
	hash := (uint64(p[0])<<32 | uint64(p[1])) * 0x9e3779b97f4a7c15
	return hash >> 51, 1 << (hash >> 45 % 64)
}

func (v *vocabulary) sift(p pair) {
	word, mask := p.bit()
	v.sieve[word] |= mask
}

// resift drops the bits of pairs that are no longer in use.
func (v *vocabulary) resift() {
	clear(v.sieve[:])
	for p := range v.pairs {
		v.sift(p)
	}
}

func (v *vocabulary) mayPair(p pair) bool {
	word, mask := p.bit()
	return v.sieve[word]&mask != 0
}

func (v *vocabulary) allot(t term) termID {
	if len(v.free) == 0 {
		v.terms = append(v.terms, t)
		return termID(len(v.terms) - 1)
	}
	id := v.free[len(v.free)-1]
	v.free, v.terms[id] = v.free[:len(v.free)-1], t
	return id
}

func (v *vocabulary) release(id termID) {
	t := &v.terms[id]
	if t.users--; t.users > 0 {
		return
	}
	if v.free = append(v.free, id); t.pair != (pair{}) {
		delete(v.pairs, t.pair)
		return
	}
	forms(t.Term, func(mode query.Mode, key string) {
		keys := v.keys[t.Field][mode]
		if keys[key] = slices.DeleteFunc(keys[key], func(other termID) bool { return other == id }); len(keys[key]) == 0 {
			delete(keys, key)
		}
	})
	delete(v.ids, t.Term)
	v.known = known{}
}

// lookUp returns the terms that a word in a field matches.
func (v *vocabulary) lookUp(f article.Field, word *text.Word) []termID {
	keys := &v.keys[f]
	ids := slices.Concat(keys[query.Stemmed][word.Stem], keys[query.Folded][word.Folded], keys[query.Cased][word.Cased])
	for end := 1; end <= len(word.Folded) && len(keys[query.Prefix]) > 0; end++ {
		ids = append(ids, keys[query.Prefix][word.Folded[:end]]...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
