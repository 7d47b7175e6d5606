// Package list manages each owner's list of feeds: the names they follow
// sources under, and the sources behind them.
package list

import (
	"cmp"
	"context"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/errgroup"

	"github.com/newslett/newslett/feed-consumer/internal/document"
	"github.com/newslett/newslett/feed-consumer/internal/source"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/articlelog"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/batch"
	"github.com/newslett/newslett/pkg/follow"
	"github.com/newslett/newslett/pkg/outbound"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/store"
)

// List holds everybody's lists.
type List struct {
	store     *store.Store
	shelves   *lru.Cache[string, shelf]
	follows   *follow.Store
	sources   *source.Store
	articles  *articlelog.Log
	documents *document.Store
	quota     Quota
	outbound  *outbound.Guard
	hooks     Hooks
	additions *batch.Queue[*addition]
	// turn spares this process's edits from conflicting with each other in the store.
	turn chan struct{}
}

// Quota limits what one member can have. The operator has none.
type Quota struct {
	MaxMemberFeeds    int `default:"5000" help:"Most feeds in a member's list."`
	MaxMemberImported int `default:"1000000" help:"Most articles that a member can have imported."`
}

// Hooks start the work that follows from an edit.
type Hooks struct {
	Poll  func(...source.ID)
	Erase func()
}

// New returns the lists in a store.
func New(db *store.Store, sources *source.Store, guard *outbound.Guard, quota Quota, hooks Hooks) *List {
	shelves, _ := lru.New[string, shelf](shelvesKept) // fails only for a size below 1
	l := &List{
		store: db, shelves: shelves, follows: follow.New(db), sources: sources, articles: articlelog.New(db), documents: document.New(db),
		outbound: guard, quota: quota, hooks: hooks, turn: make(chan struct{}, 1),
	}
	l.additions = batch.NewQueue(l.addAll, func(*addition) float64 { return 1.0 / editSize })
	l.additions.Lingers = true
	return l
}

// Feeds returns an owner's feeds, by name.
func (l *List) Feeds(ctx context.Context, owner string) ([]api.FeedHealth, error) {
	follows, err := l.follows.List(ctx, owner)
	if err != nil {
		return nil, err
	}
	return l.health(ctx, follows)
}

func (l *List) health(ctx context.Context, follows []*follow.Follow) ([]api.FeedHealth, error) {
	var counts map[source.ID]int
	var counting errgroup.Group
	counting.Go(func() (err error) {
		counts, err = l.articles.Remaining(ctx, sourceIDs(follows)...)
		return err
	})
	sources, err := l.sourcesOf(ctx, follows)
	if err := cmp.Or(err, counting.Wait()); err != nil {
		return nil, err
	}
	feeds := make([]api.FeedHealth, 0, len(follows))
	for _, f := range follows {
		s := sources[f.Source]
		if s == nil { // purged between the two reads
			continue
		}
		health := listed(f, s).FeedHealth
		health.Articles = counts[s.ID]
		feeds = append(feeds, health)
	}
	return feeds, nil
}

// Sources returns the sources of an owner's feeds, or with no names those of
// all their feeds that are not retired. Imports are left out.
func (l *List) Sources(ctx context.Context, owner string, names []string) ([]source.ID, error) {
	if len(names) > 0 {
		return l.sourcesNamed(ctx, owner, names)
	}
	feeds, err := l.Polled(ctx, owner)
	var ids []source.ID
	for _, f := range feeds {
		if !f.Retired {
			ids = append(ids, f.Source)
		}
	}
	return ids, err
}

func (l *List) sourcesNamed(ctx context.Context, owner string, names []string) (ids []source.ID, err error) {
	follows, err := l.follows.Named(ctx, owner, names...)
	if err != nil {
		return nil, err
	}
	active := map[string]source.ID{}
	for _, f := range follows {
		if f.State == follow.Active {
			active[f.Name] = f.Source
		}
	}
	for _, name := range names {
		id, found := active[name]
		if !found {
			return nil, errNoFeed(name)
		}
		ids = append(ids, id)
	}
	return slices.Compact(slices.Sorted(slices.Values(ids))), nil
}

func (l *List) sourcesOf(ctx context.Context, follows []*follow.Follow) (map[source.ID]*source.Source, error) {
	found, err := l.sources.ByID(ctx, sourceIDs(follows))
	sources := make(map[source.ID]*source.Source, len(found))
	for _, s := range found {
		sources[s.ID] = s
	}
	return sources, err
}

// Listed is a feed, with what only this service needs to know of it.
type Listed struct {
	api.FeedHealth
	Source source.ID
	// Given is the URL before any move.
	Given string
}

func listed(f *follow.Follow, s *source.Source) *Listed {
	return &Listed{Source: s.ID, Given: s.Settings.URL, FeedHealth: api.FeedHealth{
		Feed: api.Feed{
			Name: f.Name, URL: s.URL(), ContentLocation: s.Settings.ContentLocation, ContentDomSelector: s.Settings.Selector,
			ExternalLink: s.Settings.ExternalLink, Category: f.Category, Language: s.Settings.Language, Interval: spellInterval(f.Interval),
		},
		LastChecked: s.State.LastChecked, LastChanged: s.State.LastChanged, NextCheck: s.State.NextCheck,
		LastError: cmp.Or(s.State.LastError, s.State.TextError), Offline: s.State.Offline, Retired: s.State.Retired,
		SummariesOnly: s.State.SummariesOnly, PossibleGap: s.State.PossibleGap, PushedUntil: s.Push.Until,
	}}
}

// Polled returns an owner's feeds that have a URL, by name.
func (l *List) Polled(ctx context.Context, owner string) (feeds []*Listed, err error) {
	follows, err := l.follows.List(ctx, owner)
	if err != nil {
		return nil, err
	}
	sources, err := l.sourcesOf(ctx, follows)
	for _, f := range follows {
		if s := sources[f.Source]; s != nil && s.Polled {
			feeds = append(feeds, listed(f, s))
		}
	}
	return feeds, err
}

// Reload brings a feed's last check and error up to date.
func (l *List) Reload(ctx context.Context, f *Listed) error {
	found, err := l.sources.ByID(ctx, []source.ID{f.Source})
	for _, s := range found {
		f.LastChecked, f.LastError = s.State.LastChecked, s.State.LastError
	}
	return err
}

// At returns an owner's feed that is or was at a URL, or nil.
func (l *List) At(ctx context.Context, owner, url string) (*Listed, error) {
	d, err := l.loadDraft(ctx, owner, nil, []string{url})
	if err != nil || d.activeAt(url) == nil {
		return nil, err
	}
	t := d.activeAt(url)
	return listed(t.Follow, t.to.Source), nil
}

// CheckImport says whether an owner may import more articles.
func (l *List) CheckImport(ctx context.Context, owner string) error {
	if owner == auth.Operator {
		return nil
	}
	follows, err := l.follows.All(ctx, owner)
	if err != nil {
		return err
	}
	sources, sourcesErr := l.sources.ByID(ctx, sourceIDs(follows))
	counts, countsErr := l.articles.Remaining(ctx, sourceIDs(follows)...)
	imported := 0
	for _, s := range sources {
		if s.Settings.URL == "" {
			imported += counts[s.ID]
		}
	}
	if imported >= l.quota.MaxMemberImported {
		return problem.Conflict.Errorf("you have reached the limit of %d imported articles (max-member-imported); purge an import to make room", l.quota.MaxMemberImported)
	}
	return cmp.Or(sourcesErr, countsErr)
}

func sourceIDs(follows []*follow.Follow) []source.ID {
	ids := make([]source.ID, len(follows))
	for i, f := range follows {
		ids[i] = f.Source
	}
	return ids
}

func errNoFeed(name string) error { return problem.NotFound.Errorf("there is no feed named %q", name) }
