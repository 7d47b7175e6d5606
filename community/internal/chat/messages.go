package chat

import (
	"cmp"
	"context"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/community/internal/paging"
	"github.com/newslett/newslett/community/internal/people"
	"github.com/newslett/newslett/community/internal/words"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/store"
)

// head is the last id of a message. Commits take turns at it, so messages become visible in the order of their ids.
const head store.Counter = "chat_messages"

const (
	commitMessages = 128
	commitBytes    = 1 << 20
)

type message struct {
	ID   int64  `bson:"_id"` // zero if it was refused
	Chat string `bson:"chat"`
	// Number counts within the chat.
	Number int64  `bson:"number"`
	Author string `bson:"author"`
	// To is who was in the chat, so that all of a member's messages are one range of an index.
	To      []string  `bson:"to"`
	Text    string    `bson:"text"`
	Created time.Time `bson:"created"`
}

func (m *message) present(author *people.Member) api.ChatMessage {
	return api.ChatMessage{ID: m.ID, Chat: m.Chat, Byline: author.Byline(m.Created), Text: m.Text}
}

// Send stores a message.
func (c *Chats) Send(ctx context.Context, viewer *people.Member, id, text string) (_ api.ChatMessage, err error) {
	m := &message{Chat: id, Author: viewer.Owner}
	if m.Text, err = words.Passage(text, c.maxTextBytes); err != nil {
		return api.ChatMessage{}, err
	}
	if err := c.queue.Submit(ctx, m); err != nil || m.ID == 0 {
		return api.ChatMessage{}, cmp.Or(err, errNoChat(id))
	}
	return m.present(viewer), nil
}

// commit stores those of the messages whose authors are in their chats. It writes
// to each chat too, so it cannot pass a departure that it has not seen.
func (c *Chats) commit(ctx context.Context, waiting []*message) error {
	ids := make([]string, len(waiting))
	for i, m := range waiting {
		ids[i] = m.Chat
	}
	return c.store.Transact(ctx, func(ctx context.Context) error {
		chats, err := store.All[*chat](ctx, c.chats, bson.M{"_id": bson.M{"$in": ids}})
		if err != nil {
			return err
		}
		var admitted []*message
		latest, now := map[string]*message{}, time.Now().Truncate(time.Millisecond)
		for _, m := range waiting {
			m.ID = 0
			if i := slices.IndexFunc(chats, func(ch *chat) bool { return ch.ID == m.Chat && slices.Contains(ch.Members, m.Author) }); i >= 0 {
				chats[i].Count++
				m.Number, m.To, m.Created = chats[i].Count, chats[i].Members, now
				admitted, latest[m.Chat] = append(admitted, m), m
			}
		}
		if len(admitted) == 0 {
			return nil
		}
		last, err := c.store.Raise(ctx, head, len(admitted))
		if err != nil {
			return err
		}
		var writes, updates []mongo.WriteModel
		for i, m := range admitted {
			m.ID = last - int64(len(admitted)-1-i)
			writes = append(writes, mongo.NewInsertOneModel().SetDocument(m))
		}
		for id, m := range latest {
			unread := slices.DeleteFunc(slices.Clone(m.To), func(owner string) bool { return owner == m.Author })
			updates = append(updates, mongo.NewUpdateOneModel().SetFilter(bson.M{"_id": id}).
				SetUpdate(bson.M{"$set": bson.M{"count": m.Number, "last": m.ID, "active": now, "unread": unread}}))
			if expired := m.Number - int64(c.limits.MaxChatMessages); expired > 0 {
				writes = append(writes, mongo.NewDeleteManyModel().SetFilter(bson.M{"chat": id, "number": bson.M{"$lte": expired}}))
			}
		}
		if _, err := c.messages.BulkWrite(ctx, writes); err != nil {
			return err
		}
		_, err = c.chats.BulkWrite(ctx, updates)
		return err
	})
}

// History returns a chat's latest messages, or those before a cursor.
func (c *Chats) History(ctx context.Context, viewer *people.Member, id string, limit int, cursor string) (page api.ChatMessages, err error) {
	before, err := paging.Before(cursor)
	if err != nil {
		return page, err
	}
	if _, err := c.joined(ctx, viewer.Owner, id); err != nil {
		return page, err
	}
	if page.Since, err = c.Start(ctx, ""); err != nil {
		return page, err
	}
	found, err := store.All[*message](ctx, c.messages, bson.M{"chat": id, "number": bson.M{"$lt": before}, "_id": bson.M{"$lte": page.Since}},
		options.Find().SetHint(store.Keys("chat", "number")).SetSort(bson.M{"number": -1}).SetLimit(int64(limit+1)))
	if err != nil {
		return page, err
	}
	if len(found) > limit {
		found, page.Next = found[:limit], paging.Cursor(found[limit-1].Number)
	}
	slices.Reverse(found)
	page.Messages, err = c.presentAll(ctx, found)
	return page, err
}

func (c *Chats) presentAll(ctx context.Context, messages []*message) ([]api.ChatMessage, error) {
	authors, shown := make([]string, len(messages)), make([]api.ChatMessage, 0, len(messages))
	for i, m := range messages {
		authors[i] = m.Author
	}
	cards, err := c.people.Cards(ctx, authors...)
	for _, m := range messages {
		if author := cards[m.Author]; author != nil { // a deleted member's are about to be erased
			shown = append(shown, m.present(author))
		}
	}
	return shown, err
}
