package index

import (
	"context"
	"errors"
	"maps"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/query"
	"github.com/newslett/newslett/pkg/store"
)

// errRebuilt means that a segment was replaced while a search was reading it.
var errRebuilt = errors.New("a segment's blocks are missing")

// request asks for the part of a term's occurrences that the cache lacks.
type request struct {
	need
	entry *cached
	term  *term
	// parts has, for each segment, a posting for each spelling.
	parts [][]posting
	tail  posting
}

// snapshot fills in the columns and each term's occurrences, as of one moment.
// The occurrences may be incomplete up to the id after.
func (ix *Index) snapshot(ctx context.Context, s *search, after article.ID) error {
	var missing []*request
	ix.mu.RLock()
	segments := ix.segments
	s.columns = ix.columns
	for i := range s.terms {
		n, t := need{s.query.Terms[i], s.terms[i].positioned}, &s.terms[i]
		entry, have := ix.cache.get(n)
		if t.occurrences = have; have.through < s.columns.head() {
			missing = append(missing, &request{n, entry, t, make([][]posting, len(segments)), ix.tail.find(n.Term, have.through)})
		}
	}
	ix.mu.RUnlock()

	sealed := sealedThrough(segments)
	if after < sealed {
		if err := ix.load(ctx, segments, missing); err != nil {
			return err
		}
	}
	for _, r := range missing {
		if !r.positioned {
			r.tail.spots = spots{}
		}
		joined := make([]posting, len(r.parts), len(r.parts)+1)
		for i, spellings := range r.parts {
			joined[i] = union(spellings)
		}
		joined, r.parts = append(joined, r.tail), nil
		join := func(o *occurrences) { o.join(joined, s.columns.head()) }
		if after >= sealed && r.term.through < sealed { // the segments were skipped
			r.term.occurrences = occurrences{}
			join(&r.term.occurrences)
		} else {
			r.term.occurrences = ix.cache.grow(r.need, r.entry, join)
		}
	}
	return nil
}

// load fills in the requests' parts from the segments, in as few round trips as it can.
func (ix *Index) load(ctx context.Context, segments []*segment, requests []*request) error {
	type reader struct {
		prefix     string
		positioned bool
		found      *[]posting
	}
	if len(requests) == 0 {
		return nil
	}
	readers := map[int64][]reader{}
	for _, r := range requests {
		for i, s := range segments {
			if s.Last <= r.term.through {
				continue
			}
			for _, prefix := range keyPrefixes(r.Term, s.Languages) {
				for number, end := s.blocksWith(prefix); number < end; number++ {
					id := blockID(s.Build, number)
					readers[id] = append(readers[id], reader{prefix, r.positioned, &r.parts[i]})
				}
			}
		}
	}
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(readers)), 1024) {
		err := store.Each(ctx, ix.store.Collection(blocks), bson.M{"_id": bson.M{"$in": ids}}, func(b *block) (err error) {
			for _, r := range readers[b.ID] {
				if *r.found, err = b.find(*r.found, r.prefix, r.positioned); err != nil {
					return err
				}
			}
			delete(readers, b.ID)
			return nil
		}, store.ByID().SetBatchSize(int32(len(ids)+1)))
		if err != nil {
			return err
		}
	}
	if len(readers) > 0 {
		return errRebuilt
	}
	return nil
}

// markPositioned marks the terms that stand in a phrase or a NEAR, at or below a node.
func markPositioned(terms []term, n *query.Node, within bool) {
	if n.Op == query.Word && within {
		terms[n.Term].positioned = true
	}
	for _, child := range n.Children {
		markPositioned(terms, child, within || n.Op == query.Phrase || n.Op == query.Near)
	}
}
