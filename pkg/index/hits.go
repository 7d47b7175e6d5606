package index

import (
	"math"

	"github.com/newslett/newslett/pkg/article"
)

// Hits is the result of a search.
type Hits struct {
	columns columns
	ids     *bitset
}

// Hit is one matching article.
type Hit struct {
	ID     article.ID
	Source article.SourceID // not set on a page
	Date   int64
}

// Top is later than every hit, and so starts the first page.
var Top = Hit{Date: math.MaxInt64}

// Release lets the next search reuse the memory. It is optional.
func (h *Hits) Release() { h.ids.release() }

// Head returns the last article that was searched.
func (h *Hits) Head() article.ID { return h.columns.cursor() }

// Count returns the exact number of hits.
func (h *Hits) Count() int { return h.ids.count() }

// All yields the hits in order of id.
func (h *Hits) All(yield func(Hit) bool) {
	for id := range h.ids.all {
		if !yield(h.hit(id)) {
			return
		}
	}
}

func (h *Hits) hit(id article.ID) Hit {
	return Hit{h.columns.restores.ID(id), h.columns.sources[id], h.columns.dates[id]}
}

// Latest returns, latest first, up to limit hits that come after the given one.
func (h *Hits) Latest(limit int, after Hit) []Hit {
	p := newPage(&h.columns, limit, after)
	p.offer(*h.ids, 0)
	return p.hits()
}
