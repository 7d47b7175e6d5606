package index

import (
	"math"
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
}

// entryOverhead stands for the key and the bookkeeping.
const entryOverhead = 256

func newCache(budget int) *cache {
	c := &cache{budget: budget}
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ query.Term, e cached) { // fails only for a size below 1
		c.size -= e.size() + entryOverhead
	})
	return c
}

func (c *cache) get(term query.Term) cached {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, _ := c.entries.Get(term)
	return e
}

func (c *cache) put(term query.Term, e cached) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(term)
	c.entries.Add(term, e)
	for c.size += e.size() + entryOverhead; c.size > c.budget; {
		c.entries.RemoveOldest()
	}
}
