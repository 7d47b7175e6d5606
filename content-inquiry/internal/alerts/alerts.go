// Package alerts keeps people's saved alerts, puts each new article to them, and
// leaves what matches in their inboxes and in the notifier's outbox.
package alerts

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/content-inquiry/internal/archive"
	"github.com/newslett/newslett/content-inquiry/internal/inbox"
	"github.com/newslett/newslett/pkg/alert"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/batch"
	"github.com/newslett/newslett/pkg/lease"
	"github.com/newslett/newslett/pkg/outbound"
	"github.com/newslett/newslett/pkg/outbox"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/query"
	"github.com/newslett/newslett/pkg/server"
	"github.com/newslett/newslett/pkg/store"
)

// Quota limits what one member can have. The operator has none.
type Quota struct {
	MaxMemberAlerts int `default:"1000" help:"Most alerts that a member can have."`
}

// Alerts holds everybody's.
type Alerts struct {
	Saved *alert.Store

	store    *store.Store
	archive  *archive.Archive
	inbox    *inbox.Inbox
	outbox   *outbox.Outbox
	accounts *auth.Accounts
	outbound *outbound.Guard
	edits    *batch.Queue[*edit]
	// minted has the secrets that the commit under way has made, which the store does not show yet.
	minted  map[alert.Route]string
	limits  query.Limits
	quota   Quota
	baseURL string
	log     *slog.Logger
}

// Open prepares the store.
func Open(ctx context.Context, env server.Env, from *archive.Archive, limits query.Limits, quota Quota) (*Alerts, error) {
	in, err := inbox.Open(ctx, env.Store)
	as := &Alerts{
		Saved: alert.New(env.Store), store: env.Store, archive: from, inbox: in, outbox: outbox.New(env.Store),
		accounts: env.Guard.Accounts, outbound: env.Outbound, limits: limits, quota: quota, baseURL: env.BaseURL, log: env.Log,
	}
	as.edits = batch.NewQueue(as.commit, func(e *edit) float64 {
		if e.id != "" { // alone, so that it reads what the edit before it wrote
			return 1
		}
		return 1.0 / 256
	})
	return as, errors.Join(err, as.Saved.Prepare(ctx), as.outbox.Prepare(ctx))
}

// Run commits edits, and evaluates the alerts whenever it is this process's turn, until ctx ends.
func (as *Alerts) Run(ctx context.Context) {
	server.RunAll(ctx, as.edits.Run, as.tidy, as.accounts.Eraser(auth.ContentInquiry, as.erase),
		func(ctx context.Context) { lease.Lead(ctx, as.store, "alerts", as.log, as.evaluate) })
}

// edit is one caller's share of a commit.
type edit struct {
	// id is empty for a new alert.
	owner, id string
	// change is given the stored alert, or an empty one, and the last article stored.
	change func(ctx context.Context, a *alert.Alert, head article.ID) error

	result  *alert.Alert
	refusal error
}

func (as *Alerts) submit(ctx context.Context, e *edit) (*alert.Alert, error) {
	if err := as.edits.Submit(ctx, e); err != nil {
		return nil, err
	}
	return e.result, e.refusal
}

func (as *Alerts) commit(ctx context.Context, edits []*edit) error {
	return as.Saved.Edit(ctx, func(ctx context.Context, head article.ID) (changed []*alert.Alert, _ error) {
		added := map[string]int{}
		as.minted = map[alert.Route]string{}
		for _, e := range edits {
			var err error
			if e.result, err = as.start(ctx, e, head, added[e.owner]); err == nil {
				err = e.change(ctx, e.result, head)
			}
			if _, refused := errors.AsType[*problem.Error](err); err != nil && !refused {
				return nil, err
			}
			if e.refusal = err; err == nil {
				changed = append(changed, e.result)
				added[e.owner]++
			}
		}
		return changed, nil
	})
}

// start returns the alert that an edit is to change. So many of its owner's are being added before it.
func (as *Alerts) start(ctx context.Context, e *edit, head article.ID, before int) (*alert.Alert, error) {
	if e.id != "" {
		return as.Saved.Get(ctx, e.owner, e.id)
	}
	if e.owner != auth.Operator {
		if count, err := as.Saved.Count(ctx, e.owner); err != nil {
			return nil, err
		} else if count+before >= as.quota.MaxMemberAlerts {
			return nil, problem.Conflict.Errorf("you have reached the limit of %d alerts (max-member-alerts)", as.quota.MaxMemberAlerts)
		}
	}
	return &alert.Alert{ID: bson.NewObjectID(), Owner: e.owner, Atom: rand.Text(), Created: time.Now().Truncate(time.Millisecond), After: head}, nil
}

// Save replaces one of the caller's alerts, or with no id adds one.
func (as *Alerts) Save(ctx context.Context, caller auth.Caller, id string, given api.Alert) (api.SavedAlert, error) {
	wanted, err := as.read(ctx, caller, given)
	if err != nil {
		return api.SavedAlert{}, err
	}
	return as.showEdit(ctx, &edit{owner: caller.Owner, id: id, change: func(ctx context.Context, a *alert.Alert, head article.ID) error {
		was := *a
		*a = *wanted
		a.ID, a.Owner, a.Atom, a.Created, a.After = was.ID, was.Owner, was.Atom, was.Created, was.After
		if was.Paused || id != "" && was.Query == "" {
			a.After = head
		}
		if err := as.connect(ctx, a, &was); err != nil || id == "" {
			return err
		}
		if err := as.reroute(ctx, a, &was); err != nil {
			return err
		}
		return as.outbox.Reconsider(ctx, &was)
	}})
}

// reroute takes a destination that has gone, and a new one of its type, for a correction.
func (as *Alerts) reroute(ctx context.Context, a, was *alert.Alert) error {
	arrived := slices.DeleteFunc(slices.Clone(a.To), func(d alert.Destination) bool { return was.Destination(d.Route) != nil })
	for _, old := range was.To {
		i := slices.IndexFunc(arrived, func(d alert.Destination) bool { return d.Type == old.Type })
		if i < 0 || a.Destination(old.Route) != nil {
			continue
		}
		if err := as.outbox.Reroute(ctx, a, old.Route, &arrived[i]); err != nil {
			return err
		}
		arrived = slices.Delete(arrived, i, i+1)
	}
	return nil
}

// ReplaceAtom gives an alert's feed a new secret.
func (as *Alerts) ReplaceAtom(ctx context.Context, owner, id string) (api.SavedAlert, error) {
	return as.showEdit(ctx, &edit{owner: owner, id: id, change: func(_ context.Context, a *alert.Alert, _ article.ID) error {
		a.Atom = rand.Text()
		return nil
	}})
}

// Remove deletes an alert. The evaluator then empties its inbox, and the notifier drops what it had yet to send.
func (as *Alerts) Remove(ctx context.Context, owner, id string) error {
	_, err := as.submit(ctx, &edit{owner: owner, id: id, change: func(ctx context.Context, a *alert.Alert, _ article.ID) error {
		was := *a
		*a = *alert.Tombstone(a.ID)
		return as.outbox.Reconsider(ctx, &was)
	}})
	return err
}

func (as *Alerts) erase(ctx context.Context, owner string) error {
	err := as.Saved.Edit(ctx, func(ctx context.Context, _ article.ID) ([]*alert.Alert, error) {
		all, err := as.Saved.List(ctx, owner)
		for i, a := range all {
			all[i] = alert.Tombstone(a.ID)
		}
		return all, err
	})
	return errors.Join(err, as.Saved.EraseAddresses(ctx, owner), as.outbox.Erase(ctx, owner))
}
