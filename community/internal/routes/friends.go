package routes

import (
	"context"

	"github.com/newslett/newslett/community/internal/people"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/server"
)

type peopleQuery struct {
	Prefix string `query:"q" maxLength:"200" doc:"The start of any word of a name."`
}

type graphQuery struct {
	Named
	Open string `query:"open" doc:"Somebody in the graph, whose friends of the first person's affiliation are wanted."`
}

func (h *Routes) addFriends(r *server.Router) {
	answer(h, r, route(auth.Read, "GET", "/friends", 200, "listFriends", "List your friends, requests and suggestions"),
		func(ctx context.Context, viewer *people.Member, _ *struct{}) (api.Friends, error) {
			return h.People.Friends(ctx, viewer)
		})
	answer(h, r, route(auth.Account, "PUT", "/friends/{userName}", 200, "befriend", "Ask somebody to be your friend, or accept"),
		func(ctx context.Context, viewer *people.Member, in *Named) (api.Person, error) {
			return h.People.Befriend(ctx, viewer, in.UserName)
		})
	act(h, r, route(auth.Account, "DELETE", "/friends/{userName}", 204, "unfriend", "Withdraw or reject a request, or end a friendship"),
		func(ctx context.Context, viewer *people.Member, in *Named) error {
			return h.People.Unfriend(ctx, viewer, in.UserName)
		})
	answer(h, r, route(auth.Read, "GET", "/people", 200, "findPeople", "Find up to ten members by name"),
		func(ctx context.Context, viewer *people.Member, in *peopleQuery) (api.People, error) {
			return h.People.Search(ctx, viewer, in.Prefix)
		})
	answer(h, r, route(auth.Read, "GET", "/people/{userName}", 200, "getPerson", "Read who a member is"),
		func(ctx context.Context, viewer *people.Member, in *Named) (api.PersonDetail, error) {
			return h.People.Person(ctx, viewer, in.UserName)
		})
	answer(h, r, route(auth.Read, "GET", "/people/{userName}/graph", 200, "getFriendGraph", "Start a friend graph, or open a person in it"),
		func(ctx context.Context, viewer *people.Member, in *graphQuery) (api.Graph, error) {
			return h.People.Graph(ctx, viewer, in.UserName, in.Open)
		})
}
