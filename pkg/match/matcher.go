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
	free    []Handle
	removed int // queries that are gone but still filed

	current reading
	opened  []termID
	touched Handle // means nothing: adding to it fetches a file before it is needed
	passed  []filing
	// settled has a bit for each query that is gone, or has come up for the current article.
	settled []uint64

	refileAt int // articles read
}

// Handle identifies a standing query until it is removed.
type Handle uint32

type standing struct {
	query *query.Query // nil once removed
	terms []termID     // by index in query.Terms, and then its pairs
}

// filing is a clause, less the term that it is filed under. It is small and
// flat, because most filings are looked at only to be passed over.
type filing struct {
	query    Handle
	required [3]termID
	vetoed   termID
	inexact  bool
}

// New returns a matcher with no queries.
func New[T any]() *Matcher[T] { return &Matcher[T]{words: newVocabulary(), refileAt: 64} }

// Add makes a query standing.
func (m *Matcher[T]) Add(q *query.Query, value T) Handle {
	s := standing{q, make([]termID, len(q.Terms))}
	for i, term := range q.Terms {
		s.terms[i] = m.words.acquire(term)
	}
	for p := range s.pairsIn(q.Root) {
		s.terms = append(s.terms, m.words.acquirePair(p))
	}
	m.files = append(m.files, make([][]filing, len(m.words.terms)-len(m.files))...)
	m.current.grow(len(m.words.terms))

	h := Handle(len(m.queries))
	if last := len(m.free) - 1; last >= 0 {
		h, m.free = m.free[last], m.free[:last]
		m.queries[h], m.values[h] = s, value
		m.settled[h/64] &^= 1 << (h % 64)
	} else {
		m.queries, m.values = append(m.queries, s), append(m.values, value)
		if h%64 == 0 {
			m.settled = append(m.settled, 0)
		}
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
	m.queries[h], m.values[h] = standing{}, none
	m.settled[h/64] |= 1 << (h % 64)
	if m.removed++; m.removed > len(m.queries)/2 {
		m.refile()
	}
}

// IsEmpty reports whether no query stands.
func (m *Matcher[T]) IsEmpty() bool { return len(m.queries) == len(m.free)+m.removed }

// Match appends the value of each query that the article matches, once.
func (m *Matcher[T]) Match(matched []T, d *article.Document) []T {
	if m.IsEmpty() {
		return matched
	}
	// Which terms are rare is learnt from the articles, so file again as the evidence grows.
	if m.current.count == m.refileAt {
		m.refileAt *= 8
		m.refile()
	}
	m.current.read(d, m.words)
	passed := m.consult()
	first := passed[:0]
	for _, f := range passed {
		if word, bit := &m.settled[f.query/64], uint64(1)<<(f.query%64); *word&bit == 0 {
			*word, first = *word|bit, append(first, f)
		}
	}
	for _, f := range first {
		m.settled[f.query/64] &^= 1 << (f.query % 64)
		if !f.inexact || m.verify(&m.queries[f.query]) {
			matched = append(matched, m.values[f.query])
		}
	}
	return matched
}

// consult returns the filings that the current article satisfies. Each step is a loop of its
// own with few branches, so that the processor can wait for several places in memory at once.
func (m *Matcher[T]) consult() []filing {
	m.opened = append(append(m.opened[:0], always), m.current.held...)
	opened, filings := 0, 0
	for _, id := range m.opened {
		filings += len(m.files[id])
	}
	for _, id := range m.opened {
		m.opened[opened] = id
		opened += min(len(m.files[id]), 1)
	}
	for _, id := range m.opened[:opened] {
		m.touched += m.files[id][0].query
	}
	m.passed = slices.Grow(m.passed[:0], filings)
	present, passed, n := m.current.present, m.passed[:filings], 0
	for _, id := range m.opened[:opened] {
		for _, f := range m.files[id] {
			passed[n] = f
			n += int(present[f.required[0]] & present[f.required[1]] & present[f.required[2]] &^ present[f.vetoed])
		}
	}
	return passed[:n]
}

func (m *Matcher[T]) verify(s *standing) bool {
	m.current.asking = s.terms
	return s.query.Root.Matches(&m.current)
}

func (m *Matcher[T]) file(h Handle) {
	s := &m.queries[h]
	for _, c := range s.clauses(s.query.Root, m.words.pairs) {
		slices.SortFunc(c.required, m.rarer)
		required := [4]termID{always, always, always, always}
		fitted := copy(required[:], c.required)
		f := filing{h, [3]termID(required[1:]), never, c.inexact || fitted < len(c.required) || len(c.vetoed) > 1}
		if len(c.vetoed) > 0 {
			f.vetoed = c.vetoed[0]
		}
		m.files[required[0]] = append(m.files[required[0]], f)
	}
}

// rarer orders terms by the articles that held them. Failing that, pairs and
// longer words tend to be rarer.
func (m *Matcher[T]) rarer(a, b termID) int {
	if held := m.current.articles; held[a] != held[b] {
		return cmp.Compare(held[a], held[b])
	}
	first, second := &m.words.terms[a], &m.words.terms[b]
	return cmp.Or(cmp.Compare(second.pair[0], first.pair[0]), cmp.Compare(len(second.Text), len(first.Text)))
}

// refile drops the filings of removed queries, and moves each other one to the rarest of its terms.
func (m *Matcher[T]) refile() {
	m.words.resift()
	for under, filings := range m.files {
		kept := filings[:0]
		for _, f := range filings {
			if m.removed > 0 && m.queries[f.query].query == nil {
				continue
			}
			rarest := termID(under)
			for i, id := range f.required {
				if id != always && m.rarer(id, rarest) < 0 {
					rarest, f.required[i] = id, rarest
				}
			}
			if rarest == termID(under) {
				kept = append(kept, f)
			} else {
				m.files[rarest] = append(m.files[rarest], f)
			}
		}
		m.files[under] = kept
	}
	m.free, m.removed = m.free[:0], 0
	for h, s := range m.queries {
		if s.query == nil {
			m.free = append(m.free, Handle(h))
		}
	}
}
