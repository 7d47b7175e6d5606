// Package match screens each arriving article against many standing queries.
// Every way that a query can match is filed under its rarest required term, so
// an article costs what it comes close to matching, not what is subscribed.
package match

import (
	"cmp"
	"slices"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/query"
)

// Matcher holds standing queries, each with a value that stands for it in
// results. It is not safe for concurrent use.
type Matcher[T any] struct {
	words   *vocabulary
	queries []standing
	values  []T
	files   [][]filing // by term
	// settled holds, for each query, the number of the last article that it has answered for.
	settled []uint32

	read    uint32 // articles so far
	removed int    // queries that are gone but still filed
	free    []Handle
}

// Handle identifies a standing query until it is removed.
type Handle int32

type standing struct {
	query *query.Query // nil once removed
	terms []termID     // by index in query.Terms
}

// filing is a clause, less the term that it is filed under. It is small and
// flat, because most filings are looked at only to be passed over.
type filing struct {
	query    Handle
	required [2]termID
	vetoed   termID
	inexact  bool
}

// New returns a matcher with no queries.
func New[T any]() *Matcher[T] { return &Matcher[T]{words: newVocabulary()} }

// Add makes a query standing.
func (m *Matcher[T]) Add(q *query.Query, value T) Handle {
	s := standing{q, make([]termID, len(q.Terms))}
	for i, term := range q.Terms {
		s.terms[i] = m.words.acquire(term)
	}
	m.files = append(m.files, make([][]filing, len(m.words.terms)-len(m.files))...)

	h := Handle(len(m.queries))
	if last := len(m.free) - 1; last >= 0 {
		h, m.free = m.free[last], m.free[:last]
		m.queries[h], m.values[h] = s, value
	} else {
		m.queries, m.values, m.settled = append(m.queries, s), append(m.values, value), append(m.settled, 0)
	}
	m.file(h)
	return h
}

// Remove ends a standing query. Its filings are swept up later, many at once.
func (m *Matcher[T]) Remove(h Handle) {
	for _, id := range m.queries[h].terms {
		m.words.release(id)
	}
	var none T
	m.queries[h], m.values[h], m.settled[h] = standing{}, none, removed
	if m.removed++; m.removed > len(m.queries)/2 {
		m.refile()
	}
}

// removed is a value of settled that no article's number exceeds.
const removed = ^uint32(0)

// Match appends the value of each query that the article matches, once.
func (m *Matcher[T]) Match(matched []T, d *article.Document) []T {
	if len(m.queries) == len(m.free) {
		return matched
	}
	// Which terms are rare is learnt from the articles: refile as the evidence doubles.
	if m.read++; m.read >= 64 && m.read&(m.read-1) == 0 {
		m.refile()
	}
	m.words.read(d)
	current := &subject{words: m.words, date: d.Date}
	matched = m.consult(matched, m.files[always], current)
	for _, id := range m.words.held {
		matched = m.consult(matched, m.files[id], current)
	}
	return matched
}

func (m *Matcher[T]) consult(matched []T, file []filing, current *subject) []T {
	present := m.words.present
	for i := range file {
		f := &file[i]
		if !present[f.required[0]] || !present[f.required[1]] || present[f.vetoed] || m.settled[f.query] >= m.read {
			continue
		}
		m.settled[f.query] = m.read
		if f.inexact {
			s := &m.queries[f.query]
			if current.terms = s.terms; !s.query.Root.Matches(current) {
				continue
			}
		}
		matched = append(matched, m.values[f.query])
	}
	return matched
}

func (m *Matcher[T]) file(h Handle) {
	s := m.queries[h]
	m.settled[h] = 0
	for _, c := range clausesOf(s.query.Root) {
		slices.SortFunc(c.required, func(a, b int) int { return rarer(&m.words.terms[s.terms[a]], &m.words.terms[s.terms[b]]) })
		required := [3]termID{always, always, always}
		for i, term := range c.required[:min(len(c.required), len(required))] {
			required[i] = s.terms[term]
		}
		f := filing{h, [2]termID(required[1:]), never, c.inexact || len(c.required) > len(required) || len(c.vetoed) > 1}
		if len(c.vetoed) > 0 {
			f.vetoed = s.terms[c.vetoed[0]]
		}
		m.files[required[0]] = append(m.files[required[0]], f)
	}
}

// rarer orders terms by the articles that held them. Failing that, longer words tend to be rarer.
func rarer(a, b *term) int {
	return cmp.Or(cmp.Compare(a.articles, b.articles), cmp.Compare(len(b.Text), len(a.Text)))
}

func (m *Matcher[T]) refile() {
	clear(m.files)
	m.free, m.removed = m.free[:0], 0
	for h, s := range m.queries {
		if s.query == nil {
			m.free = append(m.free, Handle(h))
		} else {
			m.file(Handle(h))
		}
	}
}

// subject presents the current article to one query.
type subject struct {
	words *vocabulary
	terms []termID
	date  int64
}

func (s *subject) Positions(term int) []uint32 { return s.words.terms[s.terms[term]].positions }

func (s *subject) Date() int64 { return s.date }
