package poll

import (
	"context"
	"errors"
	"net"
	"net/url"
	"sync"
	"syscall"
	"time"

	"github.com/newslett/newslett/feed-consumer/internal/fetch"
	"github.com/newslett/newslett/feed-consumer/internal/source"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/outbound"
)

// network tells a server that is down from this machine being offline. It
// contacts no third party: its witnesses are feeds that worked last time.
type network struct {
	sources *source.Store
	client  *fetch.Client

	mu sync.Mutex
	// verdicts holds the latest for loopback, which works offline, and for the rest.
	verdicts map[bool]verdict
}

type verdict struct {
	at       time.Time
	asked    map[string]bool // hosts
	answered bool
}

const (
	witnesses   = 3
	verdictLife = 5 * time.Second
)

// isDown reports whether the network is to blame for a source's silence: no
// witness answers, and either two are silent or the error points at this machine.
func (n *network) isDown(ctx context.Context, s *source.Source, silence *fetch.NoAnswerError) bool {
	if s.State.Hash == nil { // it has never worked, and whoever added it wants to know why
		return false
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	host, loopback := hostOf(s)
	v := n.verdicts[loopback]
	if time.Since(v.at) > verdictLife {
		v = n.ask(ctx, host, loopback)
		n.verdicts[loopback] = v
	}
	return !v.answered && (len(v.asked) >= 2 || pointsHere(silence))
}

func (n *network) ask(ctx context.Context, suspect string, loopback bool) (v verdict) {
	healthy, _ := n.sources.Healthy(ctx) // with no witnesses, the error decides
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	v.asked = map[string]bool{}
	var asking sync.WaitGroup
	var once sync.Once
	for _, s := range healthy {
		host, alike := hostOf(s)
		if host == suspect || alike != loopback || v.asked[host] || len(v.asked) == witnesses {
			continue
		}
		v.asked[host] = true
		asking.Go(func() {
			if n.client.Answers(outbound.Trusting(ctx, s.NamedHost()), fetch.Request{URL: s.URL(), ETag: s.State.ETag, LastModified: s.State.LastModified}) {
				once.Do(func() { v.answered = true; cancel() })
			}
		})
	}
	asking.Wait()
	v.at = time.Now()
	return v
}

func hostOf(s *source.Source) (host string, loopback bool) {
	u, err := url.Parse(s.URL())
	if err != nil {
		return "", false
	}
	return u.Host, auth.IsLoopback(u.Hostname())
}

// pointsHere reports whether there was no route at all, no resolver or no proxy.
func pointsHere(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "proxyconnect" {
		return true
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return !lookup.IsNotFound
	}
	return errors.Is(err, syscall.ENETUNREACH) || errors.Is(err, syscall.ENETDOWN)
}
