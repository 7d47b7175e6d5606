package server

import (
	"context"
	"math"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/newslett/newslett/pkg/store"
)

// Gauge adds a metric that is read at each scrape. It is NaN if the read fails.
func (env Env) Gauge(opts prometheus.GaugeOpts, read func(context.Context) (float64, error)) {
	env.Metrics.MustRegister(prometheus.NewGaugeFunc(opts, func() float64 {
		ctx, cancel := context.WithTimeout(context.Background(), store.Patience)
		defer cancel()
		value, err := read(ctx)
		if err != nil {
			return math.NaN()
		}
		return value
	}))
}

// CountSubscribers adds the metric of one kind of subscriber.
func (env Env) CountSubscribers(kind string, count func() int) {
	env.Gauge(prometheus.GaugeOpts{Name: "newslett_subscribers", Help: "Subscribers on this process.", ConstLabels: prometheus.Labels{"kind": kind}},
		func(context.Context) (float64, error) { return float64(count()), nil })
}
