package recommend

import (
	"cmp"
	"context"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/community/internal/people"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/article"
)

// Latest returns the best of a member's latest run. If nothing is left of that,
// or it is a stopgap that they have not seen, and another could do better, it makes one first.
func (r *Recommender) Latest(ctx context.Context, viewer *people.Member, limit int) (best api.Recommendations, err error) {
	rec, err := r.record(ctx, viewer.Owner)
	if err != nil {
		return best, err
	}
	if stopgap := len(rec.Picks) > 0 && rec.Picks[0].Reason == byDate && len(rec.Served) == 0; !stopgap {
		if best, err = r.serve(ctx, viewer, rec, limit); err != nil || len(best.Articles) > 0 {
			return best, err
		}
	}
	counters, err := r.store.Counters(ctx)
	if err != nil {
		return best, err
	}
	if rec.Due || rec.News != newsOf(counters) {
		return r.after(ctx, viewer, rec, limit)
	}
	return r.serve(ctx, viewer, rec, limit)
}

// Others makes a run, and returns its best.
func (r *Recommender) Others(ctx context.Context, viewer *people.Member, limit int) (api.Recommendations, error) {
	rec, err := r.record(ctx, viewer.Owner)
	if err != nil {
		return api.Recommendations{}, err
	}
	return r.after(ctx, viewer, rec, limit)
}

func (r *Recommender) after(ctx context.Context, viewer *people.Member, rec *record, limit int) (api.Recommendations, error) {
	if err := r.run(ctx, rec); err != nil {
		return api.Recommendations{}, err
	}
	rec, err := r.record(ctx, viewer.Owner)
	if err != nil {
		return api.Recommendations{}, err
	}
	return r.serve(ctx, viewer, rec, limit)
}

func (r *Recommender) record(ctx context.Context, owner string) (*record, error) {
	var rec record
	return &rec, r.records.FindOne(ctx, bson.M{"_id": owner}).Decode(&rec)
}

// serve checks the picks again, since the member may have liked one or lost
// sight of it. It gives none that it has not recorded as shown.
func (r *Recommender) serve(ctx context.Context, viewer *people.Member, rec *record, limit int) (api.Recommendations, error) {
	for {
		best, err := r.present(ctx, viewer, rec, limit)
		var unrecorded []article.ID
		for _, story := range best.Articles {
			if !slices.Contains(rec.Served, story.ID) {
				unrecorded = append(unrecorded, story.ID)
			}
		}
		if err != nil || len(unrecorded) == 0 {
			return best, err
		}
		result, err := r.records.UpdateOne(ctx, bson.M{"_id": rec.Owner, "run": rec.Run}, bson.M{"$addToSet": bson.M{"served": bson.M{"$each": unrecorded}}})
		if err != nil || result.MatchedCount > 0 {
			return best, err
		}
		if rec, err = r.record(ctx, viewer.Owner); err != nil { // there is a newer run
			return best, err
		}
	}
}

func (r *Recommender) present(ctx context.Context, viewer *people.Member, rec *record, limit int) (api.Recommendations, error) {
	best := api.Recommendations{Articles: []api.Story{}, Refreshing: rec.Due}
	var ids []article.ID
	var friends []string
	for _, p := range rec.Picks {
		if ids = append(ids, p.Article); p.Reason == byFriend && viewer.Knows(p.Via) {
			friends = append(friends, p.Via)
		}
	}
	stories, storiesErr := r.likes.Stories(ctx, viewer.Owner, ids)
	cards, err := r.people.Cards(ctx, friends...)
	for _, p := range rec.Picks {
		if story := stories[p.Article]; story != nil && !story.Liked && !slices.Contains(rec.Earlier, p.Article) && len(best.Articles) < limit {
			story.Reason = p.explain(viewer, cards, story)
			best.Articles = append(best.Articles, *story)
		}
	}
	return best, cmp.Or(storiesErr, err)
}

// The reasons for a pick, as they are stored.
const (
	byFriend   = "friend"
	byAlike    = "alike"
	byInterest = "interest"
	byTaste    = "taste"
	byDate     = "date"
)

// explain names only a present friend or interest. Any other category might be somebody else's label.
func (p pick) explain(viewer *people.Member, friends people.Cards, story *api.Story) string {
	switch p.Reason {
	case byFriend:
		if friend := friends[p.Via]; friend != nil {
			return "Liked by your friend " + friend.FullName
		}
		return "Liked by another member"
	case byAlike:
		return "Liked by members who like what you like"
	case byInterest:
		for _, interest := range viewer.Interests {
			if people.CategoryKey(interest) == p.Via {
				return "You are interested in " + interest
			}
		}
		return "You were interested in its topic"
	case byTaste:
		return "On a topic of articles that you like"
	}
	return "The latest from " + story.Feed
}
