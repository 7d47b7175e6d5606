package archive

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/index"
	"github.com/newslett/newslett/pkg/query"
	"github.com/newslett/newslett/pkg/text"
)

// Explain says how a query was read, and what it and each of its words find.
func (a *Archive) Explain(ctx context.Context, owner string, q *query.Query) (api.Explanation, error) {
	e := api.Explanation{Query: q.String(), Terms: []api.TermCount{}}
	if q.MixesAndOr {
		e.Warning = "AND and OR are mixed without brackets. AND binds tighter, so this reads as " + e.Query
	}
	if err := a.CatchUp(ctx); err != nil {
		return e, err
	}
	view := a.View(owner)
	hits, err := a.Index.Find(ctx, q, view)
	if err != nil {
		return e, err
	}
	defer hits.Release()
	e.Total = hits.Count()
	e.ByDay, e.ByFeed = tally(hits, view)

	for _, term := range q.Terms {
		alone, err := a.Index.Find(ctx, &query.Query{Root: &query.Node{Op: query.Word}, Terms: []query.Term{term}}, view)
		if err != nil {
			return e, err
		}
		stem := term.Text
		if term.Mode == query.Stemmed {
			_, stem, _ = strings.Cut(term.Stem(text.English), ":")
		}
		e.Terms = append(e.Terms, api.TermCount{Term: term.String(), Stem: stem, Count: alone.Count()})
		alone.Release()
	}
	return e, nil
}

func tally(hits *index.Hits, view *index.View) ([]api.DayCount, []api.FeedCount) {
	const day = 24 * 60 * 60
	midnights, sources := map[int64]*int{}, []int{}
	var midnight int64
	var today *int // neighbouring ids mostly share a day
	for hit := range hits.All {
		if today == nil || hit.Date < midnight || hit.Date >= midnight+day {
			midnight = hit.Date - (hit.Date%day+day)%day
			if midnights[midnight] == nil {
				midnights[midnight] = new(int)
			}
			today = midnights[midnight]
		}
		if int(hit.Source) >= len(sources) {
			sources = append(sources, make([]int, int(hit.Source)+1-len(sources))...)
		}
		*today++
		sources[hit.Source]++
	}
	byDay := []api.DayCount{}
	for _, midnight := range slices.Sorted(maps.Keys(midnights)) {
		byDay = append(byDay, api.DayCount{Day: time.Unix(midnight, 0).UTC().Format(time.DateOnly), Count: *midnights[midnight]})
	}
	feeds := map[string]int{}
	for source, count := range sources {
		if count > 0 {
			feeds[view.Labels(article.SourceID(source), 0).Name] += count
		}
	}
	byFeed := []api.FeedCount{}
	for name, count := range feeds {
		byFeed = append(byFeed, api.FeedCount{Feed: name, Count: count})
	}
	slices.SortFunc(byFeed, func(a, b api.FeedCount) int { return cmp.Or(b.Count-a.Count, strings.Compare(a.Feed, b.Feed)) })
	return byDay, byFeed
}
