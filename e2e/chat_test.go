package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/client"
	"github.com/newslett/newslett/pkg/storetest"
)

// bring invites somebody into a chat, or a new one, and returns the chat that accepting leads to.
func (m member) bring(other member, chat string) string {
	return must(other.AcceptChat(m.ctx, must(m.InviteToChat(m.ctx, api.ChatInvite{UserName: other.name, Chat: chat})).ID)).ID
}

func (m member) say(chat, text string) int64 { return must(m.SendChatMessage(m.ctx, chat, text)).ID }

func (m member) history(chat string) string {
	return each(must(m.ChatMessages(m.ctx, chat, 0, "")).Messages, func(m api.ChatMessage) string { return m.Text })
}

func (m member) chats() string {
	return each(must(m.Chats(m.ctx)).Chats, func(c api.Chat) string {
		return map[bool]string{true: "group", false: "private"}[c.Group] + " of " + userNames(c.Members)
	})
}

// through returns the member as a client of another server.
func (m member) through(n *newslett) member { return member{n.with(m.Token), m.name} }

// chatSocket sorts frames by type, since answers and deliveries can come in either order.
type chatSocket struct {
	*socket
	waiting map[string][]api.ChatEvent
}

func (m member) listen(since string) *chatSocket {
	s := &chatSocket{m.dial(api.ChatSocketPath + "?since=" + since), map[string][]api.ChatEvent{}}
	s.next(api.ChatEventChats)
	s.next(api.ChatEventLive)
	return s
}

func (s *chatSocket) next(kind string) (event api.ChatEvent) {
	s.t.Helper()
	for len(s.waiting[kind]) == 0 {
		var read api.ChatEvent
		storetest.Must(s.t, json.Unmarshal([]byte(s.read()), &read))
		s.waiting[read.Type] = append(s.waiting[read.Type], read)
	}
	event, s.waiting[kind] = s.waiting[kind][0], s.waiting[kind][1:]
	return event
}

func (s *chatSocket) hear(count int) (messages []api.ChatMessage) {
	for range count {
		messages = append(messages, *s.next(api.ChatEventMessage).Message)
	}
	return messages
}

func TestChatCrossesReplicasInOneOrderAndResumes(t *testing.T) {
	defer parallel(t)()
	settings := database(t)
	one, two := launch(t, settings, "community"), launch(t, settings, "community")
	a, b, outsider := one.join("a"), two.join("b"), two.join("outsider")
	a.befriend(b, outsider)
	atA, atB, outside := a.listen(""), b.listen(""), outsider.listen("")

	atA.send(`{"op":"invite","userName":"b","ref":"i"}`)
	equal(t, "the answer's ref", atA.next(api.ChatEventDone).Ref, "i")
	atB.send(`{"op":"accept","invitation":%q}`, atB.next(api.ChatEventChats).Chats.Incoming[0].ID)
	chat := atB.next(api.ChatEventChats).Chats.Chats[0].ID

	const rounds = 25
	for i := range rounds {
		atA.send(`{"op":"send","chat":%q,"text":"%d"}`, chat, i)
		atB.send(`{"op":"send","chat":%q,"text":"%d"}`, chat, i)
	}
	heard, sent := atA.hear(2*rounds), map[string]int{}
	for i, m := range heard {
		equal(t, "a message's id and text", fmt.Sprint(m.ID, " ", m.Text), fmt.Sprint(i+1, " ", sent[m.Author]))
		sent[m.Author]++
	}
	equal(t, "both hear the same", slices.Equal(atB.hear(2*rounds), heard), true)
	equal(t, "the same is stored", slices.Equal(must(b.ChatMessages(b.ctx, chat, 0, "")).Messages, heard), true)

	for frame, status := range map[string]int{`hello`: 400, `{"op":"shout"}`: 400, `{"op":"send","text":"x","chat":"` + chat + `"}`: 404} {
		outside.send("%s", frame)
		equal(t, frame, outside.next(api.ChatEventError).Status, status)
	}
	a.say(a.bring(outsider, ""), "yours")
	equal(t, "the first that an outsider hears", outside.hear(1)[0].Text, "yours")

	two.process.Kill()
	a.say(chat, "missed")
	two.start()
	atB = b.listen(fmt.Sprint(heard[len(heard)-2].ID))
	a.say(chat, "new")
	resumed := atB.hear(3)
	equal(t, "after reconnecting", fmt.Sprint(resumed[0] == heard[len(heard)-1], resumed[1].Text, " ", resumed[2].Text), "truemissed new")
	b.answers(400, "since must", "GET", api.ChatSocketPath+"?since=999", "")
	storetest.Must(t, b.through(one).SignOut(b.ctx))
	atB.expectEnded()
}

func TestChatsStartGrowAndEnd(t *testing.T) {
	defer parallel(t)()
	n, _ := behindProxy(t, "NEWSLETT_MAX_CHAT_MEMBERS=4", "NEWSLETT_MAX_CHAT_MESSAGES=3", "NEWSLETT_MAX_MEMBER_CHATS=2")
	defer n.forbidScans()()
	a, b, c, d, e := n.join("a"), n.join("b"), n.join("c"), n.join("d"), n.join("e")
	a.befriend(b, c, e)
	c.befriend(d)
	invite := func(from, to member, chat string) (api.ChatInvitation, error) {
		return from.InviteToChat(n.ctx, api.ChatInvite{UserName: to.name, Chat: chat})
	}
	equal(t, "inviting a stranger", refusal(invite(a, d, "")), 403)
	storetest.Must(t, e.SignOut(n.ctx))
	equal(t, "inviting a friend who is offline", refusal(invite(a, e, "")), 409)
	e.newslett = n.signIn("e", password)

	declined := must(invite(a, b, "")).ID
	equal(t, "inviting twice", must(invite(a, b, "")).ID, declined)
	equal(t, "accepting another's invitation, and one's own", refusal(c.AcceptChat(n.ctx, declined))+refusal(a.AcceptChat(n.ctx, declined)), 2*404)
	storetest.Must(t, b.DeclineChat(n.ctx, declined))
	equal(t, "after declining", fmt.Sprint(refusal(b.AcceptChat(n.ctx, declined)), a.chats(), must(a.Chats(n.ctx)).Outgoing), "404[]")

	crossing := must(invite(b, a, "")).ID
	private := a.bring(b, "")
	equal(t, "a second private chat", fmt.Sprint(refusal(a.AcceptChat(n.ctx, crossing)), refusal(invite(b, a, ""))), "404 409")
	a.say(private, "quokka")
	unread := func(m member) bool { return must(m.Chat(n.ctx, private)).Unread }
	equal(t, "unread", fmt.Sprint(unread(a), unread(b)), "false true")
	storetest.Must(t, b.MarkChatRead(n.ctx, private))
	equal(t, "unread once read", unread(b), false)

	atC, group := c.listen("0"), a.bring(c, private)
	equal(t, "adding to a private chat", b.chats(), "group of a, b, c, private of a, b")
	equal(t, "the private history", fmt.Sprint(c.history(group), refusal(c.ChatMessages(n.ctx, private, 0, ""))), "404")
	equal(t, "inviting into a chat of others", refusal(invite(c, d, private)), 404)
	equal(t, "a third chat", refusal(e.AcceptChat(n.ctx, must(invite(a, e, "")).ID)), 409)
	for _, text := range []string{"wombat 1", "wombat 2", "wombat 3", "wombat 4"} {
		b.say(group, text)
		equal(t, "what the third hears", atC.hear(1)[0].Text, text)
	}
	equal(t, "adding to a group", c.bring(d, group), group)
	equal(t, "a fifth member", refusal(invite(a, e, group)), 409)
	latest := must(d.ChatMessages(n.ctx, group, 2, ""))
	earlier := must(d.ChatMessages(n.ctx, group, 2, *latest.Next))
	equal(t, "the history that is kept", fmt.Sprint(earlier.Next, len(earlier.Messages), " ", earlier.Messages[0].Text, ", ", latest.Messages[0].Text), "<nil> 1 wombat 2, wombat 3")

	d.say(group, "wombat 5")
	stop := errors.New("enough")
	equal(t, "the event stream", d.WatchChats(n.ctx, client.Stream{Since: fmt.Sprint(latest.Since)}, func(event api.ChatEvent) error {
		if event.Message != nil {
			equal(t, "the first message after the history", event.Message.Text, "wombat 5")
			return stop
		}
		return nil
	}), stop)

	db := n.database()
	storetest.Must(t, b.LeaveChat(n.ctx, private))
	equal(t, "after one leaves a private chat", fmt.Sprint(a.chats(), n.holders(db, "quokka"), n.holders(db, private)), "group of a, b, c, d[] []")
	for _, m := range []member{a, b, c} {
		storetest.Must(t, m.LeaveChat(n.ctx, group))
		equal(t, "after leaving", fmt.Sprint(refusal(m.SendChatMessage(n.ctx, group, "x")), refusal(m.ChatMessages(n.ctx, group, 0, ""))), "404 404")
	}
	equal(t, "what is replayed after leaving", len(a.listen("0").waiting[api.ChatEventMessage]), 0)
	equal(t, "the last member", d.chats()+": "+d.history(group), "group of d: wombat 3, wombat 4, wombat 5")
	storetest.Must(t, d.LeaveChat(n.ctx, group))
	equal(t, "after the last leaves", fmt.Sprint(n.holders(db, "wombat"), n.holders(db, group)), "[] []")
	storetest.Must(t, a.Unfriend(n.ctx, "e"))
	equal(t, "invitations after unfriending", len(must(e.Chats(n.ctx)).Incoming), 0)
}
