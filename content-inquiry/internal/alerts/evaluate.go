package alerts

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/content-inquiry/internal/archive"
	"github.com/newslett/newslett/content-inquiry/internal/inbox"
	"github.com/newslett/newslett/pkg/alert"
	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/articlelog"
	"github.com/newslett/newslett/pkg/outbox"
	"github.com/newslett/newslett/pkg/store"
)

// commitWrites keeps a transaction small. Only a larger burst can be split between two messages.
const commitWrites = 2000

// evaluator puts each article to all alerts at once, under one cursor, so an
// alert that matches nothing costs nothing. Its writes can all be repeated, so
// it stays correct if it wakes after its lease has passed on.
type evaluator struct {
	*Alerts
	standing *archive.Standing[*alert.Alert]
	active   map[alert.ID]func() // each one's removal from standing
	version  int64
	cursor   article.ID

	matches inbox.Batch
	items   outbox.Batch
}

func (as *Alerts) evaluate(ctx context.Context) {
	e := &evaluator{Alerts: as, standing: archive.NewStanding[*alert.Alert](as.archive), active: map[alert.ID]func(){}}
	as.store.Follow(ctx, store.Follower{Collections: []string{articlelog.Events, alert.Collection}, CatchUp: e.catchUp})
}

func (e *evaluator) catchUp(ctx context.Context, changed []bson.RawValue) error {
	if changed == nil {
		stored, err := e.inbox.Cursor(ctx)
		if err != nil {
			return err
		}
		e.cursor = max(e.cursor, stored)
	}
	counters, err := e.archive.Level(ctx)
	if err != nil {
		return err
	}
	head := article.ID(counters[articlelog.Head])
	if err := e.learn(ctx, counters[alert.Version], head); err != nil {
		return err
	}
	if len(e.active) == 0 {
		e.cursor = head
		return nil
	}
	e.matches, e.items = inbox.Batch{}, outbox.Batch{}
	if err := e.matchThrough(ctx, head); err != nil || e.cursor >= head {
		return err
	}
	return e.commit(ctx, head)
}

// learn takes in the alerts that have changed.
func (e *evaluator) learn(ctx context.Context, version int64, head article.ID) error {
	if e.version >= version {
		return nil
	}
	var deleted []alert.ID
	idle, oldest := len(e.active) == 0, head
	err := e.Saved.ChangedSince(ctx, e.version, func(a *alert.Alert) error {
		if remove := e.active[a.ID]; remove != nil {
			remove()
			delete(e.active, a.ID)
		}
		if !a.Deleted.IsZero() {
			deleted = append(deleted, a.ID)
		} else if q, err := a.Parse(); err == nil && !a.Paused {
			lean := &alert.Alert{ID: a.ID, Owner: a.Owner, After: a.After, Backfill: a.Backfill, To: a.To}
			e.active[a.ID], oldest = e.standing.Add(a.Owner, q, lean), min(oldest, a.After)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for ids := range slices.Chunk(deleted, 10_000) {
		if err := errors.Join(e.inbox.Empty(ctx, ids), e.outbox.Forget(ctx, ids)); err != nil {
			return err
		}
	}
	e.version = version
	if idle { // the stored cursor stands still while there are no alerts
		e.cursor = max(e.cursor, oldest)
	}
	return nil
}

// matchThrough reads the events, or the articles themselves if it has been away for so long that those are gone.
func (e *evaluator) matchThrough(ctx context.Context, head article.ID) error {
	read := e.cursor
	err := e.archive.Articles.Replay(ctx, read, head, func(event articlelog.Event) error {
		read = event.Documents[len(event.Documents)-1].ID
		return e.match(ctx, event.Documents)
	})
	if !errors.Is(err, articlelog.ErrTrimmed) {
		return err
	}
	const run = 256
	restores := e.store.Restores
	for place, last := restores.Place(read), restores.Place(head); place < last; place += run {
		documents, err := e.archive.Articles.Reanalyze(ctx, restores.ID(place+1), restores.ID(min(place+run, last)))
		if err == nil {
			err = e.match(ctx, documents)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *evaluator) match(ctx context.Context, documents []*article.Document) error {
	var matched []*alert.Alert
	for _, d := range documents {
		matched = e.standing.Match(matched[:0], d)
		for _, a := range matched {
			if d.ID <= a.After || d.Backfill && !a.Backfill {
				continue
			}
			view := e.archive.View(a.Owner)
			if view.Labels(d.Source, d.ID) == nil {
				continue
			}
			key := inbox.Key{Story: e.archive.Index.Story(d.ID, view), Alert: a.ID}
			e.matches[key] = append(e.matches[key], d.ID)
			e.items.Add(a, strconv.Itoa(int(key.Story)), outbox.Claim{Article: d.ID, Source: d.Source, Arrived: time.Unix(d.Arrived, 0)})
			if len(e.matches)+len(e.items) >= commitWrites {
				if err := e.commit(ctx, documents[0].ID-1); err != nil { // the last whole event
					return err
				}
			}
		}
	}
	return nil
}

// commit stores the matches so far, together with the id up to which they are complete.
func (e *evaluator) commit(ctx context.Context, through article.ID) error {
	// Even with no matches: a plain write would wait a minute on the transaction of a leader that has died.
	err := e.store.Transact(ctx, func(ctx context.Context) error {
		if err := e.inbox.Put(ctx, e.matches); err != nil {
			return err
		}
		if err := e.outbox.Put(ctx, e.items); err != nil {
			return err
		}
		return e.inbox.Advance(ctx, through)
	})
	if err == nil {
		e.cursor, e.matches, e.items = through, inbox.Batch{}, outbox.Batch{}
	}
	return err
}
