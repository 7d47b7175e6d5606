package mongod

import (
	"log/slog"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/pkg/store"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestDataOutlivesCrashesAndAMoveToAnotherPort(t *testing.T) {
	ctx, data, log := t.Context(), t.TempDir(), slog.New(slog.NewTextHandler(t.Output(), nil))
	f := folderIn(data)
	raise := func(uri string, want int64) {
		t.Helper()
		s := must(store.Open(ctx, uri, "test", log))
		defer s.Close()
		if got := must(s.Raise(ctx, "runs", 1)); got != want {
			t.Fatalf("the counter is %d, want %d", got, want)
		}
	}

	first := must(Start(ctx, data, log))
	defer first.Stop()
	raise(first.URI, 1)
	settings := must(f.load())
	stranger := must(store.Open(ctx, settings.anonymousURI(), "test", log))
	if _, err := stranger.Collection("counter").CountDocuments(ctx, bson.D{}); err == nil {
		t.Error("the server answers without a password")
	}
	stranger.Close()

	shared := must(Start(ctx, data, log))
	shared.Stop()
	raise(shared.URI, 2)

	pid := must(strconv.Atoi(strings.TrimSpace(string(must(os.ReadFile(f.path("db", "mongod.lock")))))))
	must(0, syscall.Kill(pid, syscall.SIGKILL))
	raise(first.URI, 3)
	first.Stop()

	squatter := must(net.Listen("tcp", settings.address()))
	defer squatter.Close()
	orphan := must(startOwned(ctx, f, log)) // as if its owner had been killed
	defer orphan.stop()
	raise(orphan.uri(), 4)

	last := must(Start(ctx, data, log))
	defer last.Stop()
	<-orphan.exited
	raise(last.URI, 5)

	heir := must(Start(ctx, data, log)) // as a server that starts during a backup
	defer heir.Stop()
	last.Stop()
	raise(heir.URI, 6)
}

func TestAnIllegalInstructionIsExplained(t *testing.T) {
	bin := t.TempDir()
	must(0, os.WriteFile(bin+"/mongod", []byte("#!/bin/sh\nkill -ILL $$\n"), 0o755))
	t.Setenv("PATH", bin)
	if _, err := Start(t.Context(), t.TempDir(), slog.Default()); err == nil || !strings.Contains(err.Error(), "AVX") {
		t.Errorf("got %v", err)
	}
}

func TestWithNothingInstalledItSaysWhatToInstall(t *testing.T) {
	for _, name := range []string{"PATH", "HOME", "XDG_CACHE_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	_, err := Start(t.Context(), t.TempDir(), slog.Default())
	if err == nil || strings.Count(err.Error(), "\n") != 2 || !strings.Contains(err.Error(), "mongodb 7.0") {
		t.Errorf("got %v", err)
	}
}
