package list

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/newslett/newslett/feed-consumer/internal/source"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/follow"
)

// conditions are what a list can be narrowed to.
var conditions = map[string]func(source.Glance) bool{
	api.ShowAll:       func(source.Glance) bool { return true },
	api.ShowFailing:   func(g source.Glance) bool { return g.Failing },
	api.ShowSummaries: func(g source.Glance) bool { return g.SummariesOnly },
	api.ShowQuiet: func(g source.Glance) bool {
		return !g.LastChanged.IsZero() && time.Since(g.LastChanged) > 30*24*time.Hour
	},
	api.ShowWaiting: func(g source.Glance) bool { return g.Waiting },
}

// Browse returns one page of the part of an owner's list that a query chooses.
func (l *List) Browse(ctx context.Context, owner string, q api.FeedQuery) (api.FeedPage, error) {
	all, err := l.shelfOf(ctx, owner)
	if err != nil {
		return api.FeedPage{}, err
	}
	page := api.FeedPage{Listed: len(all.follows), Categories: all.categories, Counts: map[string]int{}}
	follows := slices.DeleteFunc(slices.Clone(all.follows), func(f *follow.Follow) bool {
		return q.Name != "" && f.Name != q.Name || q.Category != "" && !strings.HasPrefix(f.Category+"/", q.Category+"/")
	})
	glances, err := l.sources.Glances(ctx, sourceIDs(follows))
	if err != nil {
		return page, err
	}

	var chosen []*follow.Follow
	text := strings.ToLower(q.Text)
	for _, f := range follows {
		g := glances[f.Source]
		if text != "" && !strings.Contains(strings.ToLower(f.Name+"\n"+g.URL+"\n"+f.Category), text) {
			continue
		}
		for name, holds := range conditions {
			if holds(g) {
				if page.Counts[name]++; name == q.Show {
					chosen = append(chosen, f)
				}
			}
		}
	}
	switch q.Sort {
	case "changed":
		slices.SortStableFunc(chosen, func(a, b *follow.Follow) int {
			return glances[b.Source].LastChanged.Compare(glances[a.Source].LastChanged)
		})
	case "articles":
		counts, err := l.articles.Remaining(ctx, sourceIDs(chosen)...)
		if err != nil {
			return page, err
		}
		slices.SortStableFunc(chosen, func(a, b *follow.Follow) int { return counts[b.Source] - counts[a.Source] })
	}
	chosen = chosen[min(q.Offset, len(chosen)):]
	page.Feeds, err = l.health(ctx, chosen[:min(q.Limit, len(chosen))])
	return page, err
}

// shelf is an owner's follows as of a version, by name in any case. Whoever
// types into a filter asks for it with each key, so the latest few are kept.
type shelf struct {
	version    int64
	follows    []*follow.Follow
	categories []string
}

const shelvesKept = 32

func (l *List) shelfOf(ctx context.Context, owner string) (s shelf, err error) {
	counters, err := l.store.Counters(ctx)
	if kept, found := l.shelves.Get(owner); err != nil || found && kept.version == counters[follow.Version] {
		return kept, err
	}
	if s.follows, err = l.follows.List(ctx, owner); err != nil {
		return s, err
	}
	slices.SortStableFunc(s.follows, func(a, b *follow.Follow) int { return cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	categories := map[string]bool{}
	for _, f := range s.follows {
		categories[f.Category] = true
	}
	delete(categories, "")
	s.version, s.categories = counters[follow.Version], append([]string{}, slices.Sorted(maps.Keys(categories))...)
	l.shelves.Add(owner, s)
	return s, nil
}
