package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/client"
	"github.com/newslett/newslett/pkg/mongod"
)

// lab holds the flags, a scratch folder, and what the current benchmark has started.
type lab struct {
	ctx                                     context.Context
	corpus, social, miniflux, lucene, nchan string
	seed                                    int

	root, folder, binary string
	searches             map[bool]row
	cleanups             []func()
}

func (l *lab) open() (err error) {
	if l.root, err = harness.Root(); err != nil {
		return err
	}
	l.folder, err = os.MkdirTemp("", "newslett-bench-")
	return err
}

func (l *lab) later(cleanup func()) { l.cleanups = append(l.cleanups, cleanup) }

func (l *lab) cleanUp() {
	for _, cleanup := range slices.Backward(l.cleanups) {
		cleanup()
	}
	l.cleanups = nil
}

// scratch returns a new path, whose contents go with the benchmark.
func (l *lab) scratch() string {
	path := filepath.Join(l.folder, rand.Text())
	l.later(func() { os.RemoveAll(path) })
	return path
}

func (l *lab) script(name string) string { return filepath.Join(l.root, "bench", "peers", name) }

func (l *lab) output(program string, arguments ...string) ([]byte, error) {
	cmd := exec.CommandContext(l.ctx, program, arguments...)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", program, err)
	}
	return output, nil
}

func (l *lab) start(settings []string, program string, arguments ...string) (*harness.Process, error) {
	p, err := harness.Start(settings, program, arguments...)
	if err == nil {
		l.later(func() { _ = p.Stop() })
	}
	return p, err
}

// startMongo starts an empty private server, as `newslett serve` would.
func (l *lab) startMongo() (uri, data string, err error) {
	data = l.scratch()
	server, err := mongod.Start(l.ctx, data, slog.Default())
	if err != nil {
		return "", "", err
	}
	l.later(server.Stop)
	return server.URI, data, nil
}

// startService runs one service, or with no name all of them.
func (l *lab) startService(name, uri, address string, settings ...string) (p *harness.Process, err error) {
	if l.binary == "" {
		if l.binary, err = harness.Build(l.folder); err != nil {
			return nil, err
		}
	}
	return l.start(append([]string{"NEWSLETT_MONGO_URI=" + uri, "NEWSLETT_LISTEN=" + address}, settings...), l.binary, strings.Fields("serve "+name)...)
}

// stack is Newslett as start.sh runs it, on default settings.
type stack struct {
	*client.Client
	data, uri string
	services  map[string]*harness.Process
}

func (l *lab) startStack(settings ...string) (s stack, err error) {
	uri, data, err := l.startMongo()
	if err != nil {
		return s, err
	}
	front, upstreams := harness.FreeAddress(), map[string][]string{}
	s = stack{&client.Client{Server: "http://" + front}, data, uri, map[string]*harness.Process{}}
	for _, name := range harness.Services {
		address := harness.FreeAddress()
		upstreams[name] = []string{address}
		if s.services[name], err = l.startService(name, uri, address, append(settings, "NEWSLETT_API_URL="+s.Server)...); err != nil {
			return s, err
		}
	}
	proxy, err := harness.StartProxy(l.scratch(), front, upstreams)
	if err != nil {
		return s, err
	}
	l.later(func() { _ = proxy.Stop() })
	return s, proxy.AwaitReady(front)
}

const runs = 3

// median measures several times.
func median(measure func() (float64, error)) (float64, error) {
	figures := make([]float64, runs)
	for i := range figures {
		var err error
		if figures[i], err = measure(); err != nil {
			return 0, err
		}
	}
	slices.Sort(figures)
	return figures[runs/2], nil
}

// perSecond times a pass over some items on one thread, the collector's work included.
func perSecond(items int, pass func() error) (float64, error) {
	runtime.GC()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	return median(func() (float64, error) {
		start := time.Now()
		err := pass()
		return float64(items) / time.Since(start).Seconds(), err
	})
}
