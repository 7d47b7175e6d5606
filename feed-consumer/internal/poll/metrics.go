package poll

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct{ changed, unchanged, failed, interrupted, articles prometheus.Counter }

func newMetrics(registry prometheus.Registerer) metrics {
	polls := promauto.With(registry).NewCounterVec(prometheus.CounterOpts{Name: "newslett_polls_total", Help: "Polls of feeds, by result."}, []string{"result"})
	return metrics{
		changed: polls.WithLabelValues("new"), unchanged: polls.WithLabelValues("unchanged"),
		failed: polls.WithLabelValues("failed"), interrupted: polls.WithLabelValues("interrupted"),
		articles: promauto.With(registry).NewCounter(prometheus.CounterOpts{Name: "newslett_polled_articles_total", Help: "Articles that polls have stored."}),
	}
}

func (m metrics) count(added int, worked bool, storeErr error) {
	m.articles.Add(float64(added))
	switch {
	case storeErr != nil:
		m.interrupted.Inc()
	case !worked:
		m.failed.Inc()
	case added > 0:
		m.changed.Inc()
	default:
		m.unchanged.Inc()
	}
}
