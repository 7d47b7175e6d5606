package dispatch

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/newslett/newslett/notifier/internal/send"
	"github.com/newslett/newslett/pkg/alert"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/follow"
	"github.com/newslett/newslett/pkg/index"
	"github.com/newslett/newslett/pkg/outbox"
	"github.com/newslett/newslett/pkg/query"
	"github.com/newslett/newslett/pkg/snippet"
)

// prepare gives the deliveries their text, of the articles that their owners may still see.
func (s *shift) prepare(ctx context.Context, deliveries []*outbox.Delivery, now time.Time) ([]*attempt, error) {
	if len(deliveries) == 0 {
		return nil, nil
	}
	var ids []alert.ID
	sources := map[article.SourceID]bool{}
	for _, d := range deliveries {
		ids = append(ids, d.Alerts...)
		for _, section := range d.Sections {
			for _, claim := range section.Claims {
				sources[claim.Source] = true
			}
		}
	}
	p := &preparer{now: now, base: s.sender.BaseURL, views: map[string]*index.View{}, gaps: map[article.ID][]gap{}}
	var err error
	if p.audience, err = s.audienceOf(ctx, ids); err != nil {
		return nil, err
	}
	if p.follows, err = s.follows.Of(ctx, slices.Collect(maps.Keys(sources))); err != nil {
		return nil, err
	}
	attempts := make([]*attempt, len(deliveries))
	for i, d := range deliveries {
		attempts[i] = &attempt{d, p.draft(d)}
	}
	err = s.articles.Visit(ctx, slices.Collect(maps.Keys(p.gaps)), func(a *article.Article) {
		for _, g := range p.gaps[a.ID] {
			*g.into = snippet.Present(a, g.labels, g.query)
		}
	})
	for _, a := range attempts {
		if a.message != nil && !dropVanished(a.message) {
			fail(a.Delivery, "its articles are no longer there", now)
			a.message = nil
		}
	}
	return attempts, err
}

type preparer struct {
	*audience
	now     time.Time
	base    string
	follows []*follow.Follow
	views   map[string]*index.View
	gaps    map[article.ID][]gap
}

// gap is a place in a message that waits for an article.
type gap struct {
	into   *api.Article
	labels *index.Labels
	query  *query.Query
}

// draft returns the delivery's message, with gaps for its articles. If it is
// not to be sent now, it returns nil, having failed or postponed the delivery.
func (p *preparer) draft(d *outbox.Delivery) *send.Message {
	m := &send.Message{ID: d.ID.Hex(), Kind: d.Kind, Owner: d.Owner, MailSecret: p.addresses[d.Route].Secret}
	var serves []*listener
	var refusal string
	var awake []time.Time
	for _, id := range d.Alerts {
		var to *alert.Destination
		if to, refusal = p.destination(p.alerts[id], d.Route, d.Kind); to != nil {
			m.To, serves, awake = to, append(serves, p.alerts[id]), append(awake, p.alerts[id].awake(p.now))
			if !slices.Contains(m.Secrets, to.Secret) {
				m.Secrets = append(m.Secrets, to.Secret)
			}
		}
	}
	if m.To == nil {
		fail(d, refusal, p.now)
		return nil
	}
	if d.Kind == outbox.Test || d.Kind == outbox.Consent {
		m.Sections = []*send.Section{{Alert: serves[0].Named(), Articles: []api.Article{{
			Title: "This is a test", Link: p.base + "/alerts/" + serves[0].ID.Hex(), Feed: "Newslett", Published: d.Created.UTC(),
			Snippet: "Articles that match the alert will arrive here.",
		}}}}
		return m
	}
	if until := slices.MinFunc(awake, time.Time.Compare); until.After(p.now) {
		d.Due, d.Throttled = until, false
		return nil
	}
	p.fill(m, d)
	return m
}

func (p *preparer) fill(m *send.Message, d *outbox.Delivery) {
	if p.views[d.Owner] == nil {
		p.views[d.Owner] = index.ViewOf(d.Owner, p.follows)
	}
	var sizes []int
	var places [][]gap
	for _, stored := range d.Sections {
		a := &alert.Alert{ID: stored.Alert, Name: "A deleted alert"} // another may have wanted its stories too
		if current := p.alerts[stored.Alert]; current != nil {
			a = current.Alert
		}
		q := a.Highlighted()
		section, gaps := &send.Section{Alert: a.Named()}, []gap{}
		for _, claim := range stored.Claims {
			if claim.Failure != nil {
				section.Failures = append(section.Failures, *claim.Failure)
			} else if labels := p.views[d.Owner].Labels(claim.Source, claim.Article); labels != nil {
				section.IDs, gaps = append(section.IDs, claim.Article), append(gaps, gap{labels: labels, query: q})
			}
		}
		m.Sections, sizes, places = append(m.Sections, section), append(sizes, len(gaps)), append(places, gaps)
	}
	for i, share := range send.Share(send.Room(d.Type), sizes) {
		section := m.Sections[i]
		section.Articles = make([]api.Article, share)
		for j, g := range places[i][:share] {
			g.into = &section.Articles[j]
			p.gaps[section.IDs[j]] = append(p.gaps[section.IDs[j]], g)
		}
	}
}

// dropVanished takes out the articles that were erased, and reports whether anything is left to tell.
func dropVanished(m *send.Message) bool {
	if m.Kind == outbox.Test || m.Kind == outbox.Consent {
		return true
	}
	m.Sections = slices.DeleteFunc(m.Sections, func(s *send.Section) bool {
		for i := len(s.Articles) - 1; i >= 0; i-- {
			if s.Articles[i].ID == 0 {
				s.Articles, s.IDs = slices.Delete(s.Articles, i, i+1), slices.Delete(s.IDs, i, i+1)
			}
		}
		return len(s.IDs)+len(s.Failures) == 0
	})
	return len(m.Sections) > 0
}
