package articlelog

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/story"
)

// stories is a writer's memory of the latest articles, whoever stored them.
type stories struct {
	articles *mongo.Collection
	memory   story.Memory
	through  article.ID
	// unsure counts the last articles, whose commit has not been confirmed.
	unsure int
}

// undo forgets the articles of a commit that failed, for their ids may go to others.
func (s *stories) undo() {
	s.through, s.unsure = s.through-article.ID(s.unsure), 0
	s.memory.Forget(s.through)
}

var errFarEnough = errors.New("the rest are too old")

// catchUp takes in the recent articles up to an id that it has not met.
func (s *stories) catchUp(ctx context.Context, through article.ID) error {
	if s.through >= through {
		return nil
	}
	type met struct {
		article.Article
		print *story.Print
	}
	var latestFirst []met
	err := store.Each(ctx, s.articles, bson.M{"_id": bson.M{"$gt": s.through, "$lte": through}}, func(a *article.Article) error {
		if time.Since(a.Arrived) > story.Window {
			return errFarEnough
		}
		print := story.PrintOf(a)
		a.Text = ""
		latestFirst = append(latestFirst, met{*a, print})
		return nil
	}, options.Find().SetProjection(wholeArticle).SetSort(bson.M{"_id": -1}).SetLimit(story.Reach).SetBatchSize(1024))
	if err != nil && !errors.Is(err, errFarEnough) {
		return err
	}
	for _, m := range slices.Backward(latestFirst) {
		s.memory.Add(&m.Article, m.print)
	}
	s.through = through
	return nil
}

// Headings is Articles for callers that only list them, as the copies of a story are listed.
func (l *Log) Headings(ctx context.Context, ids []article.ID) (map[article.ID]*article.Article, error) {
	return l.load(ctx, ids, bson.M{"source": 1, "title": 1, "link": 1, "published": 1})
}
