// Package routes is feed-consumer's HTTP interface.
package routes

import (
	"context"
	_ "embed"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/newslett/newslett/feed-consumer/internal/ingest"
	"github.com/newslett/newslett/feed-consumer/internal/list"
	"github.com/newslett/newslett/feed-consumer/internal/poll"
	"github.com/newslett/newslett/feed-consumer/internal/websub"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/server"
)

// Routes holds what the handlers need.
type Routes struct {
	List         *list.List
	Poller       *poll.Poller
	Ingester     *ingest.Ingester
	WebSub       *websub.Subscriber
	MaxFeedBytes int64
}

//go:embed sample.xml
var sample []byte

// Add puts the routes on a router.
func (h *Routes) Add(r *server.Router) {
	route := func(method, path, id, summary string) server.Route {
		needs := auth.Feeds
		if method == "GET" {
			needs = auth.Read
		}
		return server.Route{Needs: needs, Lasting: needs == auth.Feeds, Method: method, Path: api.Prefix + "/feed" + path, ID: id, Summary: summary}
	}
	server.Handle(r, route("GET", "/rss", "listFeeds", "List feeds, with their health"), h.feeds)
	server.Handle(r, route("GET", "/health", "browseFeeds", "Filter, count and page through the feeds"), h.browse)
	server.Handle(r, route("POST", "/rss", "addFeed", "Add a feed, and poll it at once"), h.add)
	server.Handle(r, route("PUT", "/rss", "updateFeed", "Replace the settings of the feed with this name"), h.update)
	server.Handle(r, route("PATCH", "/rss", "changeFeeds", "Set the same thing on many feeds"), h.change)
	server.Handle(r, route("DELETE", "/rss", "removeFeed", "Stop following a feed"), h.remove)
	server.Handle(r, route("POST", "/preview", "previewFeed", "Show the text that a feed would yield, and store nothing"), h.preview)
	server.Handle(r, route("POST", "/refresh", "refreshFeeds", "Poll now, and answer when the articles are stored"), h.refresh)
	r.HandleRaw(route("GET", "/opml", "exportFeeds", "Export the feeds as OPML"), server.Raw{Gives: "text/x-opml"}, h.exportOPML)
	r.HandleRaw(route("POST", "/opml", "importFeeds", "Add the feeds of an OPML file"), server.Raw{
		Takes: "text/x-opml", Shape: api.Imported{},
		Query: map[string]string{"contentLocation": "For feeds that the file gives none, such as LINK."},
	}, h.importOPML)
	r.HandleRaw(route("POST", "/articles", "importArticles", "Import articles from JSON Lines"), server.Raw{
		Takes: "application/jsonl", Shape: api.Imported{},
		Query: map[string]string{"feed": "The name to list them under. Required.", "language": "Their language, if the name is new."},
	}, h.importArticles)

	open := func(method, path, id, summary string) server.Route {
		return server.Route{Method: method, Path: path, ID: id, Summary: summary, Needs: auth.Open}
	}
	r.HandleRaw(open("GET", websub.Path+"{callback}", "verifyPush", "For WebSub hubs: verify a subscription"),
		server.Raw{Gives: "text/plain"}, h.verifyPush)
	r.HandleRaw(open("POST", websub.Path+"{callback}", "receivePush", "For WebSub hubs: deliver a feed"),
		server.Raw{Takes: "application/xml"}, h.receivePush)
	r.HandleRaw(open("GET", api.SamplePath, "sampleFeed", "A small feed to try Newslett on"),
		server.Raw{Gives: "application/rss+xml"}, server.Static("application/rss+xml", sample))
}

func (h *Routes) feeds(ctx context.Context, _ *struct{}) (*server.Body[[]api.FeedHealth], error) {
	return server.Reply(h.List.Feeds(ctx, auth.From(ctx).Owner))
}

func (h *Routes) browse(ctx context.Context, in *api.FeedQuery) (*server.Body[api.FeedPage], error) {
	return server.Reply(h.List.Browse(ctx, auth.From(ctx).Owner, *in))
}

func (h *Routes) add(ctx context.Context, in *server.Body[api.Feed]) (*server.Body[api.Status], error) {
	return server.Reply(api.OK, h.List.Add(ctx, auth.From(ctx).Owner, in.Body))
}

func (h *Routes) update(ctx context.Context, in *server.Body[api.Feed]) (*server.Body[api.Status], error) {
	return server.Reply(api.OK, h.List.Update(ctx, auth.From(ctx).Owner, in.Body))
}

func (h *Routes) change(ctx context.Context, in *server.Body[api.FeedChange]) (*server.Body[api.Changed], error) {
	changed, err := h.List.Change(ctx, auth.From(ctx).Owner, in.Body)
	return server.Reply(api.Changed{Changed: changed}, err)
}

func (h *Routes) remove(ctx context.Context, in *server.Body[api.FeedRemoval]) (*server.Body[api.Status], error) {
	names := chosen(in.Body.Name, in.Body.Names)
	if len(names) == 0 {
		return nil, problem.Invalid.Errorf("say which feed to remove, with name or names")
	}
	return server.Reply(api.OK, h.List.RemoveAll(ctx, auth.From(ctx).Owner, names, in.Body.Purge))
}

// chosen joins the two ways in which a body can name feeds.
func chosen(name string, names []string) []string {
	if strings.TrimSpace(name) != "" {
		names = append(names, name)
	}
	for i := range names {
		names[i] = strings.TrimSpace(names[i])
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func (h *Routes) preview(ctx context.Context, in *server.Body[api.PreviewRequest]) (*server.Body[api.Preview], error) {
	trial, err := h.List.Trial(auth.From(ctx).Owner, in.Body)
	if err != nil {
		return nil, err
	}
	return server.Reply(h.Poller.Preview(ctx, trial))
}

func (h *Routes) refresh(ctx context.Context, in *server.Body[*api.Refresh]) (*server.Body[api.Refreshed], error) {
	var names []string
	if in.Body != nil {
		names = chosen(in.Body.Name, in.Body.Names)
	}
	ids, err := h.List.Sources(ctx, auth.From(ctx).Owner, names)
	if err != nil {
		return nil, err
	}
	return server.Reply(h.Poller.Refresh(ctx, ids))
}

// readDocument reads a body that may be as large as a feed.
func (h *Routes) readDocument(w http.ResponseWriter, req *http.Request) ([]byte, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, server.Upload(w, req), h.MaxFeedBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, problem.TooLarge.Errorf("the body is larger than the limit of %d bytes (max-feed-bytes)", h.MaxFeedBytes)
	} else if err != nil {
		return nil, problem.Invalid.Errorf("the upload broke off: %v", err)
	}
	return body, nil
}
