// Package serve runs any set of Newslett's services in one process.
package serve

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/outbound"
	"github.com/newslett/newslett/pkg/server"
	"github.com/newslett/newslett/pkg/store"
)

// drainTime is how long requests under way may take once a stop is asked for.
const drainTime = 5 * time.Second

// Command is `newslett serve`.
type Command struct {
	Services []string `arg:"" optional:"" enum:"feed-consumer,content-inquiry" help:"feed-consumer or content-inquiry."`
	Settings
}

// Run serves until ctx ends, then finishes the requests under way, stops the
// services and, last, the store.
func (c *Command) Run(ctx context.Context, version Version) error {
	log := c.Logger()
	listener, err := Listen("NEWSLETT_LISTEN", c.Listen)
	if err != nil {
		return err
	}
	var router atomic.Pointer[server.Router]
	web := &http.Server{
		ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 5 * time.Minute, MaxHeaderBytes: 4*c.Inquiry.MaxQueryBytes + 64<<10,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			if r := router.Load(); r != nil {
				r.ServeHTTP(w, req)
			} else {
				server.WriteProblem(w, &api.Problem{Status: 503, Title: "Service Unavailable", Detail: "Newslett is starting; try again shortly"})
			}
		}),
	}
	defer web.Close()
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()

	db, closeStore, err := c.open(ctx, log)
	if err != nil {
		return err
	}
	defer closeStore()
	env := c.env(db, log, version)
	services, err := c.start(ctx, env)
	if err != nil {
		return err
	}
	var running sync.WaitGroup
	defer running.Wait()
	work, stopWork := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWork()
	for _, service := range services {
		running.Go(func() { service.Run(work) })
	}
	r := server.NewRouter(server.Options{Guard: env.Guard, Log: log, Version: env.Version, MaxBodyBytes: c.MaxBodyBytes, Stopping: ctx})
	route(r, services)
	router.Store(r)
	log.InfoContext(ctx, "serving", "url", "http://"+listener.Addr().String(), "version", version, "public", env.Guard.Public)

	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	log.InfoContext(ctx, "stopping")
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	if web.Shutdown(draining) != nil {
		return web.Close() // what is cut off was never acknowledged
	}
	return nil
}

func (c *Command) env(db *store.Store, log *slog.Logger, version Version) server.Env {
	env := server.Env{
		Store: db, Log: log, Stdout: os.Stdout, Version: string(version),
		Guard:    &auth.Guard{Tokens: auth.NewTokens(db), Public: c.PublicURL != ""},
		Outbound: outbound.NewGuard(c.AllowNetworks, httpproxy.FromEnvironment()),
	}
	if env.Guard.Public {
		env.PublicURL, _ = url.Parse(c.PublicURL) // Validate has parsed it
	}
	return env
}

func (c *Command) start(ctx context.Context, env server.Env) (services []server.Service, err error) {
	log := env.Log
	for _, kind := range Kinds {
		if len(c.Services) > 0 && !slices.Contains(c.Services, kind.Name) {
			continue
		}
		env.Log = log.With("service", kind.Name)
		service, err := kind.start(ctx, env, &c.Settings)
		if err != nil {
			return nil, fmt.Errorf("start %s: %w", kind.Name, err)
		}
		services = append(services, service)
	}
	return services, nil
}
