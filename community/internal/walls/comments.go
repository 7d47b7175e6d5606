package walls

import (
	"context"
	"slices"
	"strconv"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/community/internal/people"
	"github.com/newslett/newslett/community/internal/words"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/problem"
)

type comment struct {
	ID     int64  `bson:"id"`
	Author string `bson:"author"`
	Text   string `bson:"text"`
}

// Comment replies to a post.
func (w *Walls) Comment(ctx context.Context, viewer *people.Member, id int64, text string) (api.Comment, error) {
	p, r, err := w.visible(ctx, viewer, id)
	if err != nil {
		return api.Comment{}, err
	}
	if !r.mayComment(p) {
		return api.Comment{}, problem.Forbidden.Errorf("only friends of its author or of the wall's owner may comment on a post")
	}
	c := comment{ID: w.nextID(), Author: viewer.Owner}
	if c.Text, err = words.Passage(text, w.maxTextBytes); err != nil {
		return api.Comment{}, err
	}
	withRoom := bson.M{"_id": id, "comments." + strconv.Itoa(w.limits.MaxPostComments-1): bson.M{"$exists": false}}
	result, err := w.posts.UpdateOne(ctx, withRoom, bson.M{"$push": bson.M{"comments": c}})
	if err == nil && result.MatchedCount == 0 {
		if _, _, err = w.visible(ctx, viewer, id); err == nil { // unless it was deleted just now
			err = problem.Conflict.Errorf("this post has reached the limit of %d comments (max-post-comments)", w.limits.MaxPostComments)
		}
	}
	return r.presentComment(p, c), err
}

// RemoveComment deletes a comment that the viewer wrote, even under a post that
// is now hidden from them, or one under a post that they may delete.
func (w *Walls) RemoveComment(ctx context.Context, viewer *people.Member, postID, id int64) error {
	pull := func(which bson.M) (bool, error) {
		result, err := w.posts.UpdateByID(ctx, postID, bson.M{"$pull": bson.M{"comments": which}})
		return err == nil && result.ModifiedCount > 0, err
	}
	if own, err := pull(bson.M{"id": id, "author": viewer.Owner}); own || err != nil {
		return err
	}
	p, r, err := w.visible(ctx, viewer, postID)
	switch {
	case err != nil:
	case !slices.ContainsFunc(p.Comments, func(c comment) bool { return c.ID == id && r.sees(c.Author) }):
		err = problem.NotFound.Errorf("there is no comment %d under this post", id)
	case !r.mayDelete(p):
		err = problem.Forbidden.Errorf("only its author, the post's author and the wall's owner may delete a comment")
	default:
		_, err = pull(bson.M{"id": id})
	}
	return err
}
