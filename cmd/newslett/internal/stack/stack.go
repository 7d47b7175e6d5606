// Package stack runs Newslett as Compose would, without containers: MongoDB,
// nginx and one process for each service, under one supervisor.
package stack

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/newslett/newslett/cmd/newslett/internal/serve"
	"github.com/newslett/newslett/pkg/client"
	"github.com/newslett/newslett/pkg/mongod"
	"github.com/newslett/newslett/pkg/wake"
)

// Command is `newslett stack`. The processes inherit the environment, so it
// takes its settings from there.
type Command struct {
	Up        up        `cmd:"" help:"Start the stack in the background, wait until it is ready, and print its URL."`
	Down      down      `cmd:"" help:"Stop the stack."`
	Output    output    `cmd:"" help:"Follow content-inquiry's output until the stack stops."`
	Supervise supervise `cmd:"" hidden:""`
}

const pause = 50 * time.Millisecond

type up struct {
	serve.Settings `embed:"" hidden:""`
}

func (u *up) Run(ctx context.Context) error {
	f := folderIn(u.Data)
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	record, err := f.running()
	if err != nil {
		return err
	}
	if record != nil && !f.isLocked(supervisorLock) { // it was killed, and left its processes
		if err := stop(ctx, u.Data); err != nil {
			return err
		}
		record = nil
	}
	var exited <-chan error
	if record == nil {
		if record, exited, err = f.launch(&u.Settings); err != nil {
			return err
		}
	}

	progress, err := os.Open(f.path("stack.log"))
	if err != nil {
		return err
	}
	defer progress.Close()
	for (&client.Client{Server: record.URL}).Ready(ctx) != nil {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-exited:
			_, _ = io.Copy(os.Stderr, progress)
			return fmt.Errorf("the stack did not start; its logs are in %s", f)
		case <-time.After(pause):
			_, _ = io.Copy(os.Stderr, progress)
		}
	}
	fmt.Println(record.URL)
	return nil
}

type down struct {
	Data  string `default:"${data}" type:"path" help:"The data folder."`
	Purge bool   `env:"-" help:"Delete the private database and the logs too."`
}

func (d *down) Run(ctx context.Context) error {
	if err := stop(ctx, d.Data); err != nil || !d.Purge {
		return err
	}
	return errors.Join(mongod.Delete(d.Data), os.RemoveAll(string(folderIn(d.Data))))
}

func stop(ctx context.Context, data string) error {
	f := folderIn(data)
	record, err := f.running()
	// The supervisor stops the rest in order. Once it is gone, its group is told.
	for told := 0; record != nil && err == nil; record, err = f.running() {
		target := record.Supervisor
		if !f.isLocked(supervisorLock) {
			target = -target
		}
		if target != told {
			told = target
			_ = syscall.Kill(target, syscall.SIGTERM) // fails only if it has just ended
		}
		if !wake.Sleep(ctx, pause) {
			break
		}
	}
	return errors.Join(err, ctx.Err(), mongod.StopLeftover(ctx, data))
}

type output struct {
	Data string `default:"${data}" type:"path" help:"The data folder."`
}

func (o *output) Run(ctx context.Context) error {
	f := folderIn(o.Data)
	log, err := os.Open(f.path("content-inquiry.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	for {
		record, err := f.running()
		if _, copyErr := io.Copy(os.Stdout, log); err != nil || copyErr != nil || record == nil || !wake.Sleep(ctx, 2*pause) {
			return errors.Join(err, copyErr)
		}
	}
}
