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

// occurrences is all that the index knows of one term.
type occurrences struct {
	sealed cached
	tail   []posting // one for each spelling
}

// snapshot returns the columns and each term's occurrences, as of one moment.
// It reads no segment that ends at or before the id after.
func (ix *Index) snapshot(ctx context.Context, terms []query.Term, after article.ID) (columns, []occurrences, error) {
	found := make([]occurrences, len(terms))
	ix.mu.RLock()
	columns, segments := ix.columns, ix.segments
	for i, term := range terms {
		found[i].tail = ix.tail.find(term)
	}
	ix.mu.RUnlock()

	sealed := sealedThrough(segments)
	if sealed <= after {
		return columns, found, nil
	}
	var missing []*request
	for i, term := range terms {
		if have := ix.cache.get(term); have.sealed >= sealed {
			found[i].sealed = have.through(sealed)
		} else {
			missing = append(missing, &request{term: term, have: have, into: &found[i].sealed})
		}
	}
	if len(missing) == 0 {
		return columns, found, nil
	}
	return columns, found, ix.load(ctx, segments, missing)
}

// request asks for the part of a term's posting that the cache lacks.
type request struct {
	term      query.Term
	have      cached
	bySegment [][]posting
	into      *cached
}

// load meets the requests in one round trip, and caches the results.
func (ix *Index) load(ctx context.Context, segments []*segment, requests []*request) error {
	type reader struct {
		prefix string
		found  *[]posting
	}
	readers := map[int64][]reader{}
	for _, r := range requests {
		r.bySegment = make([][]posting, len(segments))
		for i, s := range segments {
			if s.Last <= r.have.sealed {
				continue
			}
			for _, prefix := range keyPrefixes(r.term, s.Languages) {
				for number, end := s.blocksWith(prefix); number < end; number++ {
					id := blockID(s.Build, number)
					readers[id] = append(readers[id], reader{prefix, &r.bySegment[i]})
				}
			}
		}
	}
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(readers)), 1024) {
		err := store.Each(ctx, ix.store.Collection(blocks), bson.M{"_id": bson.M{"$in": ids}}, func(b *block) (err error) {
			for _, r := range readers[b.ID] {
				if *r.found, err = b.find(*r.found, r.prefix); err != nil {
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
	for _, r := range requests {
		parts := []posting{r.have.posting}
		for _, found := range r.bySegment {
			parts = append(parts, union(found))
		}
		*r.into, r.bySegment = newCached(concat(parts), sealedThrough(segments)), nil
		ix.cache.put(r.term, *r.into)
	}
	return nil
}
