package serve

import (
	"context"
	"errors"
	"net/http"
	"sync"

	contentinquiry "github.com/newslett/newslett/content-inquiry"
	feedconsumer "github.com/newslett/newslett/feed-consumer"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/server"
)

// Kind is one of Newslett's services.
type Kind struct {
	Name  string
	blank server.Service
	start func(context.Context, server.Env, *Settings) (server.Service, error)
}

// Kinds lists them all.
var Kinds = []Kind{
	{"feed-consumer", &feedconsumer.Service{}, func(ctx context.Context, env server.Env, s *Settings) (server.Service, error) {
		return feedconsumer.New(ctx, env, s.Feeds)
	}},
	{"content-inquiry", &contentinquiry.Service{}, func(_ context.Context, env server.Env, s *Settings) (server.Service, error) {
		return contentinquiry.New(env, s.Inquiry), nil
	}},
}

type versionAnswer struct {
	Version string `json:"version"`
}

// route adds the services' routes, and those that every process has.
func route(r *server.Router, services []server.Service) {
	for _, service := range services {
		service.Routes(r)
	}
	server.Handle(r, server.Route{Method: "GET", Path: "/status", ID: "status", Open: true, Summary: "204 once ready to answer correctly"},
		func(ctx context.Context, _ *struct{}) (*struct{}, error) {
			var err error
			for _, service := range services {
				err = errors.Join(err, service.Ready(ctx))
			}
			return nil, err
		})
	server.Handle(r, server.Route{Method: "GET", Path: "/version", ID: "version", Open: true, Summary: "The server's version"},
		func(context.Context, *struct{}) (*server.Body[versionAnswer], error) {
			return server.Reply(versionAnswer{r.Version}, nil)
		})

	// The document covers every service, whichever of them this process runs.
	everything := sync.OnceValue(func() *server.Router {
		all, blanks := server.NewRouter(r.Options), []server.Service{}
		for _, kind := range Kinds {
			blanks = append(blanks, kind.blank)
		}
		route(all, blanks)
		return all
	})
	r.HandleRaw(server.Route{Method: "GET", Path: api.Prefix + "/openapi.json", ID: "openAPI", Summary: "This document"},
		server.Raw{Gives: "application/json"}, func(w http.ResponseWriter, _ *http.Request) error {
			server.WriteJSON(w, everything().OpenAPI())
			return nil
		})
}
