// Package routes is content-inquiry's HTTP interface.
package routes

import (
	"context"
	"strings"

	"github.com/newslett/newslett/content-inquiry/internal/alerts"
	"github.com/newslett/newslett/content-inquiry/internal/archive"
	"github.com/newslett/newslett/content-inquiry/internal/live"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/query"
	"github.com/newslett/newslett/pkg/server"
)

// Routes holds what the handlers need.
type Routes struct {
	Archive          *archive.Archive
	Alerts           *alerts.Alerts
	Hub              *live.Hub
	Printer          *live.Printer
	Limits           query.Limits
	MaxSocketQueries int

	router *server.Router
}

// Add puts the routes on a router.
func (h *Routes) Add(r *server.Router) {
	h.router = r
	server.Handle(r, server.Route{Method: "GET", Path: api.Prefix + "/search", ID: "search", Needs: auth.Read,
		Summary: "Search the archive, latest first"}, h.search)
	server.Handle(r, server.Route{Method: "GET", Path: api.Prefix + "/search/explain", ID: "explain", Needs: auth.Read,
		Summary: "Show how a query is read, and where its matches come from"}, h.explain)
	server.Handle(r, server.Route{Method: "GET", Path: api.Prefix + "/articles/{id}", ID: "getArticle", Needs: auth.Read,
		Summary: "Read one article"}, h.article)
	server.Handle(r, server.Route{Method: "POST", Path: api.Prefix + "/query/stdout", ID: "printMatches", Needs: auth.Operate,
		Summary: "Print a query's matches, past and new, on the service's output"}, h.print)
	r.HandleRaw(server.Route{Method: "GET", Path: api.Prefix + "/search/stream", ID: "streamMatches", Needs: auth.Read, Stream: true,
		Summary: "Receive a query's matches, past and new, as server-sent events"},
		server.Raw{Gives: "text/event-stream", Query: map[string]string{
			"q":     "The query; without it, every article.",
			"since": `The id of the last article received, or "now". Last-Event-ID overrides it.`,
		}}, h.stream)
	r.HandleSocket(server.Route{Path: "/subscribe", ID: "subscribe", Needs: auth.Read, Summary: "Open a WebSocket for standing queries"}, h.subscribe)
	h.addAlerts(r)
	h.addReports(r)
	h.addConsent(r)
}

// parseOptional reads a query that may be left out to ask for everything.
func (h *Routes) parseOptional(text string) (*query.Query, error) {
	if strings.TrimSpace(text) == "" {
		return query.Everything(), nil
	}
	return query.Parse(text, h.Limits)
}

type searchInput struct {
	Query    string `query:"q" doc:"The query; without it, every article."`
	Limit    int    `query:"limit" default:"20" minimum:"1" maximum:"1000"`
	Cursor   string `query:"cursor" doc:"The value of next on the page before."`
	Collapse bool   `query:"collapse" doc:"List each story once, with its other matches in copies."`
	Count    bool   `query:"count" default:"true" doc:"With false, and without collapse, total is -1 and the search is quicker."`
}

func (h *Routes) search(ctx context.Context, in *searchInput) (*server.Body[api.Results], error) {
	q, err := h.parseOptional(in.Query)
	if err != nil {
		return nil, err
	}
	return server.Reply(h.Archive.Search(ctx, auth.From(ctx).Owner, q, archive.Page{Limit: in.Limit, Cursor: in.Cursor, Collapse: in.Collapse, Uncounted: !in.Count}))
}

type explainInput struct {
	Query string `query:"q" doc:"The query; without it, every article."`
}

func (h *Routes) explain(ctx context.Context, in *explainInput) (*server.Body[api.Explanation], error) {
	q, err := h.parseOptional(in.Query)
	if err != nil {
		return nil, err
	}
	return server.Reply(h.Archive.Explain(ctx, auth.From(ctx).Owner, q))
}

type articleInput struct {
	ID uint32 `path:"id"`
}

func (h *Routes) article(ctx context.Context, in *articleInput) (*server.Body[api.FullArticle], error) {
	return server.Reply(h.Archive.Article(ctx, auth.From(ctx).Owner, in.ID))
}

type stdoutQuery struct {
	Text string `json:"text" doc:"The query. It replaces the one before."`
}

func (h *Routes) print(ctx context.Context, in *server.Body[stdoutQuery]) (*server.Body[api.Status], error) {
	q, err := query.Parse(in.Body.Text, h.Limits)
	if err != nil {
		return nil, err
	}
	return server.Reply(api.OK, h.Printer.Replace(ctx, q))
}
