package archive

import (
	"context"
	"fmt"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/index"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/query"
	"github.com/newslett/newslett/pkg/snippet"
)

// A cursor is the date and id of the last hit on a page, so articles that
// arrive between two pages shift nothing.
const cursorFormat = "%d_%d"

// Page says which matches a search lists, and how.
type Page struct {
	Limit int
	// Cursor is empty for the first page.
	Cursor string
	// Collapse lists only the first match of each story, with its copies beneath.
	Collapse bool
	// Uncounted spares the work of a total, unless that is done anyway.
	Uncounted bool
}

// Search returns a page of matches, latest first.
func (a *Archive) Search(ctx context.Context, owner string, q *query.Query, p Page) (results api.Results, err error) {
	after, limit := index.Top, p.Limit
	if p.Cursor != "" {
		if _, err := fmt.Sscanf(p.Cursor+"\n", cursorFormat+"\n", &after.Date, &after.ID); err != nil {
			return results, problem.Invalid.Errorf("the cursor must be the value of next from an earlier page")
		}
	}
	if err := a.CatchUp(ctx); err != nil {
		return results, err
	}
	view := a.View(owner)
	var page []index.Hit
	var copies map[article.ID][]article.ID
	if p.Uncounted && !p.Collapse {
		results.Total = -1
		if page, results.Head, err = a.Index.FindLatest(ctx, q, view, limit+1, after); err != nil {
			return results, err
		}
	} else {
		hits, err := a.Index.Find(ctx, q, view)
		if err != nil {
			return results, err
		}
		if p.Collapse {
			copies = hits.Collapse(view)
		}
		page, results.Total, results.Head = hits.Latest(limit+1, after), hits.Count(), hits.Head()
		hits.Release()
	}
	if len(page) > limit {
		page = page[:limit]
		results.Next = new(fmt.Sprintf(cursorFormat, page[limit-1].Date, page[limit-1].ID))
	}

	ids := make([]article.ID, len(page))
	for i, hit := range page {
		ids[i] = hit.ID
	}
	results.Articles, err = a.Present(ctx, view, q, ids, copies)
	return results, err
}

// Article returns one article whole.
func (a *Archive) Article(ctx context.Context, owner string, id article.ID) (full api.FullArticle, err error) {
	if err := a.CatchUp(ctx); err != nil {
		return full, err
	}
	err = a.Articles.Visit(ctx, []article.ID{id}, func(found *article.Article) {
		if labels := a.View(owner).Labels(found.Source, found.ID); labels != nil {
			full = api.FullArticle{Article: snippet.Present(found, labels, query.Everything()), Text: found.Text}
		}
	})
	if err == nil && full.ID == 0 {
		err = problem.NotFound.Errorf("there is no article %d", id)
	}
	return full, err
}
