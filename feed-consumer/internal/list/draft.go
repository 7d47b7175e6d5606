package list

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/newslett/newslett/feed-consumer/internal/source"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/follow"
	"github.com/newslett/newslett/pkg/problem"
)

// editSize is how many new feeds go into one edit, which keeps its transaction short.
const editSize = 500

// draft is the part of the store that one edit of an owner's list can touch.
// The edit changes it in memory, so thousands of feeds cost a few round trips.
type draft struct {
	owner string
	// room is how many more feeds the owner may have, of the limit.
	room, limit int
	byName      map[string][]*tie // the owner's
	byURL       map[string][]*shared
	changed     map[*tie]bool
	poll        map[*shared]bool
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
	d := &draft{owner, math.MaxInt, l.quota.MaxMemberFeeds, map[string][]*tie{}, map[string][]*shared{}, map[*tie]bool{}, map[*shared]bool{}}
	if owner != auth.Operator {
		count, err := l.follows.Count(ctx, owner)
		if err != nil {
			return nil, err
		}
		d.room = d.limit - count
	}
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
		if s.settle() {
			d.poll[s] = true
		}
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

// settle derives what a source takes from its followers, and reports whether
// that calls for reading the feed again.
func (s *shared) settle() bool {
	wasKept, wasTrusted := s.Kept, s.Trusted
	s.Polled, s.Kept, s.Trusted, s.Adaptive, s.Interval = false, false, false, false, 0
	for _, t := range s.ties {
		if t.State != follow.Active {
			continue
		}
		s.Polled, s.Kept, s.Trusted = s.Settings.URL != "", s.Kept || t.Owner != auth.Operator, s.Trusted || t.Owner == auth.Operator
		if s.Adaptive = s.Adaptive || t.Interval == 0; t.Interval > 0 && (s.Interval == 0 || t.Interval < s.Interval) {
			s.Interval = t.Interval
		}
	}
	gained := s.Polled && (s.Kept && !wasKept || s.Trusted && !wasTrusted)
	if gained {
		s.State.Forget()
		s.State.NextCheck, s.Claim = time.Time{}, ""
	}
	return gained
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
		if t.State == follow.Active && t.Name == name {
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

func (d *draft) checkFree(name string) error {
	if d.active(name) != nil {
		return problem.Conflict.Errorf("a feed named %q already exists; choose another name, or edit that feed", name)
	}
	return nil
}

func (d *draft) checkRoom() error {
	if d.room <= 0 {
		return problem.Conflict.Errorf("you have reached the limit of %d feeds (max-member-feeds)", d.limit)
	}
	return nil
}

func (d *draft) isOwnActive(t *tie) bool { return t.Owner == d.owner && t.State == follow.Active }

func (d *draft) set(t *tie, state follow.State) { t.State, d.changed[t] = state, true }
