package source

import (
	"context"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/store"
)

// Glance is as much of a source as it takes to filter and order a list. Thousands
// are read for one page, so the server cuts them down to a few flat fields.
type Glance struct {
	ID          ID        `bson:"_id"`
	URL         string    `bson:"url"`
	LastChanged time.Time `bson:"changed"`
	Failing     bool      `bson:"failing"`
	// Waiting is set until its first poll.
	Waiting       bool `bson:"waiting"`
	SummariesOnly bool `bson:"summaries"`
}

var glance = bson.M{
	"url":       bson.M{"$ifNull": bson.A{"$state.movedTo", "$settings.url"}},
	"changed":   "$state.lastChanged",
	"failing":   bson.M{"$or": bson.A{"$state.lastError", "$state.textError"}},
	"waiting":   bson.M{"$and": bson.A{"$polled", bson.M{"$not": bson.M{"$or": bson.A{"$state.lastChecked", "$state.offline"}}}}},
	"summaries": "$state.summariesOnly",
}

// Glances returns one for each of the sources that exists.
func (s *Store) Glances(ctx context.Context, ids []ID) (map[ID]Glance, error) {
	glances := make(map[ID]Glance, len(ids))
	err := store.Each(ctx, s.sources, bson.M{"_id": bson.M{"$in": ids}}, func(g *Glance) error {
		glances[g.ID] = *g
		return nil
	}, options.Find().SetProjection(glance).SetBatchSize(int32(len(ids)+1)))
	return glances, err
}
