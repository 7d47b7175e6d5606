package recommend

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/community/adsorb"
	"github.com/newslett/newslett/pkg/lease"
	"github.com/newslett/newslett/pkg/server"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/wake"
)

const runBatch = 256

// Run makes the runs that are due, and on a schedule makes members due, until ctx ends.
func (r *Recommender) Run(ctx context.Context) {
	work := wake.NewSignal()
	server.RunAll(ctx, r.model.follow, r.schedule, func(ctx context.Context) {
		r.store.Follow(ctx, store.Follower{Collections: []string{r.records.Name()}, Patient: true, CatchUp: func(context.Context, []bson.RawValue) error {
			work.Raise()
			return nil
		}})
	}, func(ctx context.Context) {
		// Finished work is a change too, and leads to the next round. A lease that lapses is none, hence the limit.
		for work.WaitAtMost(ctx, lease.Term/2) {
			start := time.Now()
			if err := r.runDue(ctx); err != nil && ctx.Err() == nil {
				r.log.WarnContext(ctx, "make recommendations", "err", err)
			}
			wake.Sleep(ctx, min(time.Since(start), time.Second/4)) // so that a burst of likes shares a graph
		}
	})
}

func (r *Recommender) schedule(ctx context.Context) {
	for wake.Sleep(ctx, max(time.Second, min(r.settings.RecommendEvery/4, time.Minute))) {
		counters, err := r.store.Counters(ctx)
		if err == nil {
			behind := bson.M{"news": bson.M{"$lt": newsOf(counters)}, "ran": bson.M{"$lt": time.Now().Add(-r.settings.RecommendEvery)}}
			_, err = r.records.UpdateMany(ctx, behind, bson.M{"$set": bson.M{"due": true}})
		}
		if err != nil && ctx.Err() == nil {
			r.log.WarnContext(ctx, "schedule recommendations", "err", err)
		}
	}
}

// runDue runs a batch from each shard that no other replica holds.
func (r *Recommender) runDue(ctx context.Context) error {
	due, err := store.Distinct[int](ctx, r.records, "shard", bson.M{"due": true})
	if err != nil {
		return err
	}
	for _, i := range rand.Perm(len(due)) {
		if err := r.runShard(ctx, due[i]); err != nil && !errors.Is(err, lease.ErrHeld) {
			return err
		}
	}
	return nil
}

func (r *Recommender) runShard(ctx context.Context, shard int) error {
	held, err := lease.Acquire(ctx, r.store, fmt.Sprint("recommend/", shard))
	if err != nil {
		return err
	}
	defer held.Release()
	due, err := store.All[*record](ctx, r.records, bson.M{"due": true, "shard": shard}, options.Find().SetLimit(runBatch).SetProjection(bson.M{"picks": 0}))
	if len(due) == 0 {
		return err
	}
	return r.run(ctx, due...)
}

// run makes and stores a run for each member, unless another is stored first.
func (r *Recommender) run(ctx context.Context, records ...*record) error {
	var changed []string
	for _, rec := range records {
		changed = append(changed, rec.Because...)
	}
	g, err := r.model.current(ctx, changed)
	if err != nil {
		return err
	}
	writes := make([]mongo.WriteModel, len(records))
	g.Share(len(records), func(walker *adsorb.Walker, i int) {
		rec := records[i]
		picks := g.pick(walker, rec.Owner, r.model.catalog.View(rec.Owner), slices.Concat(rec.Earlier, rec.Served))
		answered := bson.M{"$eq": bson.A{"$asked", rec.Asked}}
		writes[i] = mongo.NewUpdateOneModel().SetFilter(bson.M{"_id": rec.Owner, "run": rec.Run}).SetUpdate(bson.A{bson.M{"$set": bson.M{
			"run": rec.Run + 1, "ran": time.Now(), "news": g.news, "picks": bson.M{"$literal": picks},
			"served": bson.A{}, "earlier": bson.M{"$slice": bson.A{bson.M{"$concatArrays": bson.A{"$earlier", "$served"}}, -maxEarlier}},
			"due": bson.M{"$not": answered}, "because": bson.M{"$cond": bson.A{answered, bson.A{}, "$because"}},
		}}})
	})
	_, err = r.records.BulkWrite(ctx, writes, options.BulkWrite().SetOrdered(false))
	return err
}
