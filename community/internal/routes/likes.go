package routes

import (
	"context"
	"slices"

	"github.com/newslett/newslett/community/internal/people"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/server"
)

type (
	articlePath struct {
		ID uint32 `path:"articleId"`
	}
	recommendationsQuery struct {
		Limit int `query:"limit" default:"5" minimum:"1" maximum:"20"`
	}
	likedQuery struct {
		Among []int64 `query:"among" maxItems:"1000" doc:"Article ids, with commas between them."`
	}
)

func (h *Routes) addLikes(r *server.Router) {
	act(h, r, route(auth.Account, "PUT", "/likes/{articleId}", 204, "like", "Like an article"),
		func(ctx context.Context, viewer *people.Member, in *articlePath) error {
			return h.Likes.Like(ctx, viewer, in.ID)
		})
	act(h, r, route(auth.Account, "DELETE", "/likes/{articleId}", 204, "unlike", "Take a like back"),
		func(ctx context.Context, viewer *people.Member, in *articlePath) error {
			return h.Likes.Unlike(ctx, viewer, in.ID)
		})
	answer(h, r, route(auth.Read, "GET", "/likes", 200, "listLikes", "List the articles that you like"),
		func(ctx context.Context, viewer *people.Member, in *Paged) (api.Likes, error) {
			return h.Likes.Page(ctx, viewer.Owner, in.Limit, in.Cursor)
		})
	answer(h, r, route(auth.Read, "GET", "/likes/ids", 200, "listLikedIDs", "Say which articles you like"),
		func(ctx context.Context, viewer *people.Member, in *likedQuery) (api.Liked, error) {
			ids, err := h.Likes.Of(ctx, viewer.Owner)
			if len(in.Among) > 0 {
				ids = slices.DeleteFunc(ids, func(id uint32) bool { return !slices.Contains(in.Among, int64(id)) })
			}
			return api.Liked{IDs: ids}, err
		})
	answer(h, r, route(auth.Read, "GET", "/recommendations", 200, "listRecommendations", "List the articles that are recommended to you"),
		func(ctx context.Context, viewer *people.Member, in *recommendationsQuery) (api.Recommendations, error) {
			return h.Recommender.Latest(ctx, viewer, in.Limit)
		})
	answer(h, r, route(auth.Account, "POST", "/recommendations", 200, "recommendOthers", "Have others recommended"),
		func(ctx context.Context, viewer *people.Member, in *recommendationsQuery) (api.Recommendations, error) {
			return h.Recommender.Others(ctx, viewer, in.Limit)
		})
}
