package routes

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync"

	"github.com/gorilla/websocket"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/server"
)

// liveChat serves the chats' socket and event stream.
type liveChat struct {
	*Routes
	router *server.Router
}

func (h liveChat) start(req *http.Request) (after int64, err error) {
	if _, err := h.People.Viewer(req.Context(), auth.From(req.Context())); err != nil {
		return 0, err
	}
	return h.Chats.Start(req.Context(), server.Since(req))
}

func encode(event api.ChatEvent) []byte {
	encoded, _ := json.Marshal(event) // it holds nothing that can fail
	return encoded
}

func (h liveChat) stream(w http.ResponseWriter, req *http.Request) error {
	after, err := h.start(req)
	if err != nil {
		return err
	}
	h.router.ServeEvents(w, req, func(ctx context.Context, events *server.EventStream) {
		// However it ends, the client reconnects from its last id.
		_ = h.Chats.Listen(ctx, auth.From(ctx), after, func(event api.ChatEvent, cursor int64) error {
			return cmp.Or(events.Write(server.AppendEvent(nil, cursor, encode(event))), events.Flush())
		})
	})
	return nil
}

func (h liveChat) socket(w http.ResponseWriter, req *http.Request) error {
	after, err := h.start(req)
	if err != nil {
		return err
	}
	h.router.ServeSocket(w, req, func(ctx context.Context, socket *server.Socket) {
		ctx, cancel := context.WithCancel(ctx)
		var listening sync.WaitGroup
		listening.Go(func() {
			_ = h.Chats.Listen(ctx, auth.From(ctx), after, func(event api.ChatEvent, _ int64) error { return socket.Write(encode(event)) })
			if ctx.Err() == nil {
				socket.Close(websocket.CloseTryAgainLater, "reconnect with since")
			}
		})
		h.read(ctx, socket, h.router.Proxies.Client(req))
		cancel()
		listening.Wait()
	})
	return nil
}

// read obeys commands one at a time, so that messages are stored in the order in which they were sent.
func (h liveChat) read(ctx context.Context, socket *server.Socket, client string) {
	for {
		frame, err := socket.Read(h.router.MaxBodyBytes)
		if _, tooLarge := errors.AsType[*problem.Error](err); err != nil && !tooLarge {
			return
		}
		var command api.ChatCommand
		switch {
		case err != nil:
		case json.Unmarshal(frame, &command) != nil:
			err = problem.Invalid.Errorf(`a frame must be a JSON object of strings, such as {"op":"send","chat":"…","text":"…"}`)
		case !h.router.Meter.Allow(client):
			err = server.ErrRate
		default:
			err = h.obey(ctx, command)
		}
		reply := api.ChatEvent{Type: api.ChatEventDone, Ref: command.Ref}
		if err != nil {
			refusal := server.Problem(ctx, h.router.Log, err)
			reply.Type, reply.Status, reply.Detail = api.ChatEventError, refusal.Status, refusal.Detail
		}
		if socket.Write(encode(reply)) != nil {
			return
		}
	}
}

func (h liveChat) obey(ctx context.Context, command api.ChatCommand) error {
	caller := auth.From(ctx)
	if err := h.Guard.Credentials.Use(ctx, caller); err != nil {
		return err
	}
	viewer, err := h.People.Viewer(ctx, caller)
	if err != nil {
		return err
	}
	switch command.Op {
	case "send":
		_, err = h.Chats.Send(ctx, viewer, command.Chat, command.Text)
	case "invite":
		_, err = h.Chats.Invite(ctx, viewer, api.ChatInvite{UserName: command.UserName, Chat: command.Chat})
	case "accept":
		_, err = h.Chats.Accept(ctx, viewer, command.Invitation)
	case "decline":
		err = h.Chats.Decline(ctx, viewer.Owner, command.Invitation)
	case "leave":
		err = h.Chats.Leave(ctx, viewer.Owner, command.Chat)
	case "read":
		err = h.Chats.MarkRead(ctx, viewer.Owner, command.Chat)
	default:
		err = problem.Invalid.Errorf("op must be send, invite, accept, decline, leave or read")
	}
	return err
}
