package pages

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/client"
	"github.com/newslett/newslett/pkg/problem"
)

const messagesPerPage = 50

// chat is one as it is listed.
type chat struct {
	api.Chat
	Others []api.Person
}

// Title names the other people in it.
func (c chat) Title() string {
	var names []string
	for _, p := range c.Others {
		names = append(names, p.FullName)
	}
	return cmp.Or(strings.Join(names, ", "), "Only you")
}

// Has reports whether somebody is in it.
func (c chat) Has(p api.Person) bool {
	return slices.ContainsFunc(c.Members, func(member api.Person) bool { return member.UserName == p.UserName })
}

type chatMessage struct {
	api.ChatMessage
	Mine bool
}

func (v *visit) chatMessage(m api.ChatMessage) chatMessage {
	return chatMessage{m, strings.EqualFold(m.Author, v.me.UserName)}
}

type chatPage struct {
	Chats              []chat
	Incoming, Outgoing []api.ChatInvitation
	Online             []api.Person
	// ID is that of the chat in the address, which is Open unless it has ended.
	ID       string
	Open     *chat
	Messages []chatMessage
	Earlier  *string
	Since    int64
	// InPlace is set when only the side is drawn again.
	InPlace bool
}

func showChat(v *visit) error {
	page := chatPage{ID: v.req.PathValue("id"), InPlace: v.inPlace()}
	var calls []func() error
	target := v.req.Header.Get("HX-Target")
	if target != "earlier" {
		calls = append(calls, func() error { return v.loadChats(&page) }, func() error {
			friends, err := v.api.Friends(v.ctx)
			page.Online = online(friends.Friends)
			return err
		})
	}
	if page.ID != "" && target != "chat-side" {
		calls = append(calls, func() error {
			loaded, err := v.api.ChatMessages(v.ctx, page.ID, messagesPerPage, v.field("cursor"))
			page.Earlier, page.Since = loaded.Next, loaded.Since
			for _, m := range loaded.Messages {
				page.Messages = append(page.Messages, v.chatMessage(m))
			}
			return err
		})
	}
	if err := together(calls...); err != nil {
		return err
	}
	return v.show("chat", page)
}

func (v *visit) loadChats(page *chatPage) error {
	all, err := v.api.Chats(v.ctx)
	page.Incoming, page.Outgoing = all.Incoming, all.Outgoing
	for _, c := range all.Chats {
		listed := chat{c, slices.DeleteFunc(slices.Clone(c.Members), func(p api.Person) bool { return p.Relation == api.RelationSelf })}
		if page.Chats = append(page.Chats, listed); c.ID == page.ID {
			page.Open = &listed
		}
	}
	return err
}

func changeChats(v *visit) (err error) {
	then, outcome := v.origin(), ""
	switch {
	case v.has("invite"), v.has("add"):
		invite := api.ChatInvite{UserName: v.field("invite")}
		if v.has("add") {
			invite = api.ChatInvite{UserName: v.field("add"), Chat: v.field("chat")}
		} else if existing := v.privateChatWith(invite.UserName); existing != "" {
			return v.goTo("/chats/" + url.PathEscape(existing))
		} else {
			then = "/chats"
		}
		outcome = "Invitation sent."
		_, err = v.api.InviteToChat(v.ctx, invite)
	case v.has("accept"):
		var joined api.Chat
		joined, err = v.api.AcceptChat(v.ctx, v.field("accept"))
		then = "/chats/" + url.PathEscape(joined.ID)
	case v.has("decline"):
		err = v.api.DeclineChat(v.ctx, v.field("decline"))
	case v.has("leave"):
		then, outcome, err = "/chats", "You have left the chat.", v.api.LeaveChat(v.ctx, v.field("leave"))
	default:
		err = problem.Invalid.Errorf("say what to do with the chat")
	}
	if err != nil {
		return err
	}
	return v.done(then, outcome)
}

// privateChatWith returns the id of the caller's chat with somebody, if they have one.
func (v *visit) privateChatWith(userName string) string {
	all, _ := v.api.Chats(v.ctx) // without the list, an invitation is tried
	for _, c := range all.Chats {
		if !c.Group && (chat{Chat: c}).Has(api.Person{UserName: userName}) {
			return c.ID
		}
	}
	return ""
}

// sendMessage answers with nothing, since the message comes back over the socket.
func sendMessage(v *visit) (err error) {
	if v.has("read") {
		if err = v.api.MarkChatRead(v.ctx, v.req.PathValue("id")); statusOf(err) == http.StatusNotFound {
			return nil // it has ended, as the page says
		}
	} else {
		_, err = v.api.SendChatMessage(v.ctx, v.req.PathValue("id"), v.written("text"))
	}
	if err != nil || v.inPlace() {
		return err
	}
	return v.goTo(v.origin())
}

func liveChat(v *visit) error {
	open := v.field("chat")
	return v.live(func(ctx context.Context, stream client.Stream, list liveList) error {
		return v.api.WatchChats(ctx, stream, func(event api.ChatEvent) error {
			switch {
			case event.Message != nil && event.Message.Chat == open:
				return list.add("chat", "chat-message", v.chatMessage(*event.Message))
			case event.Message != nil, event.Chats != nil:
				return list.send(frame{Changed: true})
			}
			return nil
		})
	})
}

// liveBadge tells the other pages whether a chat wants attention. It also keeps a reader online.
func liveBadge(v *visit) error {
	return v.live(func(ctx context.Context, _ client.Stream, list liveList) error {
		return v.api.WatchChats(ctx, client.Stream{}, func(event api.ChatEvent) error {
			switch {
			case event.Chats != nil:
				return list.add("chat", "badge", len(event.Chats.Incoming) > 0 || slices.ContainsFunc(event.Chats.Chats, func(c api.Chat) bool { return c.Unread }))
			case event.Message != nil && !v.chatMessage(*event.Message).Mine:
				return list.add("chat", "badge", true)
			}
			return nil
		})
	})
}
