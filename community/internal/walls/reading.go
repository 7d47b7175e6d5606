package walls

import (
	"context"
	"maps"

	"github.com/newslett/newslett/community/internal/people"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/article"
)

// reading is one viewer's look at some posts. Every post and comment leaves the package through it.
type reading struct {
	viewer  *people.Member
	cards   people.Cards
	stories map[article.ID]*api.Story
}

// meet loads the cards of all whom the posts name.
func (w *Walls) meet(ctx context.Context, r *reading, posts []*post) error {
	var unmet []string
	need := func(owner string) {
		if owner != "" && r.cards[owner] == nil {
			unmet = append(unmet, owner)
		}
	}
	for _, p := range posts {
		need(p.Author)
		need(p.Wall)
		need(p.Friend)
		for _, c := range p.Comments {
			need(c.Author)
		}
	}
	cards, err := w.people.Cards(ctx, unmet...)
	maps.Copy(r.cards, cards)
	return err
}

func (r *reading) sees(owner string) bool { return r.viewer.Sees(r.cards[owner]) }

// shows reports whether the viewer may see a post. One that names a deleted member is about to be erased.
func (r *reading) shows(p *post) bool {
	if r.cards[p.Wall] == nil || p.Friend != "" && r.cards[p.Friend] == nil {
		return false
	}
	return p.Author == r.viewer.Owner || r.sees(p.Author) && r.sees(p.Wall)
}

// lingers reports whether a post is on the viewer's wall but hidden from them, since its
// author is private and a friend no more. The author's friends may still read it there.
func (r *reading) lingers(p *post) bool {
	return p.Wall == r.viewer.Owner && r.cards[p.Author] != nil && !r.sees(p.Author)
}

func (r *reading) mayComment(p *post) bool {
	return r.sees(p.Wall) && (r.viewer.Knows(p.Author) || r.viewer.Knows(p.Wall))
}

func (r *reading) mayDelete(p *post) bool {
	return p.Author == r.viewer.Owner || p.Wall == r.viewer.Owner
}

// presentAll shows posts that the viewer may see, with the articles that they share.
func (w *Walls) presentAll(ctx context.Context, r *reading, posts []*post) (shown []api.Post, err error) {
	var shared []article.ID
	for _, p := range posts {
		if p.Article != 0 {
			shared = append(shared, p.Article)
		}
	}
	r.stories, err = w.likes.Stories(ctx, r.viewer.Owner, shared)
	shown = make([]api.Post, len(posts))
	for i, p := range posts {
		shown[i] = r.present(p)
	}
	return shown, err
}

func (r *reading) present(p *post) api.Post {
	wall := r.cards[p.Wall]
	shown := api.Post{
		ID: p.ID, Byline: r.cards[p.Author].Byline(created(p.ID)), Kind: p.Kind, Text: p.Text, Wall: wall.UserName, WallName: wall.FullName,
		Article: r.stories[p.Article], ArticleHidden: p.Article != 0 && r.stories[p.Article] == nil,
		Comments: []api.Comment{}, CanComment: r.mayComment(p), CanDelete: r.mayDelete(p),
	}
	if friend := r.cards[p.Friend]; friend != nil {
		shown.Friend, shown.Text = new(r.viewer.Describe(friend)), "is now friends with "+friend.FullName
	}
	for _, c := range p.Comments {
		// An author keeps their post on a wall that has closed to them, but not what is said there.
		if c.Author == r.viewer.Owner || r.sees(c.Author) && r.sees(p.Wall) {
			shown.Comments = append(shown.Comments, r.presentComment(p, c))
		}
	}
	return shown
}

func (r *reading) presentComment(p *post, c comment) api.Comment {
	return api.Comment{ID: c.ID, Byline: r.cards[c.Author].Byline(created(c.ID)), Text: c.Text, CanDelete: c.Author == r.viewer.Owner || r.mayDelete(p)}
}
