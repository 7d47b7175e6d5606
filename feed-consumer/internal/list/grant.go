package list

import (
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/feed-consumer/internal/source"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/follow"
)

// grant makes the wish true, in place of the feed that has its name, if any.
func (d *draft) grant(w wish) *tie {
	previous := d.active(w.oldName)
	if previous != nil {
		previous.Name = w.name
		d.set(previous, follow.Removed)
	} else {
		d.room--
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
		// Where a feed has moved is the word of its server, which may be anybody's.
		moved, own := s.Settings, slices.ContainsFunc(s.ties, func(t *tie) bool { return t.Owner == d.owner })
		if moved.URL = s.URL(); s.Settings == settings && (own || !s.Exclusive) || own && moved == settings {
			return s
		}
	}
	for _, s := range candidates {
		if slices.ContainsFunc(s.ties, func(t *tie) bool { return t.Owner != d.owner || t.State == follow.Active }) {
			continue
		}
		// Dropping the claim voids a poll that is under way with the old settings.
		s.Exclusive = s.Exclusive || d.owner != auth.Operator && s.Settings != settings
		state := s.Handover()
		state.Primed = s.State.Primed && s.Settings.URL == settings.URL // the same document, whose entries are known
		s.Settings, s.State, s.Push, s.Claim = settings, state, source.Push{}, ""
		return s
	}
	s := &shared{Source: &source.Source{Settings: settings}}
	if previous != nil {
		s.State = previous.to.Handover()
	}
	d.index(s)
	return s
}
