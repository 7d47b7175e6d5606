package walls

import (
	"cmp"
	"context"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/community/internal/paging"
	"github.com/newslett/newslett/community/internal/people"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/store"
)

const (
	pageComments = 20
	// maxMerged is how many ranges of an index MongoDB merges in order. For more it would sort all their posts.
	maxMerged = 200
	// maxReads bounds the work for one page. Where nearly all posts are hidden, the page is short.
	maxReads = 10
)

// Post returns one post with all its comments.
func (w *Walls) Post(ctx context.Context, viewer *people.Member, id int64) (api.Post, error) {
	p, r, err := w.visible(ctx, viewer, id)
	if err != nil {
		return api.Post{}, err
	}
	shown, err := w.presentAll(ctx, r, []*post{p})
	return shown[0], err
}

func (w *Walls) visible(ctx context.Context, viewer *people.Member, id int64) (*post, *reading, error) {
	r := &reading{viewer: viewer, cards: people.Cards{viewer.Owner: viewer}}
	found, err := store.All[*post](ctx, w.posts, bson.M{"_id": id})
	if err == nil {
		err = w.meet(ctx, r, found)
	}
	if err != nil || len(found) == 0 || !r.shows(found[0]) {
		return nil, nil, cmp.Or(err, problem.NotFound.Errorf("there is no post %d", id))
	}
	return found[0], r, nil
}

// Wall returns a page of what is on a member's wall.
func (w *Walls) Wall(ctx context.Context, viewer *people.Member, userName string, limit int, cursor string) (api.Posts, error) {
	owner, err := w.people.Named(ctx, userName)
	if err != nil {
		return api.Posts{}, err
	} else if !viewer.Sees(owner) {
		return api.Posts{}, people.ErrPrivate(owner)
	}
	r := &reading{viewer: viewer, cards: people.Cards{viewer.Owner: viewer, owner.Owner: owner}}
	return w.page(ctx, r, "wall", []string{owner.Owner}, func(p *post) bool { return r.shows(p) || r.lingers(p) }, limit, cursor)
}

// Timeline returns a page of what the viewer and their friends have written.
func (w *Walls) Timeline(ctx context.Context, viewer *people.Member, limit int, cursor string) (api.Posts, error) {
	r := &reading{viewer: viewer, cards: people.Cards{viewer.Owner: viewer}}
	once := func(p *post) bool { // of a friendship's two posts: the viewer's own, or else the first by name
		isTwin := p.Friend != "" && p.Author != viewer.Owner && viewer.Knows(p.Friend) && (p.Friend == viewer.Owner || p.Friend < p.Author)
		return !isTwin && r.shows(p)
	}
	return w.page(ctx, r, "author", append(slices.Clip(viewer.Friends), viewer.Owner), once, limit, cursor)
}

// page returns the latest posts whose field names one of the owners, and that are wanted.
// Of one that the viewer may not see, it gives only the id.
func (w *Walls) page(ctx context.Context, r *reading, field string, owners []string, wanted func(*post) bool, limit int, cursor string) (page api.Posts, err error) {
	before, err := paging.Before(cursor)
	if err != nil {
		return page, err
	}
	var posts []*post
	more := true
	for reads, size := 0, limit+limit/4+1; more && len(posts) <= limit && reads < maxReads; reads, size = reads+1, min(2*size, 200) {
		read, err := w.latest(ctx, field, owners, before, size)
		if err == nil {
			err = w.meet(ctx, r, read)
		}
		if err != nil {
			return page, err
		}
		more = len(read) == size
		for _, p := range read {
			if before = p.ID; wanted(p) {
				posts = append(posts, p)
			}
		}
	}
	if len(posts) > limit {
		posts, before, more = posts[:limit], posts[limit-1].ID, true
	}
	if more {
		page.Next = paging.Cursor(before)
	}
	for _, p := range posts {
		if !r.shows(p) {
			page.Hidden = append(page.Hidden, p.ID)
		}
	}
	posts = slices.DeleteFunc(posts, func(p *post) bool { return !r.shows(p) })
	page.Posts, err = w.presentAll(ctx, r, posts)
	for i, p := range posts {
		shown := &page.Posts[i]
		shown.Comments, shown.EarlierComments = shown.Comments[max(0, len(shown.Comments)-pageComments):], len(p.Comments) > pageComments
	}
	return page, err
}

func (w *Walls) latest(ctx context.Context, field string, owners []string, before int64, size int) (posts []*post, err error) {
	for some := range slices.Chunk(owners, maxMerged) {
		found, err := store.All[*post](ctx, w.posts, bson.M{field: bson.M{"$in": some}, "_id": bson.M{"$lt": before}},
			options.Find().SetHint(store.Keys(field, "_id")).SetSort(bson.M{"_id": -1}).SetLimit(int64(size)).SetBatchSize(int32(size)).
				SetProjection(bson.M{"comments": bson.M{"$slice": -pageComments - 1}}))
		if err != nil {
			return nil, err
		}
		posts = append(posts, found...)
	}
	slices.SortFunc(posts, func(a, b *post) int { return cmp.Compare(b.ID, a.ID) })
	return posts[:min(size, len(posts))], nil
}
