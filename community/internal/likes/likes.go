// Package likes keeps which articles each member likes, and shows articles as a member may see them.
package likes

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/community/internal/paging"
	"github.com/newslett/newslett/community/internal/people"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/articlelog"
	"github.com/newslett/newslett/pkg/catalog"
	"github.com/newslett/newslett/pkg/follow"
	"github.com/newslett/newslett/pkg/keep"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/store"
)

// Likes is the only writer of the like collection.
type Likes struct {
	store   *store.Store
	lists   *mongo.Collection
	catalog *catalog.Catalog
	limit   int
	// Changed is told of each like that was given or taken back.
	Changed func(context.Context, *people.Member) error
}

// List is one member's likes, in the order in which they were given.
type List struct {
	Owner    string       `bson:"_id"`
	Articles []article.ID `bson:"articles"`
}

// Open prepares the collection.
func Open(ctx context.Context, s *store.Store, sources *catalog.Catalog, limit int) (*Likes, error) {
	l := &Likes{store: s, lists: s.Collection(keep.Likes), catalog: sources, limit: limit}
	return l, store.EnsureIndexes(ctx, l.lists, store.Index(keep.LikesField))
}

// Like adds an article that the member may see.
func (l *Likes) Like(ctx context.Context, m *people.Member, id article.ID) error {
	story, err := l.Story(ctx, m.Owner, id)
	if err != nil {
		return err
	} else if story.Liked { // perhaps by a call that did not get to the end
		return l.Claim(ctx, id)
	}
	if _, err := l.lists.UpdateByID(ctx, m.Owner, bson.M{"$setOnInsert": bson.M{"articles": bson.A{}}}, options.UpdateOne().SetUpsert(true)); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // or a client that leaves could store a like that nobody is told of
	withRoom := bson.M{"_id": m.Owner, "articles." + strconv.Itoa(l.limit-1): bson.M{"$exists": false}}
	result, err := l.lists.UpdateOne(ctx, withRoom, bson.M{"$addToSet": bson.M{"articles": id}})
	if err != nil {
		return err
	} else if result.MatchedCount == 0 {
		return problem.Conflict.Errorf("you have reached the limit of %d likes (max-member-likes); take one back", l.limit)
	}
	if err := l.Claim(ctx, id); err != nil {
		return cmp.Or(l.Unlike(ctx, m, id), err)
	}
	return l.Changed(ctx, m)
}

// Claim follows the storing of a like or a share, and fails if the article has expired meanwhile.
func (l *Likes) Claim(ctx context.Context, id article.ID) error {
	kept, err := articlelog.New(l.store).Claim(ctx, id)
	if err == nil && !kept {
		err = problem.NotFound.Errorf("article %d has just been removed", id)
	}
	return err
}

// Unlike takes a like back, even of an article that is gone.
func (l *Likes) Unlike(ctx context.Context, m *people.Member, id article.ID) error {
	ctx = context.WithoutCancel(ctx) // as in Like
	result, err := l.lists.UpdateByID(ctx, m.Owner, bson.M{"$pull": bson.M{"articles": id}})
	if err != nil || result.ModifiedCount == 0 {
		return err
	}
	return l.Changed(ctx, m)
}

// Of returns a member's likes, in the order in which they were given.
func (l *Likes) Of(ctx context.Context, owner string) ([]article.ID, error) {
	list := List{Articles: []article.ID{}}
	if err := l.lists.FindOne(ctx, bson.M{"_id": owner}).Decode(&list); !errors.Is(err, mongo.ErrNoDocuments) {
		return list.Articles, err
	}
	return list.Articles, nil
}

// Each visits the named members' likes, or if owners is nil, everybody's.
func (l *Likes) Each(ctx context.Context, owners []string, visit func(*List) error) error {
	return store.Each(ctx, l.lists, people.Among(owners), visit, store.ByID())
}

// Page returns the liked articles that the member can still see, the last liked first.
func (l *Likes) Page(ctx context.Context, owner string, limit int, cursor string) (page api.Likes, err error) {
	before, cursorErr := paging.Before(cursor)
	ids, err := l.Of(ctx, owner)
	if err := errors.Join(cursorErr, err); err != nil {
		return page, err
	}
	ids = ids[:min(before, int64(len(ids)))]
	if from := len(ids) - limit; from > 0 {
		ids, page.Next = ids[from:], paging.Cursor(int64(from))
	}
	stories, err := l.Stories(ctx, owner, ids)
	page.Articles = []api.Story{}
	for _, id := range slices.Backward(ids) {
		if story := stories[id]; story != nil {
			page.Articles = append(page.Articles, *story)
		}
	}
	return page, err
}

// Story returns an article that a member may see.
func (l *Likes) Story(ctx context.Context, owner string, id article.ID) (*api.Story, error) {
	stories, err := l.Stories(ctx, owner, []article.ID{id})
	if err == nil && stories[id] == nil {
		err = problem.NotFound.Errorf("there is no article %d", id)
	}
	return stories[id], err
}

// Stories returns those of the articles that exist, and that a member may see just now.
func (l *Likes) Stories(ctx context.Context, owner string, ids []article.ID) (map[article.ID]*api.Story, error) {
	stories := make(map[article.ID]*api.Story, len(ids))
	if len(ids) == 0 {
		return stories, nil
	}
	counters, err := l.store.Counters(ctx)
	if err != nil {
		return nil, err
	}
	if err := l.catalog.Advance(ctx, counters[follow.Version]); err != nil {
		return nil, err
	}
	view := l.catalog.View(owner)
	err = articlelog.New(l.store).Outlines(ctx, ids, func(a *article.Article) {
		if labels := view.Labels(a.Source, a.ID); labels != nil {
			stories[a.ID] = &api.Story{ID: a.ID, Title: a.Title, Link: a.Link, Feed: labels.Name, Published: a.Published.UTC()}
		}
	})
	if err != nil {
		return nil, err
	}
	liked, err := l.Of(ctx, owner)
	for _, id := range liked {
		if story := stories[id]; story != nil {
			story.Liked = true
		}
	}
	return stories, err
}

// Erase deletes a member's likes.
func (l *Likes) Erase(ctx context.Context, owner string) error {
	_, err := l.lists.DeleteOne(ctx, bson.M{"_id": owner})
	return err
}
