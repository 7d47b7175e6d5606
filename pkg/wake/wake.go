// Package wake has the two ways in which a background loop waits.
package wake

import (
	"context"
	"time"
)

// Signal tells a loop that there may be work. Any number of calls to Raise
// between two receives count as one.
type Signal chan struct{}

// NewSignal returns a signal that is not raised.
func NewSignal() Signal { return make(Signal, 1) }

// Raise never blocks.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Wait waits for the signal, and reports false if ctx ended first.
func (s Signal) Wait(ctx context.Context) bool {
	select {
	case <-s:
		return true
	case <-ctx.Done():
		return false
	}
}

// WaitAtMost is Wait that also returns true after d.
func (s Signal) WaitAtMost(ctx context.Context, d time.Duration) bool {
	select {
	case <-s:
	case <-time.After(d):
	case <-ctx.Done():
		return false
	}
	return true
}

// Sleep waits for d, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool { return Signal(nil).WaitAtMost(ctx, d) }
