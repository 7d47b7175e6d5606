// Package server is what the services share of HTTP: routing with a generated
// OpenAPI document, the guards, errors, and long-lived connections.
package server

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
	"github.com/go-chi/chi/v5"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/store"
)

// Options configure a Router.
type Options struct {
	Store        *store.Store
	Guard        *auth.Guard
	Log          *slog.Logger
	Version      string
	MaxBodyBytes int64
	Proxies      Proxies
	Meter        *Meter
	// Stopping ends when the server starts to shut down, which ends every stream.
	Stopping context.Context
}

// Router serves the routes that services give it, and describes them.
type Router struct {
	Options
	mux *chi.Mux
	api huma.API

	shortcutPrefix string
	shortcut       func(http.ResponseWriter, *http.Request, string) error
}

// Route describes one call.
type Route struct {
	Method, Path string
	ID, Summary  string
	// Needs must be set.
	Needs auth.Scope
	// Stream is set for a long-lived connection, which ends with its credential.
	Stream bool
	// Lasting is set for an upload, which also ends with its credential.
	Lasting bool
	// Unmetered routes do not count against a client's rate.
	Unmetered bool
	// TakesForms is set for a route that may be sent multipart/form-data.
	TakesForms bool
	// Status is that of success, if not 200 (or 204, with no body).
	Status int

	// outlivesRequest is set for a stream that holds its credential itself.
	outlivesRequest bool
}

// NewRouter returns a router with no routes.
func NewRouter(options Options) *Router {
	r := &Router{Options: options, mux: chi.NewMux()}
	r.mux.NotFound(r.NotFound)
	r.mux.MethodNotAllowed(r.methodNotAllowed)

	config := huma.DefaultConfig("Newslett", options.Version)
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", "", nil
	config.AllowAdditionalPropertiesByDefault = true // what a GET returns can go back in a PUT
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	r.api = humachi.New(r.mux, config)
	return r
}

// OpenAPI returns the description of the routes.
func (r *Router) OpenAPI() *huma.OpenAPI { return r.api.OpenAPI() }

func (r *Router) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	w = limitStalls(w, req)
	if err := r.Guard.Admit(req); err != nil {
		r.WriteError(w, req, err)
		return
	}
	if origin := req.Header.Get("Origin"); origin != "" && r.Guard.TrustsOrigin(origin) {
		w.Header().Set("Access-Control-Allow-Origin", origin)
		w.Header().Set("Vary", "Origin")
		if req.Method == http.MethodOptions {
			w.Header().Set("Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE")
			w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Last-Event-ID, X-Background")
			w.WriteHeader(http.StatusNoContent)
			return
		}
	}
	if rest, ok := strings.CutPrefix(req.URL.Path, r.shortcutPrefix); ok && r.shortcut != nil && req.Method == http.MethodGet && rest != "" && !strings.Contains(rest, "/") {
		if err := r.shortcut(w, req, rest); err != nil {
			r.WriteError(w, req, err)
		}
		return
	}
	r.mux.ServeHTTP(w, req)
}

// Shortcut answers GET of a prefix and one more segment without routing, which
// would be a tenth of the cost of the busiest route. That route must be open and
// unmetered, and be added as usual too.
func (r *Router) Shortcut(prefix string, handle func(w http.ResponseWriter, req *http.Request, segment string) error) {
	r.shortcutPrefix, r.shortcut = prefix, handle
}

// Pages serves the root, in place of any earlier route, and every path that
// is not the API's. They are left out of the OpenAPI document.
func (r *Router) Pages(pages http.Handler) {
	r.mux.Handle("/", pages)
	r.mux.NotFound(func(w http.ResponseWriter, req *http.Request) {
		if strings.HasPrefix(req.URL.Path, api.Prefix) {
			r.NotFound(w, req)
		} else {
			pages.ServeHTTP(w, req)
		}
	})
}

// NotFound answers that no route has the path.
func (r *Router) NotFound(w http.ResponseWriter, req *http.Request) {
	r.WriteError(w, req, problem.NotFound.Errorf("there is nothing at %s; /newslett/api/openapi.json lists the routes", req.URL.Path))
}

// Body wraps the body of a request or an answer.
type Body[T any] struct{ Body T }

// Reply wraps a call's results.
func Reply[T any](body T, err error) (*Body[T], error) { return &Body[T]{body}, err }

// Handle adds a route whose input and output are JSON.
func Handle[I, O any](r *Router, route Route, handle func(context.Context, *I) (*O, error)) {
	operation := route.operation()
	operation.MaxBodyBytes, operation.BodyReadTimeout = r.MaxBodyBytes, 30*time.Second
	operation.Middlewares = huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
		req, w := humachi.Unwrap(ctx)
		attended, done := r.Store.Attend(req.Context())
		defer done()
		req = req.WithContext(attended)
		if caller, err := r.identify(route, req); err != nil {
			r.WriteError(w, req, err)
		} else {
			req.Header.Set("Content-Type", "application/json") // curl -d calls it a form
			next(huma.WithContext(ctx, context.WithValue(caller, clientKey{}, r.Proxies.Client(req))))
		}
	}}
	huma.Register(r.api, operation, func(ctx context.Context, in *I) (*O, error) {
		if route.Needs != auth.Open && route.Method != http.MethodGet { // the body may have taken its time
			if err := r.Guard.Credentials.Recheck(ctx, auth.From(ctx)); err != nil {
				return nil, Problem(ctx, r.Log, err)
			}
		}
		out, err := handle(ctx, in)
		if err != nil {
			return nil, Problem(ctx, r.Log, err)
		}
		return out, nil
	})
}

// Raw describes what a route that handles its own bytes takes and gives.
type Raw struct {
	// Query maps parameters to their descriptions.
	Query map[string]string
	// Takes and Gives are media types. Shape is a value like the JSON given.
	Takes, Gives string
	Shape        any
}

// HandleRaw adds a route that streams, or is not JSON. Its handler returns an
// error only if it has written nothing.
func (r *Router) HandleRaw(route Route, raw Raw, handle func(http.ResponseWriter, *http.Request) error) {
	r.describeRaw(route, raw)
	r.mux.MethodFunc(route.Method, route.Path, r.handler(func(w http.ResponseWriter, req *http.Request) error {
		attended, done := r.Store.Attend(req.Context())
		defer done()
		if !route.Stream || attended.Err() != nil { // a stream that is open waits for the store to come back
			req = req.WithContext(attended)
		}
		ctx, err := r.identify(route, req)
		if err != nil {
			return err
		}
		if (route.Stream || route.Lasting) && !route.outlivesRequest {
			var release func()
			if ctx, release, err = r.Guard.Streams.Hold(ctx, auth.From(ctx)); err != nil {
				return err
			}
			defer release()
		}
		if err = handle(w, req.WithContext(ctx)); errors.Is(err, context.Canceled) && attended.Err() != nil {
			return context.Cause(attended)
		}
		return err
	}))
}

// identify returns a context that has the caller, if the caller may use the route.
func (r *Router) identify(route Route, req *http.Request) (context.Context, error) {
	if r.Meter != nil && !route.Unmetered && !r.Meter.Allow(r.Proxies.Client(req)) {
		return nil, ErrRate
	}
	if !route.TakesForms && strings.HasPrefix(strings.ToLower(req.Header.Get("Content-Type")), "multipart/") {
		return nil, problem.Invalid.Errorf("multipart bodies are not accepted; send the content itself, as with curl --data-binary @FILE")
	}
	if route.Needs == auth.Open {
		return req.Context(), nil
	}
	caller, err := r.Guard.Identify(req, route.Stream)
	if err == nil {
		err = caller.May(route.Needs)
	}
	return auth.With(req.Context(), caller), err
}

func (r *Router) handler(handle func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		if err := handle(w, req); err != nil {
			r.WriteError(w, req, err)
		}
	}
}

func (r *Router) methodNotAllowed(w http.ResponseWriter, req *http.Request) {
	var allowed []string
	for _, method := range []string{"GET", "POST", "PUT", "PATCH", "DELETE"} {
		if r.mux.Match(chi.NewRouteContext(), method, req.URL.Path) {
			allowed = append(allowed, method)
		}
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	WriteProblem(w, newProblem(http.StatusMethodNotAllowed, req.URL.Path+" takes "+w.Header().Get("Allow")))
}
