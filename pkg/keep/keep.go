// Package keep says which articles members like or share, and so must outlive
// their age. The community writes the two collections; this only reads them.
package keep

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/store"
)

// The collections that name articles, and the indexed field in which each does.
const (
	Likes, LikesField = "like", "articles"
	Posts, PostsField = "post", "article"
)

// Wanted returns those of the articles that anybody likes or shares.
func Wanted(ctx context.Context, s *store.Store, ids []article.ID) (map[article.ID]bool, error) {
	wanted := make(map[article.ID]bool)
	if len(ids) == 0 {
		return wanted, nil
	}
	named := map[article.ID]bool{}
	for collection, field := range map[string]string{Likes: LikesField, Posts: PostsField} {
		// This brings the other likes of whoever likes one, too.
		found, err := store.Distinct[article.ID](ctx, s.Collection(collection), field, bson.M{field: bson.M{"$in": ids}})
		if err != nil {
			return nil, err
		}
		for _, id := range found {
			named[id] = true
		}
	}
	for _, id := range ids {
		if named[id] {
			wanted[id] = true
		}
	}
	return wanted, nil
}
