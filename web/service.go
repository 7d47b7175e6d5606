// Package web is the service that draws the pages. It holds no logic: it calls
// the public API as the person who is signed in.
package web

import (
	"cmp"
	"context"
	"net"

	"github.com/newslett/newslett/pkg/server"
	"github.com/newslett/newslett/web/internal/pages"
)

// Config holds the service's settings.
type Config struct {
	APIURL string `name:"api-url" help:"Where the web app reaches the API, if not in its own process."`
}

// Service implements server.Service.
type Service struct{ site pages.Site }

// New returns the service of a process that listens at an address.
func New(env server.Env, config Config, own net.Addr) *Service {
	return &Service{pages.Site{APIURL: cmp.Or(config.APIURL, "http://"+own.String()), BaseURL: env.BaseURL}}
}

// Routes adds the pages.
func (s *Service) Routes(r *server.Router) { r.Pages(s.site.Handler(r)) }

// Run has nothing to do.
func (s *Service) Run(context.Context) {}

// Ready is always nil, for each page says if the API does not answer.
func (s *Service) Ready(context.Context) error { return nil }
