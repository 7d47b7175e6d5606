// Package walls keeps posts and their comments, and decides who reads them.
package walls

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/newslett/newslett/community/internal/likes"
	"github.com/newslett/newslett/community/internal/people"
	"github.com/newslett/newslett/community/internal/words"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/keep"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/store"
)

// Limits are the settings of walls.
type Limits struct {
	MaxMemberPosts  int `default:"10000" help:"Most posts that a member can have."`
	MaxPostComments int `default:"500" help:"Most comments under one post."`
}

// Walls is the only writer of the post collection.
type Walls struct {
	posts        *mongo.Collection
	people       *people.People
	likes        *likes.Likes
	limits       Limits
	maxTextBytes int
	lastID       atomic.Int64
}

// post holds its comments, so that one read has both and one delete removes both.
type post struct {
	ID       int64      `bson:"_id"`
	Kind     string     `bson:"kind"`
	Author   string     `bson:"author"`
	Wall     string     `bson:"wall"`
	Text     string     `bson:"text"`
	Friend   string     `bson:"friend,omitempty"`
	Article  article.ID `bson:"article,omitempty"`
	Comments []comment  `bson:"comments,omitempty"`
}

// Open prepares the collection.
func Open(ctx context.Context, s *store.Store, p *people.People, l *likes.Likes, limits Limits, maxTextBytes int) (*Walls, error) {
	w := &Walls{posts: s.Collection(keep.Posts), people: p, likes: l, limits: limits, maxTextBytes: maxTextBytes}
	return w, store.EnsureIndexes(ctx, w.posts, store.Index("author", "_id"), store.Index("wall", "_id"),
		store.SparseIndex("friend"), store.SparseIndex("comments.author"), store.SparseIndex(keep.PostsField))
}

// nextID returns the time in microseconds, or just after the last id. So ids
// order posts across replicas, with no counter for all writers to queue at.
func (w *Walls) nextID() int64 {
	for {
		last := w.lastID.Load()
		if next := max(last+1, time.Now().UnixMicro()); w.lastID.CompareAndSwap(last, next) {
			return next
		}
	}
}

func created(id int64) time.Time { return time.UnixMicro(id).Truncate(time.Millisecond) }

// Add writes on the viewer's wall or a friend's.
func (w *Walls) Add(ctx context.Context, viewer *people.Member, wall string, draft api.NewPost) (_ api.Post, err error) {
	owner, err := w.people.Named(ctx, wall)
	if err != nil {
		return api.Post{}, err
	}
	if !viewer.Knows(owner.Owner) {
		return api.Post{}, problem.Forbidden.Errorf("only %s and their friends may post on this wall", owner.UserName)
	}
	p := &post{Kind: api.PostStatus, Author: viewer.Owner, Wall: owner.Owner, Article: draft.ArticleID}
	if p.Article == 0 || strings.TrimSpace(draft.Text) != "" {
		if p.Text, err = words.Passage(draft.Text, w.maxTextBytes); err != nil {
			return api.Post{}, err
		}
	}
	r := reading{viewer: viewer, cards: people.Cards{viewer.Owner: viewer, owner.Owner: owner}}
	if p.Article != 0 {
		story, err := w.likes.Story(ctx, viewer.Owner, p.Article)
		if err != nil {
			return api.Post{}, err
		}
		r.stories = map[article.ID]*api.Story{p.Article: story}
	}
	stored, err := w.insert(ctx, p)
	if err == nil && !stored {
		err = problem.Conflict.Errorf("you have reached the limit of %d posts (max-member-posts); delete some", w.limits.MaxMemberPosts)
	}
	if stored && p.Article != 0 {
		ctx = context.WithoutCancel(ctx) // or a client that leaves could store a share with no claim
		if err := w.likes.Claim(ctx, p.Article); err != nil {
			return api.Post{}, cmp.Or(w.Remove(ctx, viewer, p.ID), err)
		}
	}
	return r.present(p), err
}

// insert reports false if the author is at the limit.
func (w *Walls) insert(ctx context.Context, p *post) (stored bool, err error) {
	if n, err := w.posts.CountDocuments(ctx, bson.M{"author": p.Author}); err != nil || n >= int64(w.limits.MaxMemberPosts) {
		return false, err
	}
	for {
		p.ID = w.nextID()
		if _, err := w.posts.InsertOne(ctx, p); !mongo.IsDuplicateKeyError(err) { // or another replica had the same microsecond
			return err == nil, err
		}
	}
}

// Announce makes the automatic post of an event. A member at the limit goes without.
func (w *Walls) Announce(ctx context.Context, e people.Event) error {
	automatic := func(m *people.Member, p post) error {
		p.Author, p.Wall = m.Owner, m.Owner
		_, err := w.insert(ctx, &p)
		return err
	}
	switch e.Kind {
	case people.ChangedAffiliation:
		return automatic(e.Member, post{Kind: api.PostAffiliation, Text: "is now at " + e.Member.Affiliation})
	case people.ChangedInterests:
		return automatic(e.Member, post{Kind: api.PostInterests, Text: "is now interested in " + strings.Join(e.Member.Interests, ", ")})
	case people.Befriended: // one each, so that each is as private as its author
		if err := automatic(e.Member, post{Kind: api.PostFriendship, Friend: e.Other.Owner}); err != nil {
			return err
		}
		return automatic(e.Other, post{Kind: api.PostFriendship, Friend: e.Member.Owner})
	case people.Unfriended:
		both := bson.M{"$in": bson.A{e.Member.Owner, e.Other.Owner}}
		_, err := w.posts.DeleteMany(ctx, bson.M{"friend": both, "author": both})
		return err
	}
	return nil
}

// Remove deletes a post that the viewer wrote, or that is on their wall.
func (w *Walls) Remove(ctx context.Context, viewer *people.Member, id int64) error {
	result, err := w.posts.DeleteOne(ctx, bson.M{"_id": id, "$or": bson.A{bson.M{"author": viewer.Owner}, bson.M{"wall": viewer.Owner}}})
	if err != nil || result.DeletedCount > 0 {
		return err
	}
	if _, _, err := w.visible(ctx, viewer, id); err != nil {
		return err
	}
	return problem.Forbidden.Errorf("only its author and the wall's owner may delete a post")
}

// Erase deletes what a member wrote, what is on their wall, and the posts of their friendships.
func (w *Walls) Erase(ctx context.Context, owner string) error {
	_, postsErr := w.posts.DeleteMany(ctx, bson.M{"$or": bson.A{bson.M{"author": owner}, bson.M{"wall": owner}, bson.M{"friend": owner}}})
	_, commentsErr := w.posts.UpdateMany(ctx, bson.M{"comments.author": owner}, bson.M{"$pull": bson.M{"comments": bson.M{"author": owner}}})
	return errors.Join(postsErr, commentsErr)
}
