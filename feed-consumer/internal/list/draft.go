package list

import (
	"context"
	"maps"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/feed-consumer/internal/source"
	"github.com/newslett/newslett/pkg/follow"
)

// editSize is how many new feeds go into one edit, which keeps its transaction short.
const editSize = 500

// draft is the part of the store that one edit of an owner's list can touch.
// The edit changes it in memory, so thousands of feeds cost a few round trips.
type draft struct {
	owner   string
	byName  map[string][]*tie // the owner's
	byURL   map[string][]*shared
	changed map[*tie]bool
	poll    map[*shared]bool
}

// shared is a source with everybody's follows of it.
type shared struct {
	*source.Source
	ties   []*tie
	purged bool
}

// tie is a follow with its source, which may not have an id yet.
type tie struct {
	*follow.Follow
	to *shared
}

// edit loads what the names and URLs lead to, applies change, and stores the result.
func (l *List) edit(ctx context.Context, owner string, names, urls []string, change func(*draft) error) error {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	var d *draft
	err := l.follows.Edit(ctx, func(ctx context.Context) (changed []*follow.Follow, err error) {
		if d, err = l.loadDraft(ctx, owner, names, urls); err != nil {
			return nil, err
		}
		if err := change(d); err != nil {
			return nil, err
		}
		return l.saveDraft(ctx, d)
	})
	if err != nil {
		return err
	}
	var ids []source.ID
	for s := range d.poll {
		ids = append(ids, s.ID)
	}
	l.hooks.Poll(ids...)
	return nil
}

func (l *List) loadDraft(ctx context.Context, owner string, names, urls []string) (*draft, error) {
	named, err := l.follows.Named(ctx, owner, names...)
	if err != nil {
		return nil, err
	}
	byID, err := l.sources.ByID(ctx, sourceIDs(named))
	if err != nil {
		return nil, err
	}
	byURL, err := l.sources.At(ctx, slices.DeleteFunc(slices.Clone(urls), func(url string) bool { return url == "" }))
	if err != nil {
		return nil, err
	}
	d := &draft{owner, map[string][]*tie{}, map[string][]*shared{}, map[*tie]bool{}, map[*shared]bool{}}
	sources := map[source.ID]*shared{}
	for _, s := range append(byID, byURL...) {
		if sources[s.ID] == nil {
			sources[s.ID] = &shared{Source: s}
			d.index(sources[s.ID])
		}
	}
	follows, err := l.follows.Of(ctx, slices.Collect(maps.Keys(sources)))
	for _, f := range follows {
		d.attach(&tie{f, sources[f.Source]})
	}
	return d, err
}

func (l *List) saveDraft(ctx context.Context, d *draft) (follows []*follow.Follow, err error) {
	touched := map[*shared]bool{}
	for t := range d.changed {
		touched[t.to] = true
	}
	var fresh, kept []*source.Source
	for s := range touched {
		s.settle()
		if s.purged {
			if err := l.articles.Entomb(ctx, s.ID); err != nil {
				return nil, err
			}
			if err := l.sources.Delete(ctx, s.ID); err != nil {
				return nil, err
			}
			continue
		}
		if kept = append(kept, s.Source); s.ID == 0 {
			fresh = append(fresh, s.Source)
		}
	}
	if err := l.sources.Number(ctx, fresh); err != nil {
		return nil, err
	}
	for t := range d.changed {
		t.Source = t.to.ID
		follows = append(follows, t.Follow)
	}
	return follows, l.sources.Put(ctx, kept)
}

// settle derives what a source takes from its followers.
func (s *shared) settle() {
	s.Polled, s.Interval = false, 0
	for _, t := range s.ties {
		if t.State != follow.Active {
			continue
		}
		s.Polled = s.Settings.URL != ""
		if t.Interval > 0 && (s.Interval == 0 || t.Interval < s.Interval) {
			s.Interval = t.Interval
		}
	}
}

func (d *draft) index(s *shared) {
	for _, url := range slices.Compact([]string{s.Settings.URL, s.URL()}) {
		if url != "" {
			d.byURL[url] = append(d.byURL[url], s)
		}
	}
}

func (d *draft) attach(t *tie) {
	t.to.ties = append(t.to.ties, t)
	if t.Owner == d.owner {
		d.byName[t.Name] = append(d.byName[t.Name], t)
	}
}

// active returns the owner's feed of that name, or nil.
func (d *draft) active(name string) *tie {
	for _, t := range d.byName[name] {
		if t.State == follow.Active {
			return t
		}
	}
	return nil
}

// activeAt returns a feed of the owner's that is at the URL, or nil.
func (d *draft) activeAt(url string) *tie {
	for _, s := range d.byURL[url] {
		if i := slices.IndexFunc(s.ties, d.isOwnActive); i >= 0 {
			return s.ties[i]
		}
	}
	return nil
}

func (d *draft) isOwnActive(t *tie) bool { return t.Owner == d.owner && t.State == follow.Active }

func (d *draft) set(t *tie, state follow.State) { t.State, d.changed[t] = state, true }

// grant makes the wish true, in place of the feed that has its name, if any.
func (d *draft) grant(w wish) *tie {
	previous := d.active(w.name)
	if previous != nil {
		d.set(previous, follow.Removed)
	}
	s := d.sourceFor(w.settings, previous)
	for _, t := range s.ties { // the new follow takes over from the owner's removed ones
		if t.Owner == d.owner && t.State == follow.Removed {
			d.set(t, follow.Dropped)
		}
	}
	t := &tie{&follow.Follow{ID: bson.NewObjectID(), Owner: d.owner, Name: w.name, Category: w.category, Interval: w.interval}, s}
	if previous != nil && previous.to == s {
		t.ID = previous.ID
		delete(d.changed, previous)
	}
	d.set(t, follow.Active)
	d.attach(t)

	if s.Settings.URL != "" && (previous == nil || previous.to != s || s.State.Retired || s.State.NextCheck.IsZero() || w.interval != previous.Interval) {
		s.State.Retired, s.State.NextCheck, d.poll[s] = false, time.Time{}, true
	}
	return t
}

// sourceFor finds or makes the source that has the settings. One that only the
// owner knew is changed in place, so that its articles are not fetched again.
func (d *draft) sourceFor(settings source.Settings, previous *tie) *shared {
	candidates := d.byURL[settings.URL]
	if previous != nil {
		candidates = append([]*shared{previous.to}, candidates...)
	}
	for _, s := range candidates {
		moved := s.Settings
		if moved.URL = s.URL(); s.Settings == settings || moved == settings {
			return s
		}
	}
	for _, s := range candidates {
		if slices.ContainsFunc(s.ties, func(t *tie) bool { return t.Owner != d.owner || t.State == follow.Active }) {
			continue
		}
		// Dropping the claim voids a poll that is under way with the old settings.
		s.Settings, s.State, s.Push, s.Claim = settings, source.State{}, source.Push{}, ""
		return s
	}
	s := &shared{Source: &source.Source{Settings: settings}}
	d.index(s)
	return s
}
