package index

import (
	"slices"
	"sort"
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

// dictionary holds one field. Its words are numbered as they come, through all
// articles, and each points to the one before with the same spelling. So adding
// a word touches almost no memory, and a posting is made only when it is asked for.
type dictionary struct {
	// Spellings and words count from 1, so that zero ends a chain.
	numbering        text.Numbering
	byFolded, byStem map[string]uint32
	spellings        []spelling
	latest           []uint32 // each spelling's last word
	earlier          []uint32 // each word's
	runs             []run
}

// spelling is one word as written.
type spelling struct {
	word                 *text.Word
	sameFolded, sameStem uint32
}

// run says where a word is, and so where those after it are, up to the next run.
type run struct {
	word     uint32
	id       article.ID
	position uint32
}

func newBuilder() *builder {
	b := &builder{}
	for f := range b.fields {
		b.fields[f] = dictionary{
			byFolded: map[string]uint32{}, byStem: map[string]uint32{},
			spellings: []spelling{{}}, latest: []uint32{0}, earlier: []uint32{0},
		}
	}
	return b
}

func (b *builder) add(documents []*article.Document) {
	for _, d := range documents {
		b.languages.Add(d.Language)
		for f := range article.Feed {
			b.fields[f].add(d.ID, 0, d.Words[f])
		}
		b.fields[article.Text].add(d.ID, d.TitlePosition(), d.Words[article.Title])
	}
}

func (d *dictionary) add(id article.ID, position uint32, words []*text.Word) {
	if len(words) == 0 {
		return
	}
	d.runs = append(d.runs, run{uint32(len(d.earlier)), id, position})
	first := len(d.earlier)
	if first+len(words) > cap(d.earlier) { // append would grow it by only a quarter, and so copy it far more often
		d.earlier = slices.Grow(d.earlier, first+len(words))
	}
	d.earlier = d.numbering.Append(d.earlier, words)
	for word := first; word < len(d.earlier); word++ { // until here, each holds its spelling
		s := d.earlier[word]
		if int(s) == len(d.spellings) {
			d.spell(words[word-first])
		}
		d.earlier[word], d.latest[s] = d.latest[s], uint32(word)
	}
}

func (d *dictionary) spell(word *text.Word) {
	s := uint32(len(d.spellings))
	d.spellings, d.latest = append(d.spellings, spelling{word, d.byFolded[word.Folded], d.byStem[word.Stem]}), append(d.latest, 0)
	d.byFolded[word.Folded], d.byStem[word.Stem] = s, s
}

// invert lists the occurrences of every spelling, far quicker than by following each chain.
func (d *dictionary) invert() [][]occurrence {
	spelled, counts := make([]uint32, len(d.earlier)), make([]int, 1, len(d.spellings))
	for word := 1; word < len(spelled); word++ {
		if spelled[word] = spelled[d.earlier[word]]; spelled[word] == 0 { // spellings were numbered as they came
			spelled[word], counts = uint32(len(counts)), append(counts, 0)
		}
		counts[spelled[word]]++
	}
	all, bySpelling, next := make([]occurrence, len(spelled)), make([][]occurrence, len(counts)), make([]uint32, len(counts))
	start := 0
	for s, count := range counts {
		bySpelling[s], next[s] = all[start:start+count], uint32(start)
		start += count
	}
	for i, r := range d.runs {
		end := uint32(len(spelled))
		if i+1 < len(d.runs) {
			end = d.runs[i+1].word
		}
		for offset, s := range spelled[r.word:end] {
			all[next[s]] = occurrence(r.id)<<32 | occurrence(r.position+uint32(offset))
			next[s]++
		}
	}
	return bySpelling
}

// find returns the posting of a term, in the articles after an id.
func (b *builder) find(term query.Term, after article.ID) (p posting) {
	d := &b.fields[term.Field]
	first := sort.Search(len(d.runs), func(i int) bool { return d.runs[i].id > after })
	if first == len(d.runs) {
		return p
	}
	spellings := b.spellingsOf(term)
	slices.Sort(spellings)
	var words []uint32
	for _, s := range slices.Compact(spellings) {
		for word := d.latest[s]; word >= d.runs[first].word; word = d.earlier[word] {
			words = append(words, word)
		}
	}
	slices.Sort(words)
	runs := d.runs[first:]
	for _, word := range words {
		for len(runs) > 1 && runs[1].word <= word {
			runs = runs[1:]
		}
		p.note(runs[0].id, runs[0].position+word-runs[0].word)
	}
	return p
}

// spellingsOf lists those that a term matches, some perhaps twice.
func (b *builder) spellingsOf(term query.Term) (found []uint32) {
	d := &b.fields[term.Field]
	addFolded := func(first uint32) {
		for s := first; s != 0; s = d.spellings[s].sameFolded {
			if term.Mode != query.Cased || d.spellings[s].word.Cased == term.Text {
				found = append(found, s)
			}
		}
	}
	switch term.Mode {
	case query.Stemmed:
		for language := range b.languages.All {
			for s := d.byStem[term.Stem(language)]; s != 0; s = d.spellings[s].sameStem {
				found = append(found, s)
			}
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
