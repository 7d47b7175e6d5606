package routes

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/newslett/newslett/content-inquiry/internal/live"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/index"
	"github.com/newslett/newslett/pkg/server"
	"github.com/newslett/newslett/pkg/snippet"
)

func (h *Routes) stream(w http.ResponseWriter, req *http.Request) error {
	q, err := h.parseOptional(req.URL.Query().Get("q"))
	if err != nil {
		return err
	}
	after, err := h.Hub.Start(req.Context(), server.Since(req))
	if err != nil {
		return err
	}
	h.router.ServeEvents(w, req, func(ctx context.Context, events *server.EventStream) {
		ctx, end := context.WithCancelCause(ctx)
		session := h.Hub.Open(auth.From(ctx).Owner, eventSink{events}, end)
		defer session.Close()
		session.Subscribe(&live.Subscription{Query: q, Name: []byte{}}, after)
		<-ctx.Done()
	})
	return nil
}

// eventSink sends the same JSON as a socket does, under the article's id.
type eventSink struct{ *server.EventStream }

func (s eventSink) Match(a *article.Article, labels *index.Labels, of []*live.Subscription) error {
	return s.Write(server.AppendEvent(nil, int64(a.ID), articleEvent(a, labels, of[0])))
}

func (s eventSink) Live(sub *live.Subscription, cursor article.ID) error {
	return s.Write(server.AppendEvent(nil, int64(cursor), liveEvent(sub, cursor)))
}

func articleEvent(a *article.Article, labels *index.Labels, sub *live.Subscription) []byte {
	return encode(api.Event{Type: api.EventArticle, ID: sub.Name, Article: new(snippet.Present(a, labels, sub.Query))})
}

func liveEvent(sub *live.Subscription, cursor article.ID) []byte {
	return encode(api.Event{Type: api.EventLive, ID: sub.Name, Cursor: &cursor})
}

func encode(event api.Event) []byte {
	encoded, _ := json.Marshal(event) // its id came from a JSON decoder, and its date has four digits
	return encoded
}
