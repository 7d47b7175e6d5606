package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/newslett/newslett/pkg/wake"
)

const (
	subscribers  = 1000
	publishers   = 16
	messageBytes = 200
)

// broker is a running pub/sub server with one channel.
type broker struct {
	name string
	// subscribe returns the raw stream, once the subscription is in force.
	subscribe func() (net.Conn, error)
	// publisher returns a function that waits for each acknowledgement.
	publisher func() (func(message []byte) error, error)
}

// A message ends in this and the time at which it was sent. Subscribers of every
// broker do the same work: they look for it in the bytes that they read.
const (
	stamp      = "@sent@"
	stampBytes = len(stamp) + 19
)

func newMessage() []byte {
	return fmt.Appendf(bytes.Repeat([]byte("x"), messageBytes-stampBytes), "%s%019d", stamp, time.Now().UnixNano())
}

// audience is the subscribers of one broker.
type audience struct {
	received atomic.Int64
	timed    atomic.Bool
	mu       sync.Mutex
	delays   []time.Duration
}

func (l *lab) gather(b broker) (*audience, error) {
	a := &audience{}
	for range subscribers {
		conn, err := b.subscribe()
		if err != nil {
			return nil, fmt.Errorf("subscribe to %s: %w", b.name, err)
		}
		l.later(func() { conn.Close() })
		go a.listen(conn)
	}
	wake.Sleep(l.ctx, time.Second) // some brokers finish subscribing after the handshake
	return a, nil
}

func (a *audience) listen(conn io.Reader) {
	buffer, kept := make([]byte, 32<<10), 0
	for {
		n, err := conn.Read(buffer[kept:])
		if err != nil {
			return
		}
		rest, found := buffer[:kept+n], int64(0)
		for {
			i := bytes.Index(rest, []byte(stamp))
			if i < 0 || i+stampBytes > len(rest) {
				break
			}
			if a.timed.Load() {
				sent, _ := strconv.ParseInt(string(rest[i+len(stamp):i+stampBytes]), 10, 64)
				a.mu.Lock()
				a.delays = append(a.delays, time.Since(time.Unix(0, sent)))
				a.mu.Unlock()
			}
			rest, found = rest[i+stampBytes:], found+1
		}
		a.received.Add(found)
		kept = copy(buffer, rest[max(0, len(rest)-stampBytes):])
	}
}

// await waits until every subscriber has had every message.
func (a *audience) await(published int64) error {
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if a.received.Load() == published*subscribers {
			a.received.Store(0)
			return nil
		}
	}
	return fmt.Errorf("%d deliveries of %d", a.received.Load(), published*subscribers)
}

// deliveriesPerSecond publishes flat out for three seconds, and stops the clock at the last delivery.
func (l *lab) deliveriesPerSecond(b broker) (float64, error) {
	a, err := l.gather(b)
	if err != nil {
		return 0, err
	}
	return median(func() (float64, error) {
		var published atomic.Int64
		var all errgroup.Group
		start := time.Now()
		for range publishers {
			all.Go(func() error {
				publish, err := b.publisher()
				for ; err == nil && time.Since(start) < 3*time.Second; published.Add(1) {
					err = publish(newMessage())
				}
				return err
			})
		}
		if err := all.Wait(); err != nil {
			return 0, err
		}
		err := a.await(published.Load())
		return float64(published.Load()*subscribers) / time.Since(start).Seconds(), err
	})
}

// delay returns a percentile, in milliseconds, of the time from publishing a
// lone message to a subscriber having it.
func (l *lab) delay(b broker, percentile int) (float64, error) {
	a, gatherErr := l.gather(b)
	publish, publisherErr := b.publisher()
	if err := errors.Join(gatherErr, publisherErr); err != nil {
		return 0, err
	}
	for i := range 110 {
		a.timed.Store(i >= 10)
		if err := errors.Join(publish(newMessage()), a.await(1)); err != nil {
			return 0, err
		}
		time.Sleep(30 * time.Millisecond)
	}
	slices.Sort(a.delays)
	return a.delays[len(a.delays)*percentile/100].Seconds() * 1000, nil
}

// versus measures Newslett and then a peer, each alone on the machine.
func versus(peer func(*lab) (broker, error), compare func(string, float64, string, float64) row, unit string,
	measure func(*lab, broker) (float64, error)) func(*lab) (row, error) {
	return func(l *lab) (row, error) {
		var figures []float64
		var name string
		for _, start := range []func(*lab) (broker, error){peer, (*lab).startNotifierBroker} {
			b, err := start(l)
			if err != nil {
				return row{}, err
			}
			figure, err := measure(l, b)
			if err != nil {
				return row{}, fmt.Errorf("%s: %w", b.name, err)
			}
			l.cleanUp()
			figures, name = append(figures, figure), cmp.Or(name, b.name)
		}
		return compare(unit, figures[1], name, figures[0]), nil
	}
}

func fanOut(peer func(*lab) (broker, error)) func(*lab) (row, error) {
	return versus(peer, rate, "deliveries/s", (*lab).deliveriesPerSecond)
}

func loneMessage(percentile int) func(*lab) (row, error) {
	return versus((*lab).startRedis, cost, "ms", func(l *lab, b broker) (float64, error) { return l.delay(b, percentile) })
}
