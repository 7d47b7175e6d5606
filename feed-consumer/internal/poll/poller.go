// Package poll decides when each feed is fetched, fetches it, and records how
// that went. Any number of processes can poll one store.
package poll

import (
	"context"
	"crypto/rand"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/robfig/cron/v3"

	"github.com/newslett/newslett/feed-consumer/internal/document"
	"github.com/newslett/newslett/feed-consumer/internal/fetch"
	"github.com/newslett/newslett/feed-consumer/internal/ingest"
	"github.com/newslett/newslett/feed-consumer/internal/source"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/batch"
	"github.com/newslett/newslett/pkg/lease"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/wake"
)

// Poller polls on a schedule and on request.
type Poller struct {
	Options
	outcomes  *batch.Queue[*source.Source]
	network   *network
	refreshes chan refresh
	metrics   metrics

	mu      sync.Mutex
	soon    []source.ID
	hasSoon wake.Signal
}

// Options holds what a Poller needs.
type Options struct {
	Store     *store.Store
	Sources   *source.Store
	Client    *fetch.Client
	Ingester  *ingest.Ingester
	Documents *document.Store
	Schedule  Schedule
	// FoundHub is called when a feed names a new WebSub hub.
	FoundHub func()
	Metrics  prometheus.Registerer
	Log      *slog.Logger
}

type refresh struct {
	ids  []source.ID
	done func(api.Refreshed, error)
}

// claimBatch is small enough for replicas that tick together to share a round.
const claimBatch = 256

// New returns a poller that does nothing until it runs.
func New(options Options) *Poller {
	return &Poller{
		Options:   options,
		outcomes:  batch.NewQueue(options.Sources.Finish, func(*source.Source) float64 { return 1.0 / claimBatch }),
		network:   &network{sources: options.Sources, client: options.Client, verdicts: map[bool]verdict{}},
		refreshes: make(chan refresh),
		hasSoon:   wake.NewSignal(),
		metrics:   newMetrics(options.Metrics),
	}
}

// Run polls until ctx ends. Rounds overlap, so a slow one delays no other.
func (p *Poller) Run(ctx context.Context) {
	var rounds sync.WaitGroup
	defer rounds.Wait()
	rounds.Go(func() { p.outcomes.Run(ctx) })
	rounds.Go(func() { p.pollSoon(ctx, &rounds) })
	if p.Schedule.Schedule == nil {
		rounds.Go(func() { p.pollDue(ctx, time.Time{}) }) // new feeds that a stop left unpolled
	} else {
		ticks := cron.New()
		ticks.Schedule(p.Schedule, cron.FuncJob(func() { p.pollDue(ctx, time.Now()) }))
		ticks.Start()
		defer func() { <-ticks.Stop().Done() }()
		rounds.Go(func() { p.pollDue(ctx, time.Now()) })
	}
	for {
		select {
		case <-ctx.Done():
			return
		case r := <-p.refreshes:
			rounds.Go(func() { r.done(p.round(ctx, r.ids, true)) })
		}
	}
}

// Soon has due sources polled without waiting for a tick.
func (p *Poller) Soon(ids ...source.ID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.soon = append(p.soon, ids...)
	p.hasSoon.Raise()
}

// Refresh polls the sources, due or not, each after any poll under way, and
// returns when their articles are stored. The polls go on if ctx ends.
func (p *Poller) Refresh(ctx context.Context, ids []source.ID) (api.Refreshed, error) {
	var result api.Refreshed
	finished := make(chan error, 1)
	select {
	case p.refreshes <- refresh{ids, func(r api.Refreshed, err error) { result = r; finished <- err }}:
	case <-ctx.Done():
		return api.Refreshed{}, ctx.Err()
	}
	select {
	case err := <-finished:
		return result, err
	case <-ctx.Done():
		return api.Refreshed{}, ctx.Err()
	}
}

func (p *Poller) pollSoon(ctx context.Context, rounds *sync.WaitGroup) {
	for p.hasSoon.Wait(ctx) {
		p.mu.Lock()
		ids := p.soon
		p.soon = nil
		p.mu.Unlock()
		rounds.Go(func() { p.background(ctx, ids) })
		wake.Sleep(ctx, 100*time.Millisecond) // feeds added in a burst share a round
	}
}

func (p *Poller) pollDue(ctx context.Context, now time.Time) {
	ids, err := p.Sources.Due(ctx, now)
	if err != nil && ctx.Err() == nil {
		p.Log.ErrorContext(ctx, "start a round of polls", "err", err)
	}
	p.background(ctx, ids)
}

func (p *Poller) background(ctx context.Context, ids []source.ID) {
	result, err := p.round(ctx, ids, false)
	if err != nil && ctx.Err() == nil {
		p.Log.ErrorContext(ctx, "poll feeds", "err", err)
	} else if result.NewArticles > 0 {
		p.Log.InfoContext(ctx, "polled", "feeds", result.Feeds, "newArticles", result.NewArticles, "failed", result.Failed)
	}
}

// round polls sources under one lease. Its error is the store's, never a feed's.
func (p *Poller) round(ctx context.Context, ids []source.ID, force bool) (total api.Refreshed, err error) {
	if len(ids) == 0 {
		return total, nil
	}
	name, started := "poll-"+rand.Text(), time.Now()
	held, err := lease.Acquire(ctx, p.Store, name)
	if err != nil {
		return total, err
	}
	defer held.Release()

	var polls sync.WaitGroup
	var mu sync.Mutex
	var pollErr error
	err = p.claimAll(ctx, slices.Compact(slices.Sorted(slices.Values(ids))), name, force, func(s *source.Source) {
		polls.Go(func() {
			added, worked, err := p.poll(ctx, s, started)
			p.metrics.count(added, worked, err)
			mu.Lock()
			defer mu.Unlock()
			total.Feeds, total.NewArticles = total.Feeds+1, total.NewArticles+added
			if !worked {
				total.Failed++
			}
			if err != nil {
				pollErr = err
			}
		})
	})
	polls.Wait()
	if err == nil {
		err = pollErr
	}
	return total, err
}

// claimAll starts each source that it can claim. If forced, it waits for the rest.
func (p *Poller) claimAll(ctx context.Context, ids []source.ID, under string, force bool, start func(*source.Source)) error {
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		var waiting []source.ID
		for chunk := range slices.Chunk(ids, claimBatch) {
			claimed, busy, err := p.Sources.Claim(ctx, chunk, under, force)
			if err != nil {
				return err
			}
			for _, s := range claimed {
				start(s)
			}
			waiting = append(waiting, busy...)
		}
		if ids = waiting; !force || len(ids) == 0 || !wake.Sleep(ctx, pause) {
			return ctx.Err()
		}
	}
}
