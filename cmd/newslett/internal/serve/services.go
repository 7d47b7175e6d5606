package serve

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"sync"

	"github.com/newslett/newslett/community"
	contentinquiry "github.com/newslett/newslett/content-inquiry"
	feedconsumer "github.com/newslett/newslett/feed-consumer"
	"github.com/newslett/newslett/notifier"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/server"
	"github.com/newslett/newslett/web"
)

// Kind is one of Newslett's services.
type Kind struct {
	Name  string
	blank server.Service
	start func(context.Context, server.Env, *Settings, listeners) (server.Service, error)
	// ports names the settings of its own ports, and ownHTTP the one of them that serves its routes.
	ports   []string
	ownHTTP string
}

// listeners holds the open ports, by their settings.
type listeners map[string]net.Listener

// Kinds lists them all.
var Kinds = []Kind{{
	Name: "feed-consumer", blank: &feedconsumer.Service{}, ports: []string{readerPort},
	start: func(ctx context.Context, env server.Env, s *Settings, open listeners) (server.Service, error) {
		return feedconsumer.New(ctx, env, s.Feeds, open[readerPort])
	},
}, {
	Name: "content-inquiry", blank: &contentinquiry.Service{},
	start: func(ctx context.Context, env server.Env, s *Settings, _ listeners) (server.Service, error) {
		return contentinquiry.New(ctx, env, s.Inquiry)
	},
}, {
	Name: "notifier", blank: &notifier.Service{}, ports: []string{pubsubPort, publishPort}, ownHTTP: publishPort,
	start: func(ctx context.Context, env server.Env, s *Settings, open listeners) (server.Service, error) {
		return notifier.New(ctx, env, s.Notifier, open[pubsubPort])
	},
}, {
	Name: "community", blank: &community.Service{},
	start: func(ctx context.Context, env server.Env, s *Settings, _ listeners) (server.Service, error) {
		return community.New(ctx, env, s.Community)
	},
}, {
	Name: "web", blank: &web.Service{},
	start: func(_ context.Context, env server.Env, s *Settings, open listeners) (server.Service, error) {
		return web.New(env, s.Web, open[APIPort].Addr()), nil
	},
}}

type versionAnswer struct {
	Version string `json:"version"`
}

// routerFor serves the services' routes, and those that every port has.
func routerFor(options server.Options, services ...server.Service) *server.Router {
	r := server.NewRouter(options)
	for _, service := range services {
		service.Routes(r)
	}
	server.Handle(r, server.Route{Method: "GET", Path: "/status", ID: "status", Needs: auth.Open, Unmetered: true, Summary: "204 once ready to answer correctly"},
		func(ctx context.Context, _ *struct{}) (*struct{}, error) {
			var err error
			for _, service := range services {
				err = errors.Join(err, service.Ready(ctx))
			}
			return nil, err
		})
	server.Handle(r, server.Route{Method: "GET", Path: "/version", ID: "version", Needs: auth.Open, Summary: "The server's version"},
		func(context.Context, *struct{}) (*server.Body[versionAnswer], error) {
			return server.Reply(versionAnswer{r.Version}, nil)
		})

	// The document covers every service, whichever of them this process runs.
	document := sync.OnceValues(func() ([]byte, error) {
		blanks := []server.Service{&metrics{}}
		for _, kind := range Kinds {
			blanks = append(blanks, kind.blank)
		}
		return json.Marshal(routerFor(options, blanks...).OpenAPI())
	})
	r.HandleRaw(server.Route{Method: "GET", Path: api.Prefix + "/openapi.json", ID: "openAPI", Needs: auth.Read, Summary: "This document"},
		server.Raw{Gives: "application/json"}, func(w http.ResponseWriter, req *http.Request) error {
			encoded, err := document()
			if err != nil {
				return err
			}
			return server.Static("application/json", encoded)(w, req)
		})
	return r
}
