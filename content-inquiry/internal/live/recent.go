package live

import (
	"context"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/articlelog"
	"github.com/newslett/newslett/pkg/snippet"
)

// recent holds the latest matches, so that an article is read from the store,
// and analysed, once however many sessions it goes to.
type recent struct {
	articles *articlelog.Log
	cache    *lru.Cache[article.ID, *snippet.Reading]
	reading  chan struct{}
}

func newRecent(articles *articlelog.Log) *recent {
	cache, _ := lru.New[article.ID, *snippet.Reading](maxQueued) // fails only for a size below 1
	return &recent{articles, cache, make(chan struct{}, 1)}
}

func (r *recent) load(ctx context.Context, ids []article.ID) (map[article.ID]*snippet.Reading, error) {
	found := make(map[article.ID]*snippet.Reading, len(ids))
	if ids = r.takeCached(ids, found); len(ids) == 0 {
		return found, nil
	}
	select {
	case r.reading <- struct{}{}:
		defer func() { <-r.reading }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	err := r.articles.Visit(ctx, r.takeCached(ids, found), func(a *article.Article) {
		found[a.ID] = snippet.Read(a)
		r.cache.Add(a.ID, found[a.ID])
	})
	return found, err
}

func (r *recent) takeCached(ids []article.ID, found map[article.ID]*snippet.Reading) (missing []article.ID) {
	for _, id := range ids {
		if a, ok := r.cache.Peek(id); ok {
			found[id] = a
		} else {
			missing = append(missing, id)
		}
	}
	return missing
}
