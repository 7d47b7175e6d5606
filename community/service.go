// Package community is the service for people: their accounts, sessions and tokens.
package community

import (
	"context"

	"github.com/newslett/newslett/community/internal/people"
	"github.com/newslett/newslett/community/internal/routes"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/server"
	"github.com/newslett/newslett/pkg/store"
)

// Config holds the service's settings.
type Config struct {
	MaxMemberTokens int `default:"100" help:"Most API tokens that a member can have."`
}

// Service implements server.Service.
type Service struct {
	routes routes.Routes
	store  *store.Store
}

// New returns the service.
func New(_ context.Context, env server.Env, config Config) (*Service, error) {
	return &Service{routes.Routes{People: people.New(env.Store, env.Guard), Guard: env.Guard, MaxMemberTokens: config.MaxMemberTokens}, env.Store}, nil
}

// Routes adds the service's routes.
func (s *Service) Routes(r *server.Router) { s.routes.Add(r) }

// Run erases deleted members' profiles until ctx ends.
func (s *Service) Run(ctx context.Context) {
	s.routes.Guard.Accounts.Eraser(auth.Community, s.routes.People.Erase)(ctx)
}

// Ready reports whether the store answers.
func (s *Service) Ready(ctx context.Context) error { return s.store.Ping(ctx) }
