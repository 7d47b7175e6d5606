package fetch

import (
	"context"
	"sync"
	"time"
)

// gate caps the requests that are under way at once. A request that takes far
// longer than its fellows gives up its place and carries on without one, so
// that a few servers that hang cannot hold up all the rest. Late requests have
// a cap of their own.
type gate struct {
	places, late chan struct{}

	mu      sync.Mutex
	answers int
	slowest time.Duration // of the recent answers; it fades with each new one
}

const (
	minPatience  = 200 * time.Millisecond
	maxPatience  = 2 * time.Second
	latePerPlace = 16
)

func newGate(places int) *gate {
	return &gate{places: make(chan struct{}, places), late: make(chan struct{}, latePerPlace*places)}
}

// place is the right to make one request.
type place struct {
	gate    *gate
	leave   func()
	timer   *time.Timer
	started time.Time
	isLate  bool
}

func (g *gate) enter(ctx context.Context) (*place, error) {
	select {
	case g.places <- struct{}{}:
		return &place{gate: g, leave: sync.OnceFunc(func() { <-g.places })}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (g *gate) patience() time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.answers < 8 { // too few to know what is usual
		return maxPatience
	}
	return min(max(4*g.slowest, minPatience), maxPatience)
}

// start begins the wait for an answer. Patience is measured again as it runs,
// because answers to others can show in the meantime that this one is late.
func (p *place) start() {
	p.started = time.Now()
	p.gate.mu.Lock()
	defer p.gate.mu.Unlock()
	p.timer = time.AfterFunc(minPatience, p.check)
}

func (p *place) check() {
	late := time.Since(p.started) >= p.gate.patience()
	p.gate.mu.Lock()
	defer p.gate.mu.Unlock()
	if p.timer == nil {
		return
	}
	if late {
		select {
		case p.gate.late <- struct{}{}:
			p.isLate = true
			p.leave()
			return
		default:
		}
	}
	p.timer.Reset(minPatience / 2)
}

// finish ends the wait. The place is kept until leave.
func (p *place) finish(answered bool) {
	p.gate.mu.Lock()
	defer p.gate.mu.Unlock()
	if p.timer.Stop(); p.isLate {
		<-p.gate.late
	}
	if p.timer = nil; answered {
		p.gate.answers++
		p.gate.slowest = max(p.gate.slowest-p.gate.slowest/8, time.Since(p.started))
	}
}
