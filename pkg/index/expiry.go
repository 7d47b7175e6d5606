package index

import (
	"context"

	"github.com/newslett/newslett/pkg/articlelog"
	"github.com/newslett/newslett/pkg/store"
)

// expiry is the articles that retention has removed. They keep their postings
// until their segment is rebuilt, so views leave them out.
type expiry struct {
	version int64
	gone    bitset
}

func (ix *Index) adoptExpiry(ctx context.Context, to store.Counters) error {
	version := to[articlelog.Expiries]
	if ix.columns.expiry.version >= version {
		return nil
	}
	spared, err := ix.articles.Spared(ctx)
	if err != nil {
		return err
	}
	horizon := ix.articles.placeOf(to, articlelog.Horizon)
	gone := make(bitset, horizon/64+1)
	gone.addRange(1, horizon)
	for _, id := range spared {
		if place := ix.articles.restores.Place(id); place <= horizon {
			gone.remove(place)
		}
	}
	ix.mu.Lock()
	defer ix.mu.Unlock()
	ix.columns.expiry = expiry{version, gone}
	return nil
}

func (e expiry) removeFrom(b bitset) {
	for i := range min(len(b), len(e.gone)) {
		b[i] &^= e.gone[i]
	}
}
