package index

import (
	"math"
	"strings"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/newslett/newslett/pkg/query"
)

// need is a term, and whether a search must know where in each article it stands.
type need struct {
	query.Term
	positioned bool
}

// cache keeps the occurrences of recently searched terms, under a budget of bytes.
type cache struct {
	mu           sync.Mutex
	entries      *simplelru.LRU[need, *cached]
	size, budget int
}

type cached struct {
	// growing is held to change occurrences, and mu, the cache's, to read or replace them.
	growing sync.Mutex
	occurrences
}

func newCache(budget int) *cache {
	c := &cache{budget: budget}
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ need, e *cached) { // fails only for a size below 1
		c.size -= e.bytes()
	})
	return c
}

// get returns the entry for a need, which is new and empty if there was none, and what it holds just now.
func (c *cache) get(n need) (*cached, occurrences) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, ok := c.entries.Get(n)
	if !ok {
		e, n.Text = &cached{}, strings.Clone(n.Text) // or it would pin its whole query
		c.entries.Add(n, e)
		c.account(e.bytes())
	}
	return e, e.occurrences
}

// grow applies a change that only appends. The entry may have been dropped meanwhile.
func (c *cache) grow(n need, e *cached, change func(*occurrences)) occurrences {
	e.growing.Lock()
	defer e.growing.Unlock()
	grown := e.occurrences
	change(&grown)
	c.mu.Lock()
	defer c.mu.Unlock()
	added := grown.bytes() - e.bytes()
	e.occurrences = grown
	if current, _ := c.entries.Peek(n); current == e {
		c.account(added)
	}
	return grown
}

func (c *cache) account(bytes int) {
	for c.size += bytes; c.size > c.budget; {
		c.entries.RemoveOldest()
	}
}

func (c *cache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Purge()
}
