package archive

import (
	"context"
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/articlelog"
	"github.com/newslett/newslett/pkg/snippet"
)

const shelfBytes = 64 << 20

// Shelf keeps the articles that were shown last, since most searches and all
// live matches show the same recent ones. An article never changes; whether it
// is still there to be shown is for the index and the view to say.
type Shelf struct {
	articles *articlelog.Log

	mu    sync.Mutex
	kept  *simplelru.LRU[article.ID, *snippet.Reading]
	bytes int
}

func newShelf(articles *articlelog.Log) *Shelf {
	s := &Shelf{articles: articles}
	s.kept, _ = simplelru.NewLRU(math.MaxInt, func(_ article.ID, r *snippet.Reading) { s.bytes -= sizeOf(r) }) // fails only for a size below 1
	return s
}

// sizeOf allows for the words that the text is analysed into.
func sizeOf(r *snippet.Reading) int { return 1024 + len(r.Link) + 3*(len(r.Title)+len(r.Text)) }

// VisitKept visits those of the articles that need no read, and returns the others.
func (s *Shelf) VisitKept(ids []article.ID, visit func(*snippet.Reading)) (missing []article.ID) {
	for _, id := range ids {
		s.mu.Lock()
		r, kept := s.kept.Get(id)
		s.mu.Unlock()
		if kept {
			visit(r)
		} else {
			missing = append(missing, id)
		}
	}
	return missing
}

// Visit streams those of the articles that exist, in any order.
func (s *Shelf) Visit(ctx context.Context, ids []article.ID, visit func(*snippet.Reading)) error {
	return s.articles.Visit(ctx, s.VisitKept(ids, visit), func(a *article.Article) {
		r := snippet.Read(a)
		s.keep(r)
		visit(r)
	})
}

func (s *Shelf) keep(r *snippet.Reading) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kept.Remove(r.ID)
	s.kept.Add(r.ID, r)
	for s.bytes += sizeOf(r); s.bytes > shelfBytes; {
		s.kept.RemoveOldest()
	}
}
