// Package batch is a group commit: whatever callers submit while one write is
// under way goes into the next. A lone caller never waits for company.
package batch

import (
	"context"
	"sync"
	"time"

	"github.com/newslett/newslett/pkg/wake"
)

// Queue gathers items for one writer. It holds at most one item per caller.
type Queue[T any] struct {
	// Lingers is set, before Run, where callers come back as soon as they are
	// answered. Without it they split into two halves that take turns.
	Lingers bool

	write func(context.Context, []T) error
	share func(T) float64
	work  wake.Signal

	mu      sync.Mutex
	waiting []*group[T]
	stopped error
}

type group[T any] struct {
	items []T
	full  float64
	done  chan struct{}
	err   error
}

// NewQueue returns a queue that calls write with one batch at a time. share
// says how much of a batch an item fills, where 1 is all of it.
func NewQueue[T any](write func(context.Context, []T) error, share func(T) float64) *Queue[T] {
	return &Queue[T]{write: write, share: share, work: wake.NewSignal()}
}

// Submit returns the outcome of the write that held the item. If ctx ends
// first, the item may still be written, and the caller must leave it alone.
func (q *Queue[T]) Submit(ctx context.Context, item T) error {
	if err := ctx.Err(); err != nil { // or refused calls would pile up while the store is away
		return err
	}
	g, err := q.join(item)
	if err != nil {
		return err
	}
	q.work.Raise()
	select {
	case <-g.done:
		return g.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (q *Queue[T]) join(item T) (*group[T], error) {
	share := q.share(item)
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.stopped != nil {
		return nil, q.stopped
	}
	if len(q.waiting) == 0 || q.waiting[len(q.waiting)-1].full+share > 1 {
		q.waiting = append(q.waiting, &group[T]{done: make(chan struct{})})
	}
	g := q.waiting[len(q.waiting)-1]
	g.items, g.full = append(g.items, item), g.full+share
	return g, nil
}

// Run writes until ctx ends, and then fails whatever is left.
func (q *Queue[T]) Run(ctx context.Context) {
	for {
		stopped := ctx.Err()
		for g := q.take(stopped); g != nil; g = q.take(stopped) {
			started := time.Now()
			g.err = q.write(ctx, g.items)
			crowd := len(g.items) + q.gathered()
			close(g.done)
			if q.Lingers && crowd > 1 {
				q.await(ctx, crowd, time.Now().Add(min(time.Since(started)/2, maxLinger)))
			}
		}
		if stopped != nil {
			return
		}
		q.work.Wait(ctx)
	}
}

const maxLinger = 5 * time.Millisecond

// await gives so many callers a moment to gather.
func (q *Queue[T]) await(ctx context.Context, crowd int, until time.Time) {
	for q.gathered() < crowd && time.Now().Before(until) && q.work.WaitAtMost(ctx, time.Until(until)) {
	}
}

func (q *Queue[T]) gathered() (items int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, g := range q.waiting {
		items += len(g.items)
	}
	return items
}

func (q *Queue[T]) take(stopped error) *group[T] {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.stopped = stopped
	if len(q.waiting) == 0 {
		return nil
	}
	g := q.waiting[0]
	q.waiting[0], q.waiting = nil, q.waiting[1:]
	return g
}
