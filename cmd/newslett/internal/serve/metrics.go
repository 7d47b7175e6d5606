package serve

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/roster"
	"github.com/newslett/newslett/pkg/server"
	"github.com/newslett/newslett/pkg/store"
)

// metrics is the service that every process runs. It answers for all of them,
// so a scraper needs one address, however many replicas there are behind it.
type metrics struct {
	prometheus.Registerer
	*roster.Entry
	log *slog.Logger
}

func newMetrics(ctx context.Context, db *store.Store, p roster.Process, log *slog.Logger) (*metrics, error) {
	registry := prometheus.NewRegistry()
	m := &metrics{Registerer: prometheus.WrapRegistererWith(prometheus.Labels{"process": p.Name, "services": p.Services}, registry), log: log}
	m.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "newslett_up", Help: "1 for each process that is serving.", ConstLabels: prometheus.Labels{"version": p.Version},
		}, func() float64 { return 1 }))
	var err error
	m.Entry, err = roster.Join(ctx, db, p, registry, log)
	return m, err
}

// Routes asks only for the scope read, so that a scraper's token can change nothing.
func (m *metrics) Routes(r *server.Router) {
	r.HandleRaw(server.Route{Method: "GET", Path: "/metrics", ID: "metrics", Needs: auth.Read, Summary: "Every process's metrics, for Prometheus"},
		server.Raw{Gives: "text/plain"}, func(w http.ResponseWriter, req *http.Request) error {
			if auth.From(req.Context()).IsMember() {
				return problem.Forbidden.Errorf("only the operator may read the metrics")
			}
			everybody, err := m.Everybody(req.Context())
			if err == nil {
				promhttp.HandlerFor(everybody, promhttp.HandlerOpts{
					ErrorHandling: promhttp.ContinueOnError, ErrorLog: slog.NewLogLogger(m.log.Handler(), slog.LevelWarn),
				}).ServeHTTP(w, req)
			}
			return err
		})
}

func (m *metrics) Ready(context.Context) error { return nil }
