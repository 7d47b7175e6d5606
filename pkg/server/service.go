package server

import (
	"context"
	"io"
	"log/slog"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/outbound"
	"github.com/newslett/newslett/pkg/store"
)

// Service is one part of Newslett. Any set of them can share a process.
type Service interface {
	// Routes adds the service's routes. It also works on the zero value, so
	// that one process can describe the routes of all.
	Routes(*Router)
	// Run does the background work until ctx ends.
	Run(context.Context)
	// Ready returns nil if the service can answer correctly just now.
	Ready(context.Context) error
}

// RunAll runs loops side by side, and returns when all have.
func RunAll(ctx context.Context, loops ...func(context.Context)) {
	var running sync.WaitGroup
	for _, loop := range loops {
		running.Go(func() { loop(ctx) })
	}
	running.Wait()
}

// Env is what the process gives each of its services.
type Env struct {
	Store    *store.Store
	Guard    *auth.Guard
	Meter    *Meter
	Outbound *outbound.Guard
	Metrics  prometheus.Registerer
	Log      *slog.Logger
	Stdout   io.Writer
	Version  string
	// BaseURL starts the links that leave the server, as in e-mail.
	BaseURL string
}
