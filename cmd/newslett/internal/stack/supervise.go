package stack

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/newslett/newslett/cmd/newslett/internal/serve"
	"github.com/newslett/newslett/nginx"
	"github.com/newslett/newslett/pkg/tool"
	"github.com/newslett/newslett/pkg/wake"
)

type supervise struct {
	serve.Settings `embed:"" hidden:""`
}

func (s *supervise) Run(ctx context.Context) error {
	const sharedLock, ownLock = 3, 4 // as launch passed them
	syscall.CloseOnExec(sharedLock)
	syscall.CloseOnExec(ownLock)
	f, log := folderIn(s.Data), s.Logger()
	keeper := &keeper{folder: f, lock: os.NewFile(sharedLock, recordName), log: log}
	defer keeper.lock.Close()

	tool.ShareFileLimit()
	proxy, err := nginx.Program.Find(ctx, log)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	uri, stopStore, err := s.Start(ctx, log)
	if err != nil {
		return err
	}
	defer stopStore()

	upstreams, err := freeAddresses()
	if err != nil {
		return err
	}
	arguments, err := nginx.Configure(f.path("nginx"), s.Listen, upstreams)
	if err != nil {
		return err
	}
	processes, ctx := errgroup.WithContext(ctx)
	processes.Go(func() error { return keeper.keep(ctx, "nginx", nil, proxy, arguments...) })
	for name, addresses := range upstreams {
		env := []string{"NEWSLETT_MONGO_URI=" + uri, "NEWSLETT_LISTEN=" + addresses[0], "NEWSLETT_BEHIND_NGINX=true",
			"NEWSLETT_LOCAL_URL=http://" + s.Listen, "NEWSLETT_API_URL=http://" + s.Listen}
		processes.Go(func() error { return keeper.keep(ctx, name, env, self, "serve", name) })
	}
	return processes.Wait()
}

// freeAddresses finds each service a loopback port of its own.
func freeAddresses() (map[string][]string, error) {
	addresses := map[string][]string{}
	for _, kind := range serve.Kinds {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close() // not before, or the next could get the same port
		addresses[kind.Name] = []string{listener.Addr().String()}
	}
	return addresses, nil
}

type keeper struct {
	folder folder
	lock   *os.File
	log    *slog.Logger
}

// keep runs a process until ctx ends, and restarts it if it dies. One that
// refuses its first start ends the stack, since trying again would not help.
func (k *keeper) keep(ctx context.Context, name string, env []string, program string, arguments ...string) error {
	output, err := k.folder.newLog(name)
	if err != nil {
		return err
	}
	defer output.Close()
	for first := true; ; first = false {
		cmd := exec.CommandContext(ctx, program, arguments...)
		cmd.Env, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = append(os.Environ(), env...), output, output, []*os.File{k.lock}
		cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 20*time.Second
		started := time.Now()
		err := cmd.Run()
		if ctx.Err() != nil {
			return nil
		}
		if first && time.Since(started) < 30*time.Second && (cmd.ProcessState == nil || cmd.ProcessState.ExitCode() > 0) {
			said, _ := os.ReadFile(output.Name())
			return fmt.Errorf("%s could not start: %w\n%s", name, err, said)
		}
		k.log.ErrorContext(ctx, "restarting "+name, "err", err)
		wake.Sleep(ctx, time.Second)
	}
}
