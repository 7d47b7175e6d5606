package index

import (
	"math"
	"slices"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/query"
)

// cache keeps the postings of recently searched terms, each joined across all
// segments, so that a search costs the same however many segments there are.
type cache struct {
	mu           sync.Mutex
	entries      *simplelru.LRU[query.Term, cached]
	size, budget int
}

type cached struct {
	posting
	sealed article.ID // the last id of the last segment that was read
	// set has the same ids, if there are so many that it is quicker to combine.
	set bitset
}

func newCached(p posting, sealed article.ID) cached {
	c := cached{posting: p, sealed: sealed}
	if len(p.ids) > int(sealed/64) {
		c.set = make(bitset, sealed/64+1)
		for _, id := range p.ids {
			c.set.add(id)
		}
	}
	return c
}

// through leaves out the segments that are newer than a search.
func (c cached) through(sealed article.ID) cached {
	if c.sealed > sealed {
		n, _ := slices.BinarySearch(c.ids, sealed+1)
		c.ids, c.ends, c.set = c.ids[:n], c.ends[:n], nil
	}
	return c
}

func (c *cached) size() int {
	const overhead = 256 // the key and the bookkeeping
	return overhead + 4*cap(c.ids) + 4*cap(c.ends) + cap(c.gaps) + 8*cap(c.set)
}

func newCache(budget int) *cache {
	c := &cache{budget: budget}
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ query.Term, e cached) { // fails only for a size below 1
		c.size -= e.size()
	})
	return c
}

func (c *cache) get(term query.Term) cached {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, _ := c.entries.Get(term)
	return e
}

func (c *cache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Purge()
}

func (c *cache) put(term query.Term, e cached) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(term)
	c.entries.Add(term, e)
	for c.size += e.size(); c.size > c.budget; {
		c.entries.RemoveOldest()
	}
}
