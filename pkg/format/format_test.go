package format

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/storetest"
	"github.com/newslett/newslett/pkg/text"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func TestMigrationsRunOnceInOrderAndResumeAfterAFailure(t *testing.T) {
	s, ctx, log := storetest.New(t), t.Context(), storetest.Log(t)
	storetest.Must(t, Open(ctx, s, log))
	defer func(real []migration) { migrations = real }(migrations)

	var mu sync.Mutex
	var ran []string
	broken := errors.New("broken")
	step := func(name string, err *error) migration {
		return func(context.Context, *store.Store) error {
			time.Sleep(50 * time.Millisecond) // long enough for the others to want to
			mu.Lock()
			defer mu.Unlock()
			ran = append(ran, name)
			return *err
		}
	}
	migrations = append(slices.Clone(migrations), step("a", new(error)), step("b", &broken), step("c", new(error)))
	if err := Open(ctx, s, log); !errors.Is(err, broken) {
		t.Fatalf("a failed migration gave %v", err)
	}
	broken = nil
	var replicas sync.WaitGroup
	for range 4 {
		replica, err := store.Open(ctx, storetest.URI(t), s.Name(), log)
		storetest.Must(t, err)
		defer replica.Close()
		replicas.Go(func() {
			err := Open(ctx, replica, log)
			if r, _ := Read(ctx, replica); err != nil || r.Version != Current() {
				t.Errorf("a replica opened format %d: %v", r.Version, err)
			}
		})
	}
	replicas.Wait()
	storetest.Must(t, Open(ctx, storetest.New(t), log)) // a new store needs none
	if want := []string{"a", "b", "b", "c"}; !slices.Equal(ran, want) {
		t.Errorf("ran %v, want %v", ran, want)
	}
}

func TestNewerDataIsRefusedAndStopsThoseWhoHaveItOpen(t *testing.T) {
	for want, r := range map[string]Record{
		"knows only up to": {Version: Current() + 1, Analyzer: text.Version},
		"from analyser":    {Version: Current(), Analyzer: text.Version + 1},
		"did not finish":   {Restoring: true},
	} {
		s, stopped := storetest.New(t), make(chan error, 8)
		storetest.Must(t, Open(t.Context(), s, storetest.Log(t)))
		storetest.Go(t, func(ctx context.Context) { Watch(ctx, s, func(err error) { stopped <- err }) })
		storetest.Must(t, Write(t.Context(), s, r))
		for _, err := range []error{<-stopped, Open(t.Context(), s, storetest.Log(t))} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%+v: got %v, want %q", r, err, want)
			}
		}
	}
}
