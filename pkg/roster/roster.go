// Package roster records which processes are serving a store, each with its
// latest metrics. So any one of them can answer for all, wherever they run. It
// is the only writer of the process collection.
package roster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/wake"
)

// Collection has a document for each process.
const Collection = "process"

const (
	reportEvery = 5 * time.Second
	// Lapse is how long a process that has died stays on the roster.
	Lapse = 3 * reportEvery
)

var encoding = expfmt.NewFormat(expfmt.TypeProtoDelim)

// Process is one run of `newslett serve`.
type Process struct {
	// Name is its host and address, so one that restarts takes its own place.
	Name     string `bson:"_id"`
	Services string `bson:"services"`
	Version  string `bson:"version"`
	Metrics  []byte `bson:"metrics"`
}

// Living returns the processes that have reported lately, by name.
func Living(ctx context.Context, s *store.Store) ([]Process, error) {
	lately := bson.M{"$gt": bson.A{"$seen", bson.M{"$subtract": bson.A{"$$NOW", Lapse.Milliseconds()}}}}
	return store.All[Process](ctx, s.Collection(Collection), bson.M{"$expr": lately}, store.ByID())
}

// Entry is this process's place on the roster.
type Entry struct {
	store   *store.Store
	process Process
	metrics prometheus.Gatherer
	log     *slog.Logger
}

// Join puts a process on the roster. Run must follow.
func Join(ctx context.Context, s *store.Store, p Process, metrics prometheus.Gatherer, log *slog.Logger) (*Entry, error) {
	e := &Entry{s, p, metrics, log}
	if err := store.EnsureIndexes(ctx, s.Collection(Collection), store.ExpiringIndex("seen", time.Hour)); err != nil {
		return nil, err
	}
	return e, e.report(ctx)
}

// Run reports until ctx ends, and then leaves the roster.
func (e *Entry) Run(ctx context.Context) {
	for wake.Sleep(ctx, reportEvery) {
		if err := e.report(ctx); err != nil && ctx.Err() == nil && !store.IsAway(err) {
			e.log.WarnContext(ctx, "report to the roster", "err", err)
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_, _ = e.store.Collection(Collection).DeleteOne(ctx, bson.M{"_id": e.process.Name}) // or it lapses by itself
}

func (e *Entry) report(ctx context.Context) error {
	families, _ := e.metrics.Gather() // one that fails must not take the process off the roster; a scrape logs it
	var metrics bytes.Buffer
	for _, family := range families {
		if err := expfmt.NewEncoder(&metrics, encoding).Encode(family); err != nil {
			return err
		}
	}
	_, err := e.store.Collection(Collection).UpdateByID(ctx, e.process.Name, bson.M{
		"$set":         bson.M{"services": e.process.Services, "version": e.process.Version, "metrics": metrics.Bytes()},
		"$currentDate": bson.M{"seen": true},
	}, options.UpdateOne().SetUpsert(true))
	return err
}

// Everybody gathers this process's metrics afresh, and the others' as last reported.
func (e *Entry) Everybody(ctx context.Context) (prometheus.Gatherer, error) {
	living, err := Living(ctx, e.store)
	all := prometheus.Gatherers{e.metrics}
	for _, p := range living {
		if p.Name != e.process.Name {
			all = append(all, p)
		}
	}
	return all, err
}

// Gather returns the metrics that the process last reported.
func (p Process) Gather() (families []*dto.MetricFamily, err error) {
	for decoder := expfmt.NewDecoder(bytes.NewReader(p.Metrics), encoding); ; {
		family := &dto.MetricFamily{}
		if err := decoder.Decode(family); errors.Is(err, io.EOF) {
			return families, nil
		} else if err != nil {
			return nil, fmt.Errorf("read the metrics of %s: %w", p.Name, err)
		}
		families = append(families, family)
	}
}
