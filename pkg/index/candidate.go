package index

import (
	"github.com/newslett/newslett/pkg/article"
)

// candidate presents indexed articles to a query, in rising order of id.
type candidate struct {
	*search
	id      article.ID
	cursors []*cursor // by term, made on first use
}

func (c *candidate) Date() int64 { return c.columns.dates[c.id] }

func (c *candidate) Positions(term int) []uint32 {
	at := c.cursors[term]
	if at == nil {
		at = &cursor{posting: c.terms[term].sealed.posting, rest: c.terms[term].tail}
		c.cursors[term] = at
	}
	if at.id != c.id {
		at.seek(c.id)
	}
	return at.found
}

// cursor walks a term's sealed posting and then its tail.
type cursor struct {
	posting
	rest  []posting
	next  int
	id    article.ID
	found []uint32
}

func (c *cursor) seek(id article.ID) {
	c.id, c.found = id, c.found[:0]
	if c.rest != nil && (len(c.ids) == 0 || c.ids[len(c.ids)-1] < id) {
		c.posting, c.rest, c.next = union(c.rest), nil, 0
	}
	// Even strides, unlike a binary search, let the processor fetch ahead.
	const stride = 16
	ids, i := c.ids, c.next
	for i+stride < len(ids) && ids[i+stride] < id {
		i += stride
	}
	for i < len(ids) && ids[i] < id {
		i++
	}
	if c.next = i; i < len(ids) && ids[i] == id {
		c.found = c.positions(c.found, i)
	}
}
