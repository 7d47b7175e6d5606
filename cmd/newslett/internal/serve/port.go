package serve

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/server"
	"github.com/newslett/newslett/pkg/store"
)

// httpPort is open before it has a router. Early requests wait a little for one,
// so that a replica that restarts behind a proxy refuses nobody.
type httpPort struct {
	http.Server
	routed chan struct{}
	router *server.Router // set before routed is closed
}

func (c *Command) serveHTTP(ctx context.Context, listener net.Listener, log *slog.Logger, fail func(error)) *httpPort {
	silences := &server.Silences{}
	go silences.Run(ctx)
	p := &httpPort{routed: make(chan struct{}), Server: http.Server{
		ConnState: silences.Note, MaxHeaderBytes: 4*c.Inquiry.MaxQueryBytes + 64<<10,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}}
	p.Handler = p
	go func() { fail(p.Serve(listener)) }()
	return p
}

func (p *httpPort) route(r *server.Router) {
	p.router = r
	close(p.routed)
}

func (p *httpPort) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if p.awaitRouter() {
		p.router.ServeHTTP(w, req)
	} else {
		server.WriteProblem(w, &api.Problem{Status: 503, Title: "Service Unavailable", Detail: "Newslett is starting; try again shortly"})
	}
}

func (p *httpPort) awaitRouter() bool {
	select {
	case <-p.routed: // the usual case, which needs no timer
		return true
	default:
	}
	select {
	case <-p.routed:
		return true
	case <-time.After(store.Patience):
		return false
	}
}
