package main

import (
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/newslett/newslett/e2e/harness"
)

// emptyServerSetting makes this program the peer: a server whose handler does nothing.
const emptyServerSetting = "BENCH_EMPTY_SERVER"

func serveEmpty(address string) error {
	return http.ListenAndServe(address, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
}

const devices = 1_000_000

func devicePath(i int64) string {
	return fmt.Sprintf("/notifications/%08x-0000-4000-8000-%012x", uint32(i)*2654435761, i)
}

// pollingDevices compares the device poll with an empty handler. Half the polls find something.
func pollingDevices(l *lab) (row, error) {
	uri, _, err := l.startMongo()
	if err != nil {
		return row{}, err
	}
	notifier, address, err := l.startNotifier(uri)
	if err != nil {
		return row{}, err
	}
	var next atomic.Int64
	stored, err := l.requestsPerSecond(address, 512, func(c *httpConn) (bool, error) {
		if i := next.Add(1); i <= devices {
			return true, expect(http.StatusCreated)(c.do("POST", devicePath(i)+"/firmware", nil))
		}
		return false, nil
	})
	if err != nil {
		return row{}, err
	}
	log.Printf("stored %.0f notifications/s; peak memory %.0f MB", stored, peakMegabytes(notifier))
	stopErr := notifier.Stop()
	restarted := time.Now()
	notifier, address, err = l.startNotifier(uri)
	log.Printf("ready %.1f s after a restart", time.Since(restarted).Seconds())

	self, selfErr := os.Executable()
	emptyAddress := harness.FreeAddress()
	empty, emptyErr := l.start([]string{emptyServerSetting + "=" + emptyAddress}, self)
	if err := errors.Join(stopErr, err, selfErr, emptyErr); err != nil {
		return row{}, err
	}
	if err := empty.AwaitPort(emptyAddress); err != nil {
		return row{}, err
	}
	poll := func(address string, absent int) (float64, error) {
		deadline := time.Now().Add(2 * time.Second)
		return l.requestsPerSecond(address, 64, func(c *httpConn) (bool, error) {
			i, want := 1+rand.Int64N(2*devices), http.StatusOK
			if i > devices {
				want = absent
			}
			return time.Now().Before(deadline), expect(want)(c.do("GET", devicePath(i), nil))
		})
	}
	// They take turns, so that a change in the machine's pace meets both.
	var ours, theirs float64
	const turns = 7
	for range turns {
		a, oursErr := poll(address, http.StatusNotFound)
		b, theirsErr := poll(emptyAddress, http.StatusOK)
		if err := errors.Join(oursErr, theirsErr); err != nil {
			return row{}, err
		}
		ours, theirs = ours+a/turns, theirs+b/turns
	}
	log.Printf("peak memory while loading and polling: %.0f MB", peakMegabytes(notifier))
	return rate("polls/s", ours, "an empty net/http handler", theirs), nil
}

func expect(want int) func(status int, err error) error {
	return func(status int, err error) error {
		if err == nil && status != want {
			err = fmt.Errorf("got %d, want %d", status, want)
		}
		return err
	}
}

// requestsPerSecond repeats a request on each of some connections for as long as it says to.
func (l *lab) requestsPerSecond(address string, connections int, request func(*httpConn) (more bool, err error)) (float64, error) {
	var all errgroup.Group
	var made atomic.Int64
	start := time.Now()
	for range connections {
		c, err := l.dialHTTP(address)
		if err != nil {
			return 0, err
		}
		all.Go(func() (err error) {
			defer c.Close()
			for more := true; more && err == nil; made.Add(1) {
				more, err = request(c)
			}
			return err
		})
	}
	err := all.Wait()
	return float64(made.Load()) / time.Since(start).Seconds(), err
}
