// Package harness builds Newslett and runs it, with nginx and loopback sites,
// for the end-to-end tests and the benchmarks.
package harness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/newslett/newslett/nginx"
	"github.com/newslett/newslett/pkg/client"
)

// Services names those that run behind nginx.
var Services = []string{"feed-consumer", "content-inquiry", "notifier", "community", "web"}

// Root returns the folder of the product's module.
func Root() (string, error) {
	output, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/newslett/newslett").Output()
	return strings.TrimSpace(string(output)), err
}

// Build compiles the product into a folder, and returns the binary's path.
func Build(folder string, flags ...string) (string, error) {
	binary := filepath.Join(folder, "newslett")
	arguments := slices.Concat([]string{"build", "-o", binary}, flags, []string{"github.com/newslett/newslett/cmd/newslett"})
	build := exec.Command("go", arguments...)
	if !slices.Contains(flags, "-race") { // as start.sh and the releases build it
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
	}
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build: %w\n%s", err, output)
	}
	return binary, nil
}

var ports = struct {
	sync.Mutex
	next int
}{next: 10000 + os.Getpid()%200*100}

// FreeAddress returns a loopback address that nothing listens on. It is below
// the range that the system hands out, so it stays free across a restart.
func FreeAddress() string {
	ports.Lock()
	defer ports.Unlock()
	for {
		ports.next++
		address := fmt.Sprintf("127.0.0.1:%d", ports.next)
		if listener, err := net.Listen("tcp", address); err == nil {
			listener.Close()
			return address
		}
	}
}

// environment returns this process's, less the settings that would change a
// server's behaviour, plus the given ones. Fixed ports are off unless given.
func environment(settings []string) []string {
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "NEWSLETT_") || strings.Contains(strings.ToUpper(v), "_PROXY=")
	})
	return slices.Concat(inherited, []string{"NEWSLETT_PUBSUB_LISTEN=off", "NEWSLETT_PUBLISH_LISTEN=off", "NEWSLETT_READER_LISTEN=off"}, settings)
}

// Process is a running program.
type Process struct {
	Stdout, Stderr Output
	Cmd            *exec.Cmd
	// Exited is closed when it has ended.
	Exited chan struct{}
	err    error
}

// Start runs a program with the settings added to its environment.
func Start(settings []string, program string, arguments ...string) (*Process, error) {
	p := &Process{Cmd: exec.Command(program, arguments...), Exited: make(chan struct{})}
	p.Cmd.Env, p.Cmd.Stdout, p.Cmd.Stderr, p.Cmd.WaitDelay = environment(settings), &p.Stdout, &p.Stderr, time.Second
	if err := p.Cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		p.err = p.Cmd.Wait()
		close(p.Exited)
	}()
	return p, nil
}

// Await waits until a condition holds, or the process has ended.
func (p *Process) Await(holds func() bool) error {
	for deadline := time.After(2 * time.Minute); !holds(); {
		select {
		case <-p.Exited:
			return fmt.Errorf("%s ended: %v\n%s", p.Cmd.Path, p.err, &p.Stderr)
		case <-deadline:
			return fmt.Errorf("%s is not ready\n%s", p.Cmd.Path, &p.Stderr)
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}

// AwaitReady waits until the server at an address says that it is ready.
func (p *Process) AwaitReady(address string) error {
	c := client.Client{Server: "http://" + address}
	return p.Await(func() bool { return c.Ready(context.Background()) == nil })
}

// AwaitPort waits until something listens at an address.
func (p *Process) AwaitPort(address string) error {
	return p.Await(func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
}

// Stop asks the process to end, and returns how it did.
func (p *Process) Stop() error {
	_ = p.Cmd.Process.Signal(syscall.SIGTERM) // fails only if it is gone already
	select {
	case <-p.Exited:
		return p.err
	case <-time.After(time.Minute):
		p.Kill()
		return errors.New("it ignored SIGTERM for a minute")
	}
}

// Kill ends the process at once.
func (p *Process) Kill() {
	_ = p.Cmd.Process.Kill() // fails only if it is gone already
	<-p.Exited
}

// Wait returns how the process ended.
func (p *Process) Wait() error {
	<-p.Exited
	return p.err
}

// StartProxy runs the product's nginx in front of the services' addresses.
func StartProxy(folder, listen string, services map[string][]string) (*Process, error) {
	program, err := nginx.Program.Find(context.Background(), slog.Default())
	if err != nil {
		return nil, err
	}
	arguments, err := nginx.Configure(folder, listen, services)
	if err != nil {
		return nil, err
	}
	return Start(nil, program, arguments...)
}

// Output collects what a process writes. It can be read meanwhile.
type Output struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.Write(p)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.String()
}
