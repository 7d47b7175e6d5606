// Package storetest gives each test its own database on a real MongoDB.
package storetest

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/newslett/newslett/pkg/mongod"
	"github.com/newslett/newslett/pkg/store"
)

var (
	data   string
	server *mongod.Server
	start  = sync.OnceValue(func() (err error) {
		if data, err = os.MkdirTemp("", "newslett-test-"); err == nil {
			server, err = mongod.Start(context.Background(), data, slog.Default())
		}
		return err
	})
)

// Main runs a package's tests, then stops the server if one of them needed it.
func Main(m *testing.M) {
	m.Run()
	if server != nil {
		server.Stop()
	}
	if err := os.RemoveAll(data); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
}

// URI returns the address of the package's server.
func URI(t testing.TB) string {
	t.Helper()
	Must(t, start())
	return server.URI
}

// New opens an empty database.
func New(t testing.TB) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), URI(t), "test"+rand.Text(), Log(t))
	Must(t, err)
	t.Cleanup(func() {
		Must(t, s.Drop(context.Background()))
		s.Close()
	})
	return s
}

// Log returns a logger whose lines are shown when the test fails.
func Log(t testing.TB) *slog.Logger { return slog.New(slog.NewTextHandler(t.Output(), nil)) }

// Must ends the test if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Go runs a loop until the test ends, or until the returned function is called.
func Go(t testing.TB, run func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { run(ctx) })
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

// Eventually waits for a condition, and ends the test if it does not come.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
