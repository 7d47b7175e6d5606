package server

import (
	"context"
	"math"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/newslett/newslett/pkg/wake"
)

const (
	firstRequestWait = 30 * time.Second
	nextRequestWait  = 5 * time.Minute
	sweepEvery       = 2 * time.Second
)

// Silences closes the connections on which no request's headers arrive. net/http's own
// timeouts set four deadlines a request, which is a twentieth of the cost of a device's poll.
type Silences struct {
	left sync.Map // by net.Conn, an *atomic.Int64 of the time that it has left
}

// Note is for http.Server's ConnState.
func (s *Silences) Note(conn net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		s.allow(conn, firstRequestWait)
	case http.StateActive:
		s.allow(conn, math.MaxInt64)
	case http.StateIdle:
		s.allow(conn, nextRequestWait)
	default:
		s.left.Delete(conn)
	}
}

func (s *Silences) allow(conn net.Conn, wait time.Duration) {
	left, known := s.left.Load(conn)
	if !known {
		first := new(atomic.Int64)
		first.Store(int64(wait))
		s.left.Store(conn, first)
		return
	}
	left.(*atomic.Int64).Store(int64(wait))
}

// Run sweeps until ctx ends.
func (s *Silences) Run(ctx context.Context) {
	for wake.Sleep(ctx, sweepEvery) {
		for conn, left := range s.left.Range {
			if left.(*atomic.Int64).Add(-int64(sweepEvery)) < 0 {
				conn.(net.Conn).Close()
			}
		}
	}
}
