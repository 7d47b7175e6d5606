package routes

import (
	"context"

	"github.com/newslett/newslett/community/internal/people"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/server"
)

type (
	wallQuery struct {
		Named
		Paged
	}
	newPost struct {
		Named
		Body api.NewPost
	}
	postPath struct {
		ID int64 `path:"id"`
	}
	newComment struct {
		Post int64 `path:"id"`
		Body api.Words
	}
	commentPath struct {
		Post    int64 `path:"id"`
		Comment int64 `path:"comment"`
	}
)

func (h *Routes) addWalls(r *server.Router) {
	answer(h, r, route(auth.Read, "GET", "/timeline", 200, "getTimeline", "Read your and your friends' posts"),
		func(ctx context.Context, viewer *people.Member, in *Paged) (api.Posts, error) {
			return h.Walls.Timeline(ctx, viewer, in.Limit, in.Cursor)
		})
	answer(h, r, route(auth.Read, "GET", "/walls/{userName}", 200, "getWall", "Read a wall"),
		func(ctx context.Context, viewer *people.Member, in *wallQuery) (api.Posts, error) {
			return h.Walls.Wall(ctx, viewer, in.UserName, in.Limit, in.Cursor)
		})
	answer(h, r, route(auth.Account, "POST", "/walls/{userName}", 201, "addPost", "Post, or share an article, on your wall or a friend's"),
		func(ctx context.Context, viewer *people.Member, in *newPost) (api.Post, error) {
			return h.Walls.Add(ctx, viewer, in.UserName, in.Body)
		})
	answer(h, r, route(auth.Read, "GET", "/posts/{id}", 200, "getPost", "Read a post with all its comments"),
		func(ctx context.Context, viewer *people.Member, in *postPath) (api.Post, error) {
			return h.Walls.Post(ctx, viewer, in.ID)
		})
	act(h, r, route(auth.Account, "DELETE", "/posts/{id}", 204, "removePost", "Delete a post"),
		func(ctx context.Context, viewer *people.Member, in *postPath) error {
			return h.Walls.Remove(ctx, viewer, in.ID)
		})
	answer(h, r, route(auth.Account, "POST", "/posts/{id}/comments", 201, "addComment", "Comment on a post"),
		func(ctx context.Context, viewer *people.Member, in *newComment) (api.Comment, error) {
			return h.Walls.Comment(ctx, viewer, in.Post, in.Body.Text)
		})
	act(h, r, route(auth.Account, "DELETE", "/posts/{id}/comments/{comment}", 204, "removeComment", "Delete a comment"),
		func(ctx context.Context, viewer *people.Member, in *commentPath) error {
			return h.Walls.RemoveComment(ctx, viewer, in.Post, in.Comment)
		})
}
