// Package web is the service that draws the pages. It holds no logic: it calls
// the public API as the person who is signed in.
package web

import (
	"context"

	"github.com/newslett/newslett/pkg/server"
)

// Config holds the service's settings.
type Config struct {
	APIURL string `name:"api-url" help:"Where the web app reaches the API, if not in its own process."`
}

// Service implements server.Service.
type Service struct{}

// New returns the service.
func New(server.Env, Config) *Service { return &Service{} }

// Routes adds the service's routes.
func (s *Service) Routes(*server.Router) {}

// Run has nothing to do.
func (s *Service) Run(context.Context) {}

// Ready is always nil, for each page says if the API does not answer.
func (s *Service) Ready(context.Context) error { return nil }
