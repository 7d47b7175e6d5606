// Package list manages each owner's list of feeds: the names they follow
// sources under, and the sources behind them.
package list

import (
	"cmp"
	"context"
	"strings"

	"github.com/newslett/newslett/feed-consumer/internal/source"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/articlelog"
	"github.com/newslett/newslett/pkg/batch"
	"github.com/newslett/newslett/pkg/follow"
	"github.com/newslett/newslett/pkg/outbound"
	"github.com/newslett/newslett/pkg/problem"
)

// List holds everybody's lists.
type List struct {
	follows   *follow.Store
	sources   *source.Store
	articles  *articlelog.Log
	outbound  *outbound.Guard
	hooks     Hooks
	additions *batch.Queue[*addition]
	// turn spares this process's edits from conflicting with each other in the store.
	turn chan struct{}
}

// Hooks start the work that follows from an edit.
type Hooks struct {
	Poll  func(...source.ID)
	Erase func()
}

// New returns the lists in a store.
func New(follows *follow.Store, sources *source.Store, articles *articlelog.Log, guard *outbound.Guard, hooks Hooks) *List {
	l := &List{follows: follows, sources: sources, articles: articles, outbound: guard, hooks: hooks, turn: make(chan struct{}, 1)}
	l.additions = batch.NewQueue(l.addAll, func(*addition) float64 { return 1.0 / editSize })
	return l
}

// Feeds returns an owner's feeds, by name.
func (l *List) Feeds(ctx context.Context, owner string) ([]api.FeedHealth, error) {
	follows, sources, err := l.load(ctx, owner)
	if err != nil {
		return nil, err
	}
	counts, err := l.articles.Counts(ctx, sourceIDs(follows)...)
	if err != nil {
		return nil, err
	}
	feeds := make([]api.FeedHealth, 0, len(follows))
	for _, f := range follows {
		s := sources[f.Source]
		if s == nil { // purged between the two reads
			continue
		}
		health := api.FeedHealth{
			Feed: describe(f, s), Articles: counts[s.ID],
			LastChecked: s.State.LastChecked, LastChanged: s.State.LastChanged, NextCheck: s.State.NextCheck,
			LastError: cmp.Or(s.State.LastError, s.State.TextError), Offline: s.State.Offline, Retired: s.State.Retired,
			SummariesOnly: s.State.SummariesOnly, PossibleGap: s.State.PossibleGap, PushedUntil: s.Push.Until,
		}
		feeds = append(feeds, health)
	}
	return feeds, nil
}

// Sources returns the source of an owner's feed, or with no name the sources of
// all their feeds that are not retired. Imports are left out.
func (l *List) Sources(ctx context.Context, owner, name string) ([]source.ID, error) {
	if name = strings.TrimSpace(name); name != "" {
		follows, err := l.follows.Named(ctx, owner, name)
		for _, f := range follows {
			if f.State == follow.Active {
				return []source.ID{f.Source}, nil
			}
		}
		return nil, cmp.Or(err, errNoFeed(name))
	}
	_, sources, err := l.load(ctx, owner)
	var ids []source.ID
	for id, s := range sources {
		if s.Polled && !s.State.Retired {
			ids = append(ids, id)
		}
	}
	return ids, err
}

func (l *List) load(ctx context.Context, owner string) ([]*follow.Follow, map[source.ID]*source.Source, error) {
	follows, err := l.follows.List(ctx, owner)
	if err != nil {
		return nil, nil, err
	}
	found, err := l.sources.ByID(ctx, sourceIDs(follows))
	sources := make(map[source.ID]*source.Source, len(found))
	for _, s := range found {
		sources[s.ID] = s
	}
	return follows, sources, err
}

func describe(f *follow.Follow, s *source.Source) api.Feed {
	return api.Feed{
		Name: f.Name, URL: s.URL(), ContentLocation: s.Settings.ContentLocation, ContentDomSelector: s.Settings.Selector,
		ExternalLink: s.Settings.ExternalLink, Category: f.Category, Language: s.Settings.Language, Interval: spellInterval(f.Interval),
	}
}

func sourceIDs(follows []*follow.Follow) []source.ID {
	ids := make([]source.ID, len(follows))
	for i, f := range follows {
		ids[i] = f.Source
	}
	return ids
}

func errNoFeed(name string) error { return problem.NotFound.Errorf("there is no feed named %q", name) }
