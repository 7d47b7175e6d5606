package archive

import (
	"context"
	"slices"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/index"
	"github.com/newslett/newslett/pkg/query"
	"github.com/newslett/newslett/pkg/snippet"
)

// MaxCopies is how many copies of a story are listed.
const MaxCopies = 100

// Present shows articles as matches for a query, each with its copies, in the
// order given. It leaves out those that are not in view, or were purged.
func (a *Archive) Present(ctx context.Context, view *index.View, q *query.Query, ids []article.ID, copies map[article.ID][]article.ID) ([]api.Article, error) {
	presented := make(map[article.ID]api.Article, len(ids))
	err := a.Shelf.Visit(ctx, ids, func(found *article.Article) {
		if labels := view.Labels(found.Source, found.ID); labels != nil {
			presented[found.ID] = snippet.Present(found, labels, q)
		}
	})
	if err != nil {
		return nil, err
	}
	listed := func(id article.ID) []article.ID { return copies[id][:min(len(copies[id]), MaxCopies)] }
	var copyIDs []article.ID
	for _, id := range ids {
		copyIDs = append(copyIDs, listed(id)...)
	}
	headings, err := a.Articles.Headings(ctx, copyIDs)
	if err != nil {
		return nil, err
	}
	articles := make([]api.Article, len(ids))
	for i, id := range ids {
		articles[i] = presented[id]
		for _, id := range listed(id) {
			if c := headings[id]; c != nil && view.Labels(c.Source, id) != nil {
				articles[i].Copies = append(articles[i].Copies, api.Copy{ID: id, Title: c.Title, Link: c.Link, Feed: view.Labels(c.Source, id).Name, Published: c.Published.UTC()})
			}
		}
	}
	return slices.DeleteFunc(articles, func(a api.Article) bool { return a.ID == 0 }), nil
}
