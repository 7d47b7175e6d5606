package routes

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/newslett/newslett/notifier/internal/channel"
	"github.com/newslett/newslett/notifier/internal/outlet"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/names"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/server"
)

func (h *Routes) channels(ctx context.Context, _ *struct{}) (*server.Body[api.Channels], error) {
	own, err := h.Hub.Channels(ctx, names.Own(auth.From(ctx)))
	return server.Reply(api.Channels{Channels: own}, err)
}

func (h *Routes) channel(req *http.Request, scope auth.Scope) (channel.ID, error) {
	return channel.Named(req.Context(), h.Accounts, auth.From(req.Context()), scope, segment(req, "channel"))
}

func (h *Routes) publish(w http.ResponseWriter, req *http.Request) error {
	target, err := h.channel(req, auth.Channels)
	if err != nil {
		return err
	}
	message, err := io.ReadAll(io.LimitReader(server.Upload(w, req), int64(h.Hub.MaxBytes())+1))
	if err != nil {
		return problem.Invalid.Errorf("the upload broke off: %v", err)
	}
	// Browsers call any string text/plain, so that alone does not make JSON text.
	content, err := h.Hub.Read(message, strings.HasPrefix(req.Header.Get("Content-Type"), "text/plain") && !json.Valid(message))
	if err != nil {
		return err
	}
	id, err := h.Hub.Publish(req.Context(), target, content)
	if err == nil {
		server.WriteJSON(w, api.Published{Body: "Message published", ID: id})
	}
	return err
}

// stream is a connection that has been taken over from net/http, so that the
// sweep can write to it.
type stream struct {
	format    channel.Format
	heartbeat []byte
	// drain returns when the client has left.
	drain func()
}

// opener answers a request as the start of a stream, or else with an error.
type opener func(w *outlet.Hijacker, req *http.Request, cursor int64) (stream, error)

func (h *Routes) subscribe(r *server.Router, open opener) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, req *http.Request) error {
		target, err := h.channel(req, auth.Read)
		if err != nil {
			return err
		}
		subscription, err := h.Hub.Subscribe(req.Context(), target, server.Since(req))
		if err != nil {
			return err
		}
		defer subscription.Close()
		taken := &outlet.Hijacker{ResponseWriter: w}
		s, err := open(taken, req, subscription.Cursor())
		if taken.Conn != nil {
			defer taken.Conn.Close()
		}
		if err == nil {
			defer context.AfterFunc(r.Stopping, func() { taken.Conn.Close() })()
			defer context.AfterFunc(req.Context(), func() { taken.Conn.Close() })()
			defer server.Every(server.Heartbeat, func() { taken.Conn.Offer(s.heartbeat) })()
			subscription.Start(taken.Conn, s.format)
			s.drain()
		}
		return nil
	}
}

func openSocket(w *outlet.Hijacker, req *http.Request, _ int64) (stream, error) {
	conn, err := server.Upgrade(w, req)
	ping := []byte{0x89, 0}
	return stream{channel.WebSocket, ping, func() {
		for err == nil { // reading also answers the client's pings
			_, _, err = conn.NextReader()
		}
	}}, err
}

func openEvents(w *outlet.Hijacker, _ *http.Request, cursor int64) (stream, error) {
	start := bytes.NewBufferString("HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nCache-Control: no-store\r\nConnection: close\r\n")
	_ = w.Header().Write(start) // the CORS headers; a buffer cannot fail
	// An id with no data lets a client resume even if it has had no message yet.
	fmt.Fprintf(start, "\r\nid: %d\n\n", cursor)
	conn, _, err := w.Hijack()
	if err == nil {
		_, err = start.WriteTo(conn)
	}
	return stream{channel.Events, []byte(server.EventHeartbeat), func() { _, _ = io.Copy(io.Discard, conn) }}, err
}
