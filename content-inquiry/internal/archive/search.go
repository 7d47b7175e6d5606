package archive

import (
	"context"
	"fmt"

	"github.com/newslett/newslett/content-inquiry/internal/snippet"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/index"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/query"
)

// A cursor is the date and id of the last hit on a page, so articles that
// arrive between two pages shift nothing.
const cursorFormat = "%d_%d"

// Search returns the page of matches that follows a cursor, or else the first.
func (a *Archive) Search(ctx context.Context, owner string, q *query.Query, limit int, cursor string) (api.Results, error) {
	results, after := api.Results{Articles: []api.Article{}}, index.Top
	if cursor != "" {
		if _, err := fmt.Sscanf(cursor+"\n", cursorFormat+"\n", &after.Date, &after.ID); err != nil {
			return results, problem.Invalid.Errorf("the cursor must be the value of next from an earlier page")
		}
	}
	if err := a.CatchUp(ctx); err != nil {
		return results, err
	}
	view := a.View(owner)
	hits, err := a.Index.Find(ctx, q, view)
	if err != nil {
		return results, err
	}
	page := hits.Latest(limit+1, after)
	results.Total = hits.Count()
	hits.Release()
	if len(page) > limit {
		page = page[:limit]
		results.Next = new(fmt.Sprintf(cursorFormat, page[limit-1].Date, page[limit-1].ID))
	}

	ids := make([]article.ID, len(page))
	for i, hit := range page {
		ids[i] = hit.ID
	}
	presented := make(map[article.ID]api.Article, len(ids))
	err = a.Articles.Visit(ctx, ids, func(found *article.Article) {
		presented[found.ID] = Present(found, view.Labels(found.Source, found.ID), q)
	})
	for _, id := range ids {
		if found, ok := presented[id]; ok { // unless it was purged just now
			results.Articles = append(results.Articles, found)
		}
	}
	return results, err
}

// Article returns one article whole.
func (a *Archive) Article(ctx context.Context, owner string, id article.ID) (full api.FullArticle, err error) {
	if err := a.CatchUp(ctx); err != nil {
		return full, err
	}
	err = a.Articles.Visit(ctx, []article.ID{id}, func(found *article.Article) {
		if labels := a.View(owner).Labels(found.Source, found.ID); labels != nil {
			full = api.FullArticle{Article: Present(found, labels, query.Everything()), Text: found.Text}
		}
	})
	if err == nil && full.ID == 0 {
		err = problem.NotFound.Errorf("there is no article %d", id)
	}
	return full, err
}

// Present shows an article as a match for a query.
func Present(a *article.Article, labels *index.Labels, q *query.Query) api.Article {
	shown := api.Article{
		ID: a.ID, Title: a.Title, Link: a.Link, Feed: labels.Name, Published: a.Published.UTC(),
		Authors: a.Authors, Categories: a.Categories,
	}
	shown.Snippet, shown.SnippetMarks, shown.TitleMarks = snippet.Of(a, labels, q)
	return shown
}
