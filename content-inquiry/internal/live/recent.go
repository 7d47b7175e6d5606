package live

import (
	"context"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/articlelog"
)

// recent holds the latest matches, so that an article is read from the store
// once however many sessions it goes to.
type recent struct {
	articles *articlelog.Log
	cache    *lru.Cache[article.ID, *article.Article]
	reading  chan struct{}
}

func newRecent(articles *articlelog.Log) *recent {
	cache, _ := lru.New[article.ID, *article.Article](maxQueued) // fails only for a size below 1
	return &recent{articles, cache, make(chan struct{}, 1)}
}

func (r *recent) load(ctx context.Context, ids []article.ID) (map[article.ID]*article.Article, error) {
	found := make(map[article.ID]*article.Article, len(ids))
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
		found[a.ID] = a
		r.cache.Add(a.ID, a)
	})
	return found, err
}

func (r *recent) takeCached(ids []article.ID, found map[article.ID]*article.Article) (missing []article.ID) {
	for _, id := range ids {
		if a, ok := r.cache.Peek(id); ok {
			found[id] = a
		} else {
			missing = append(missing, id)
		}
	}
	return missing
}
