package index

import (
	"encoding/binary"
	"slices"
	"sort"
	"strings"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/query"
	"github.com/newslett/newslett/pkg/text"
	"github.com/newslett/newslett/pkg/wire"
)

// segment describes the immutable index of a run of articles. Its postings are
// in the token collection, sorted by key and cut into blocks, so that a search
// reads only the blocks of its own words.
type segment struct {
	First     article.ID         `bson:"_id"`
	Last      article.ID         `bson:"last"`
	Words     int64              `bson:"words"` // that counter's value at Last
	Build     int64              `bson:"build"` // changes when the segment is rebuilt
	Analyzer  int                `bson:"analyzer"`
	Swept     bool               `bson:"swept,omitempty"` // built after all its articles had expired or been spared
	Languages text.LanguageSet   `bson:"languages"`
	Sources   []article.SourceID `bson:"sources"`
	Columns   []byte             `bson:"columns"` // each article's date and source, and what it is a copy of
	Starts    []string           `bson:"starts"`  // the first key of each block
}

// block is a run of (key, posting) pairs, each prefixed by its length.
type block struct {
	ID   int64  `bson:"_id"`
	Data []byte `bson:"data"`
}

const blockBytes = 8 << 10

func blockID(build int64, number int) int64 { return build<<24 | int64(number) }

// A key is a digit for the field, then either "s" and a stem, or "w", a folded
// word and its cased form. Each part ends in a zero byte. So every kind of term
// is the set of keys with some prefix.
func stemKey(f article.Field, stem string) string { return string('0'+rune(f)) + "s" + stem + "\x00" }

func wordKey(f article.Field, start string) string { return string('0'+rune(f)) + "w" + start }

func keyPrefixes(term query.Term, languages text.LanguageSet) []string {
	switch term.Mode {
	case query.Folded:
		return []string{wordKey(term.Field, term.Text+"\x00")}
	case query.Cased:
		return []string{wordKey(term.Field, strings.ToLower(term.Text)+"\x00"+term.Text+"\x00")}
	case query.Prefix:
		return []string{wordKey(term.Field, term.Text)}
	}
	var prefixes []string
	for language := range languages.All {
		prefixes = append(prefixes, stemKey(term.Field, term.Stem(language)))
	}
	if languages.ReadsAccents() {
		prefixes = append(prefixes, wordKey(term.Field, text.Fold(term.Text)+"\x00"))
	}
	return prefixes
}

// blocksWith returns the range of blocks that may hold keys with the prefix.
func (s *segment) blocksWith(prefix string) (from, to int) {
	from = max(0, sort.SearchStrings(s.Starts, prefix)-1)
	to = from + sort.Search(len(s.Starts)-from, func(i int) bool {
		start := s.Starts[from+i]
		return start > prefix && !strings.HasPrefix(start, prefix)
	})
	return from, to
}

// find appends the postings whose keys have the prefix.
func (b *block) find(found []posting, prefix string, positioned bool) ([]posting, error) {
	r := wire.NewReader(b.Data)
	for r.More() {
		key, value := r.Bytes(), r.Bytes()
		if len(key) >= len(prefix) && string(key[:len(prefix)]) == prefix {
			p, err := decodePosting(value, positioned)
			if err != nil {
				return nil, err
			}
			found = append(found, p)
		}
	}
	return found, r.Err()
}

// draft is a segment in the making.
type draft struct {
	segment
	words *builder
}

func newDraft(first article.ID) *draft {
	return &draft{segment{First: first, Analyzer: text.Version}, newBuilder()}
}

func (d *draft) add(documents []*article.Document) {
	d.words.add(documents)
	for _, document := range documents {
		d.Last = document.ID
		d.Sources = append(d.Sources, document.Source)
		d.Columns = binary.AppendUvarint(binary.AppendVarint(d.Columns, document.Date), uint64(document.Source))
		d.Columns = binary.AppendUvarint(d.Columns, uint64(document.CopyOf))
	}
}

// finish completes the segment and returns its blocks.
func (d *draft) finish(build int64) []*block {
	slices.Sort(d.Sources)
	d.Sources, d.Build, d.Languages = slices.Compact(d.Sources), build, d.words.languages

	var blocks []*block
	for _, e := range d.words.entries() {
		if len(blocks) == 0 || len(blocks[len(blocks)-1].Data)+len(e.value) > blockBytes {
			blocks = append(blocks, &block{ID: blockID(build, len(blocks)), Data: make([]byte, 0, blockBytes)})
			d.Starts = append(d.Starts, e.key)
		}
		last := blocks[len(blocks)-1]
		last.Data = wire.AppendBytes(wire.AppendBytes(last.Data, e.key), e.value)
	}
	return blocks
}

// entry is a key and its encoded posting.
type entry struct {
	key   string
	value []byte
}

// entries lists the builder's in order: one for each spelling, and one for each stem.
func (b *builder) entries() []entry {
	var entries []entry
	var ofStem []occurrence
	var encoded []byte
	encode := func(all []occurrence) []byte {
		encoded = appendPosting(encoded[:0], all)
		return slices.Clone(encoded)
	}
	for f := range article.Feed {
		d := &b.fields[f]
		bySpelling := d.invert()
		for stem, first := range d.byStem {
			ofStem = ofStem[:0]
			for s := first; s != 0; s = d.spellings[s].sameStem {
				word := d.spellings[s].word
				ofStem = append(ofStem, bySpelling[s]...)
				entries = append(entries, entry{wordKey(f, word.Folded+"\x00"+word.Cased+"\x00"), encode(bySpelling[s])})
			}
			if !f.IsStemmed() {
				continue
			}
			value := entries[len(entries)-1].value
			if d.spellings[first].sameStem != 0 {
				slices.Sort(ofStem)
				value = encode(ofStem)
			}
			entries = append(entries, entry{stemKey(f, stem), value})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.key, b.key) })
	return entries
}
