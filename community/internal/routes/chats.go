package routes

import (
	"context"

	"github.com/newslett/newslett/community/internal/people"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/server"
)

type (
	historyQuery struct {
		ID     string `path:"id"`
		Limit  int    `query:"limit" default:"50" minimum:"1" maximum:"500"`
		Cursor string `query:"cursor" doc:"The value of next from an earlier page."`
	}
	newMessage struct {
		ID   string `path:"id"`
		Body api.Words
	}
)

// Even reading a chat takes a session: read-only tokens are handed to dashboards, and end up in addresses.
func (h *Routes) addChats(r *server.Router) {
	answer(h, r, route(auth.Account, "GET", "/chats", 200, "listChats", "List your chats and their invitations"),
		func(ctx context.Context, viewer *people.Member, _ *struct{}) (api.Chats, error) {
			return h.Chats.List(ctx, viewer)
		})
	answer(h, r, route(auth.Account, "POST", "/chats/invitations", 201, "inviteToChat", "Invite an online friend to a chat"),
		func(ctx context.Context, viewer *people.Member, in *server.Body[api.ChatInvite]) (api.ChatInvitation, error) {
			return h.Chats.Invite(ctx, viewer, in.Body)
		})
	answer(h, r, route(auth.Account, "PUT", "/chats/invitations/{id}", 200, "acceptChat", "Accept an invitation to a chat"),
		func(ctx context.Context, viewer *people.Member, in *idPath) (api.Chat, error) {
			return h.Chats.Accept(ctx, viewer, in.ID)
		})
	act(h, r, route(auth.Account, "DELETE", "/chats/invitations/{id}", 204, "declineChat", "Decline or withdraw an invitation to a chat"),
		func(ctx context.Context, viewer *people.Member, in *idPath) error {
			return h.Chats.Decline(ctx, viewer.Owner, in.ID)
		})
	answer(h, r, route(auth.Account, "GET", "/chats/{id}", 200, "getChat", "Read who is in a chat"),
		func(ctx context.Context, viewer *people.Member, in *idPath) (api.Chat, error) {
			return h.Chats.Chat(ctx, viewer, in.ID)
		})
	act(h, r, route(auth.Account, "DELETE", "/chats/{id}", 204, "leaveChat", "Leave a chat, which deletes a private one"),
		func(ctx context.Context, viewer *people.Member, in *idPath) error {
			return h.Chats.Leave(ctx, viewer.Owner, in.ID)
		})
	answer(h, r, route(auth.Account, "GET", "/chats/{id}/messages", 200, "listChatMessages", "Read a chat's messages"),
		func(ctx context.Context, viewer *people.Member, in *historyQuery) (api.ChatMessages, error) {
			return h.Chats.History(ctx, viewer, in.ID, in.Limit, in.Cursor)
		})
	answer(h, r, route(auth.Account, "POST", "/chats/{id}/messages", 201, "sendChatMessage", "Send a message"),
		func(ctx context.Context, viewer *people.Member, in *newMessage) (api.ChatMessage, error) {
			return h.Chats.Send(ctx, viewer, in.ID, in.Body.Text)
		})
	act(h, r, route(auth.Account, "PUT", "/chats/{id}/read", 204, "markChatRead", "Mark a chat as read"),
		func(ctx context.Context, viewer *people.Member, in *idPath) error {
			return h.Chats.MarkRead(ctx, viewer.Owner, in.ID)
		})

	live := liveChat{h, r}
	since := map[string]string{"since": "The id of the last message that you have. Without it, the stream starts from now."}
	socket := route(auth.Account, "GET", "/chats/socket", 101, "chatSocket", "A WebSocket for all your chats")
	stream := route(auth.Account, "GET", "/chats/stream", 200, "chatStream", "What the socket sends, as server-sent events")
	socket.Stream, stream.Stream = true, true
	r.HandleRaw(socket, server.Raw{Query: since}, live.socket)
	r.HandleRaw(stream, server.Raw{Query: since, Gives: "text/event-stream", Shape: api.ChatEvent{}}, live.stream)
}
