// Package routes is the community's HTTP interface.
package routes

import (
	"context"

	"github.com/newslett/newslett/community/internal/chat"
	"github.com/newslett/newslett/community/internal/likes"
	"github.com/newslett/newslett/community/internal/people"
	"github.com/newslett/newslett/community/internal/pictures"
	"github.com/newslett/newslett/community/internal/recommend"
	"github.com/newslett/newslett/community/internal/walls"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/server"
)

// Routes holds what the handlers need.
type Routes struct {
	People          *people.People
	Pictures        *pictures.Pictures
	Walls           *walls.Walls
	Likes           *likes.Likes
	Chats           *chat.Chats
	Recommender     *recommend.Recommender
	Guard           *auth.Guard
	MaxMemberTokens int
}

// Add puts the routes on a router.
func (h *Routes) Add(r *server.Router) {
	h.addAccounts(r)
	h.addTokens(r)
	h.addMembers(r)
	h.addFriends(r)
	h.addPictures(r)
	h.addWalls(r)
	h.addLikes(r)
	h.addChats(r)
}

func route(needs auth.Scope, method, path string, status int, id, summary string) server.Route {
	return server.Route{Needs: needs, Method: method, Path: api.Prefix + path, Status: status, ID: id, Summary: summary}
}

// answer adds a route for members, whose handler gets the caller's profile and returns the body.
func answer[I, O any](h *Routes, r *server.Router, route server.Route, handle func(context.Context, *people.Member, *I) (O, error)) {
	server.Handle(r, route, func(ctx context.Context, in *I) (*server.Body[O], error) {
		viewer, err := h.People.Viewer(ctx, auth.From(ctx))
		if err != nil {
			return nil, err
		}
		return server.Reply(handle(ctx, viewer, in))
	})
}

// act is answer for a route that has no body to give.
func act[I any](h *Routes, r *server.Router, route server.Route, handle func(context.Context, *people.Member, *I) error) {
	server.Handle(r, route, func(ctx context.Context, in *I) (*struct{}, error) {
		viewer, err := h.People.Viewer(ctx, auth.From(ctx))
		if err != nil {
			return nil, err
		}
		return nil, handle(ctx, viewer, in)
	})
}

// Named and Paged are parts of inputs. Huma reads only embedded types that are exported.
type (
	Named struct {
		UserName string `path:"userName"`
	}
	Paged struct {
		Limit  int    `query:"limit" default:"20" minimum:"1" maximum:"100"`
		Cursor string `query:"cursor" doc:"The value of next from an earlier page."`
	}
)
