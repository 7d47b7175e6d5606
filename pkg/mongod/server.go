// Package mongod runs a private MongoDB in the data folder, so that nobody has
// to set one up: a replica set of one, on loopback, behind a generated password.
package mongod

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/newslett/newslett/pkg/tool"
	"github.com/newslett/newslett/pkg/wake"
)

// Server is a running private MongoDB.
type Server struct {
	// URI holds the password. Keep it out of logs and command lines.
	URI  string
	stop func()
}

// Start starts the data folder's server, and restarts it if it dies. If another
// Newslett process already runs it, Start shares that one, and takes over when
// that process has gone: a server must outlive the backup that came before it.
func Start(ctx context.Context, data string, log *slog.Logger) (*Server, error) {
	f := folderIn(data)
	if err := os.MkdirAll(f.path("db"), 0o700); err != nil {
		return nil, fmt.Errorf("create the data folder: %w", err)
	}
	if err := f.checkOwner(); err != nil {
		return nil, err
	}

	owner := flock.New(f.path("owner.lock"))
	p, err := startIfFree(ctx, f, owner, log)
	if err != nil {
		return nil, err
	}
	s, err := f.load()

	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() {
		defer owner.Close()
		for p == nil && wake.Sleep(ctx, time.Second) {
			var err error
			if p, err = startIfFree(ctx, f, owner, log); err != nil && ctx.Err() == nil {
				log.ErrorContext(ctx, "take over MongoDB", "err", err)
			}
		}
		if p != nil {
			keepRunning(ctx, p, log)
		}
	})
	server := &Server{URI: s.uri(), stop: func() { cancel(); running.Wait() }}
	if err != nil {
		server.Stop()
	}
	return server, err
}

// startIfFree returns no process if the server has another owner.
func startIfFree(ctx context.Context, f folder, owner *flock.Flock, log *slog.Logger) (*process, error) {
	starting := flock.New(f.path("starting.lock"))
	if _, err := starting.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return nil, err
	}
	defer starting.Close()
	if owned, err := owner.TryLock(); !owned {
		return nil, err
	}
	p, err := startOwned(ctx, f, log)
	if err != nil {
		return nil, errors.Join(err, owner.Unlock())
	}
	return p, nil
}

// Stop shuts the server down cleanly, unless it belongs to another process.
func (s *Server) Stop() { s.stop() }

// StopLeftover ends the data folder's server if its owner is gone.
func StopLeftover(ctx context.Context, data string) error {
	f := folderIn(data)
	owner := flock.New(f.path("owner.lock"))
	defer owner.Close()
	if owned, err := owner.TryLock(); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if !owned {
		return err
	}
	return f.stopLeftover(ctx)
}

// Delete removes the data folder's database, unless a process is using it.
func Delete(data string) error {
	f := folderIn(data)
	owner := flock.New(f.path("owner.lock"))
	defer owner.Close()
	if owned, err := owner.TryLock(); !owned && err == nil {
		return errors.New("another newslett process is using the data; stop it first")
	}
	return os.RemoveAll(string(f))
}

func startOwned(ctx context.Context, f folder, log *slog.Logger) (*process, error) {
	if err := f.stopLeftover(ctx); err != nil {
		return nil, err
	}
	program, s, err := f.prepare(ctx, log)
	if err != nil {
		return nil, err
	}
	tool.ShareFileLimit()
	p := &process{folder: f, settings: s, program: program}
	return p, p.start(ctx, log)
}

func keepRunning(ctx context.Context, p *process, log *slog.Logger) {
	for {
		select {
		case <-ctx.Done():
			p.stop()
			return
		case <-p.exited:
		}
		for err := p.exitErr; err != nil; err = p.start(ctx, log) {
			if ctx.Err() == nil {
				log.ErrorContext(ctx, "restarting MongoDB", "err", err)
			}
			if !wake.Sleep(ctx, time.Second) {
				return
			}
		}
	}
}
