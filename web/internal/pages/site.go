// Package pages answers the browser: each handler reads a request, calls the
// API as whoever made it, and shows the answer.
package pages

import (
	"net/http"
	"strings"

	"github.com/klauspost/compress/gzhttp"

	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/server"
	"github.com/newslett/newslett/web/internal/assets"
)

// Site holds what the pages need.
type Site struct {
	APIURL string
	// BaseURL starts the addresses that people copy out of a page.
	BaseURL string

	router *server.Router
}

// policy allows nothing inline, and nothing from another host.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Handler returns every page, for a router whose guard has already admitted the request.
func (s Site) Handler(r *server.Router) http.Handler {
	s.router = r
	mux := http.NewServeMux()
	mux.HandleFunc(assets.Pattern, assets.Serve)
	for _, route := range routes {
		mux.HandleFunc(route.pattern, func(w http.ResponseWriter, req *http.Request) { s.serve(w, req, route) })
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, req *http.Request) {
		if strings.Contains(req.Header.Get("Accept"), "text/html") {
			s.serve(w, req, route{who: everybody, handle: func(*visit) error { return errNoPage }})
		} else {
			r.NotFound(w, req)
		}
	})

	// The guard lets some other origins use the API. The pages are for none of them.
	ownOrigin := http.NewCrossOriginProtection()
	ownOrigin.SetDenyHandler(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r.WriteError(w, req, problem.Forbidden.Errorf("a page from another site may not send Newslett's forms"))
	}))
	// Padding keeps the length of a compressed page from hinting at a secret in it.
	compress, _ := gzhttp.NewWrapper(gzhttp.RandomJitter(32, 0, false)) // fails only for a bad option
	pages := compress(ownOrigin.Handler(mux))
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		w.Header().Del("Access-Control-Allow-Origin")
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin") // an address can hold a query, or an invitation
		w.Header().Set("Cache-Control", "no-store")
		pages.ServeHTTP(w, req)
	})
}

var errNoPage = problem.NotFound.Errorf("there is no page at this address")
