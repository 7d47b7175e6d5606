package archive

import (
	"context"
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/articlelog"
)

const shelfBytes = 64 << 20

// Shelf keeps the articles that were shown last, since most searches and all
// live matches show the same recent ones. An article never changes; whether it
// is still there to be shown is for the index and the view to say.
type Shelf struct {
	articles *articlelog.Log

	mu    sync.Mutex
	kept  *simplelru.LRU[article.ID, *article.Article]
	bytes int
}

func newShelf(articles *articlelog.Log) *Shelf {
	s := &Shelf{articles: articles}
	s.kept, _ = simplelru.NewLRU(math.MaxInt, func(_ article.ID, a *article.Article) { s.bytes -= sizeOf(a) }) // fails only for a size below 1
	return s
}

func sizeOf(a *article.Article) int { return 512 + a.Size() }

// VisitKept visits those of the articles that need no read, and returns the others.
func (s *Shelf) VisitKept(ids []article.ID, visit func(*article.Article)) (missing []article.ID) {
	for _, id := range ids {
		s.mu.Lock()
		a, kept := s.kept.Get(id)
		s.mu.Unlock()
		if kept {
			visit(a)
		} else {
			missing = append(missing, id)
		}
	}
	return missing
}

// Visit streams those of the articles that exist, in any order.
func (s *Shelf) Visit(ctx context.Context, ids []article.ID, visit func(*article.Article)) error {
	return s.articles.Visit(ctx, s.VisitKept(ids, visit), func(a *article.Article) {
		s.keep(a)
		visit(a)
	})
}

func (s *Shelf) keep(a *article.Article) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kept.Remove(a.ID)
	s.kept.Add(a.ID, a)
	for s.bytes += sizeOf(a); s.bytes > shelfBytes; {
		s.kept.RemoveOldest()
	}
}
