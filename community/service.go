// Package community is the service for people: their accounts, friends, walls,
// chats, likes and recommendations.
package community

import (
	"context"
	"errors"

	"github.com/newslett/newslett/community/internal/chat"
	"github.com/newslett/newslett/community/internal/likes"
	"github.com/newslett/newslett/community/internal/people"
	"github.com/newslett/newslett/community/internal/pictures"
	"github.com/newslett/newslett/community/internal/recommend"
	"github.com/newslett/newslett/community/internal/routes"
	"github.com/newslett/newslett/community/internal/walls"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/catalog"
	"github.com/newslett/newslett/pkg/follow"
	"github.com/newslett/newslett/pkg/server"
	"github.com/newslett/newslett/pkg/store"
)

// Config holds the service's settings.
type Config struct {
	MaxMemberTokens int                `default:"100" help:"Most API tokens that a member can have."`
	MaxFriends      int                `default:"1000" help:"Most friends that a member can have, with their requests sent, and most requests waiting for them."`
	MaxMemberLikes  int                `default:"10000" help:"Most articles that a member can like."`
	MaxTextBytes    int                `default:"8192" help:"Longest post, comment or chat message."`
	Walls           walls.Limits       `embed:""`
	Pictures        pictures.Limits    `embed:""`
	Chats           chat.Limits        `embed:""`
	Recommend       recommend.Settings `embed:""`
}

// Service implements server.Service.
type Service struct {
	routes routes.Routes
	store  *store.Store
}

// New prepares the store and returns the service.
func New(ctx context.Context, env server.Env, config Config) (*Service, error) {
	s := &Service{routes.Routes{Guard: env.Guard, MaxMemberTokens: config.MaxMemberTokens}, env.Store}
	parts, sources := &s.routes, catalog.New(follow.New(env.Store))
	var errs [6]error
	parts.People, errs[0] = people.Open(ctx, env.Store, env.Guard, config.MaxFriends)
	parts.Pictures, errs[1] = pictures.Open(ctx, env.Store, parts.People, config.Pictures)
	parts.Likes, errs[2] = likes.Open(ctx, env.Store, sources, config.MaxMemberLikes)
	parts.Walls, errs[3] = walls.Open(ctx, env.Store, parts.People, parts.Likes, config.Walls, config.MaxTextBytes)
	parts.Chats, errs[4] = chat.Open(ctx, env.Store, parts.People, env.Guard.Credentials, config.Chats, config.MaxTextBytes)
	parts.Recommender, errs[5] = recommend.Open(ctx, env.Store, parts.People, parts.Likes, sources, config.Recommend, env.Log)
	parts.People.Announce, parts.Likes.Changed = s.announce, parts.Recommender.Liked
	return s, errors.Join(errs[:]...)
}

func (s *Service) announce(ctx context.Context, e people.Event) error {
	for _, tell := range []func(context.Context, people.Event) error{s.routes.Walls.Announce, s.routes.Chats.Announce, s.routes.Recommender.Announce} {
		if err := tell(ctx, e); err != nil {
			return err
		}
	}
	return nil
}

// erase takes the profile first. From then on nothing of the member's is shown, and nobody can address them.
func (s *Service) erase(ctx context.Context, owner string) error {
	parts := s.routes
	if err := parts.People.Erase(ctx, owner); err != nil {
		return err
	}
	return errors.Join(parts.Walls.Erase(ctx, owner), parts.Chats.Erase(ctx, owner), parts.Pictures.Erase(ctx, owner), parts.Likes.Erase(ctx, owner))
}

// Routes adds the service's routes.
func (s *Service) Routes(r *server.Router) { s.routes.Add(r) }

// Run serves chats, makes recommendations and erases deleted members until ctx ends.
func (s *Service) Run(ctx context.Context) {
	server.RunAll(ctx, s.routes.Chats.Run, s.routes.Recommender.Run, s.routes.Guard.Accounts.Eraser(auth.Community, s.erase))
}

// Ready reports whether the store answers.
func (s *Service) Ready(ctx context.Context) error { return s.store.Ping(ctx) }
