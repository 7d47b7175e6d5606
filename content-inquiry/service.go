// Package contentinquiry is the service that answers queries: searches of the
// archive, standing queries on standard output, WebSocket and SSE, and saved alerts.
package contentinquiry

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/newslett/newslett/content-inquiry/internal/alerts"
	"github.com/newslett/newslett/content-inquiry/internal/live"
	"github.com/newslett/newslett/content-inquiry/internal/routes"
	"github.com/newslett/newslett/pkg/query"
	"github.com/newslett/newslett/pkg/server"
)

// Config holds the service's settings.
type Config struct {
	query.Limits
	alerts.Quota
	MaxSocketQueries int `default:"1000" help:"Most standing queries on one socket."`
	IndexMemoryMB    int `default:"512" help:"Most memory for the parts of the index that searches have used, in MiB."`
}

// Service implements server.Service.
type Service struct {
	routes routes.Routes
}

// New returns the service. It loads the index once it runs.
func New(ctx context.Context, env server.Env, config Config) (*Service, error) {
	hub := live.NewHub(env.Store, config.IndexMemoryMB<<20, env.Log)
	saved, err := alerts.Open(ctx, env, hub.Archive, config.Limits, config.Quota)
	env.CountSubscribers("query", hub.Sessions)
	env.Gauge(prometheus.GaugeOpts{Name: "newslett_index_lag_articles", Help: "Articles that are stored, and not yet in this process's index."}, hub.Archive.Lag)
	return &Service{routes.Routes{
		Alerts:           saved,
		Archive:          hub.Archive,
		Hub:              hub,
		Printer:          live.NewPrinter(hub, env.Stdout),
		Limits:           config.Limits,
		MaxSocketQueries: config.MaxSocketQueries,
	}}, err
}

// Routes adds the service's routes.
func (s *Service) Routes(r *server.Router) { s.routes.Add(r) }

// Run follows the article log until ctx ends.
func (s *Service) Run(ctx context.Context) {
	server.RunAll(ctx, s.routes.Archive.Run, s.routes.Printer.Run, s.routes.Alerts.Run)
}

// Ready reports whether the index holds every stored article.
func (s *Service) Ready(ctx context.Context) error { return s.routes.Archive.CatchUp(ctx) }
