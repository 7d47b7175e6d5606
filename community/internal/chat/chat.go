// Package chat keeps private and group chats, and delivers their messages to
// members on any replica.
package chat

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/community/internal/people"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/batch"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/store"
)

// Limits are the settings of chats.
type Limits struct {
	MaxMemberChats  int `default:"100" help:"Most chats that a member can be in, and most chat invitations waiting from or for them."`
	MaxChatMembers  int `default:"50" help:"Most members of a group chat."`
	MaxChatMessages int `default:"100000" help:"How many of its latest messages a chat keeps."`
}

// Chats is the only writer of the chat collections.
type Chats struct {
	store                               *store.Store
	chats, invitations, messages, bells *mongo.Collection
	people                              *people.People
	credentials                         *auth.Credentials
	limits                              Limits
	maxTextBytes                        int
	queue                               *batch.Queue[*message]
	listeners                           listeners
}

type chat struct {
	ID      string   `bson:"_id"`
	Group   bool     `bson:"group"`
	Members []string `bson:"members"` // none once it has ended, until its messages are gone
	Unread  []string `bson:"unread,omitempty"`
	// Count is the number of messages ever sent, and Last the id of the latest.
	Count  int64     `bson:"count"`
	Last   int64     `bson:"last"`
	Active time.Time `bson:"active"`
}

// Open prepares the collections.
func Open(ctx context.Context, s *store.Store, p *people.People, credentials *auth.Credentials, limits Limits, maxTextBytes int) (*Chats, error) {
	c := &Chats{store: s, people: p, credentials: credentials, limits: limits, maxTextBytes: maxTextBytes,
		chats: s.Collection("chat"), invitations: s.Collection("chat_invitation"), messages: s.Collection("chat_message"), bells: s.Collection("chat_bell")}
	c.queue = batch.NewQueue(c.commit, func(m *message) float64 { return max(1.0/commitMessages, float64(len(m.Text))/commitBytes) })
	return c, errors.Join(
		store.EnsureIndexes(ctx, c.chats, store.Index("members")),
		store.EnsureIndexes(ctx, c.invitations, store.Index("from"), store.Index("to"), store.Index("chat"), store.ExpiringIndex("created", invitationLife)),
		store.EnsureIndexes(ctx, c.messages, store.Index("to", "_id"), store.Index("chat", "number")))
}

// ring tells members' listeners, on every replica, that their chats or
// invitations have changed. It also makes the transactions about one member take turns.
func (c *Chats) ring(ctx context.Context, owners ...string) error {
	writes := make([]mongo.WriteModel, len(owners))
	for i, owner := range owners {
		writes[i] = mongo.NewUpdateOneModel().SetUpsert(true).SetFilter(bson.M{"_id": owner}).SetUpdate(bson.M{"$inc": bson.M{"rung": 1}})
	}
	_, err := c.bells.BulkWrite(ctx, writes)
	return err
}

func errNoChat(id string) error { return problem.NotFound.Errorf("you are in no chat %.40q", id) }

// joined returns a chat that a member is in.
func (c *Chats) joined(ctx context.Context, owner, id string) (*chat, error) {
	var found chat
	err := c.chats.FindOne(ctx, bson.M{"_id": id, "members": owner}).Decode(&found)
	if errors.Is(err, mongo.ErrNoDocuments) {
		return nil, errNoChat(id)
	}
	return &found, err
}

func (ch *chat) present(viewer *people.Member, persons map[string]api.Person) api.Chat {
	return api.Chat{ID: ch.ID, Group: ch.Group, Members: people.Pick(persons, ch.Members), Last: ch.Last, Unread: slices.Contains(ch.Unread, viewer.Owner)}
}

// Chat returns one of the viewer's chats.
func (c *Chats) Chat(ctx context.Context, viewer *people.Member, id string) (api.Chat, error) {
	ch, err := c.joined(ctx, viewer.Owner, id)
	if err != nil {
		return api.Chat{}, err
	}
	persons, err := c.people.Persons(ctx, viewer, ch.Members...)
	return ch.present(viewer, persons), err
}

// List returns the viewer's chats and invitations.
func (c *Chats) List(ctx context.Context, viewer *people.Member) (api.Chats, error) {
	all := api.Chats{Chats: []api.Chat{}, Incoming: []api.ChatInvitation{}, Outgoing: []api.ChatInvitation{}}
	chats, chatsErr := store.All[*chat](ctx, c.chats, bson.M{"members": viewer.Owner}, options.Find().SetSort(bson.M{"active": -1}))
	invitations, err := store.All[*invitation](ctx, c.invitations, concerning(viewer.Owner))
	if err := cmp.Or(chatsErr, err); err != nil {
		return all, err
	}
	slices.SortFunc(invitations, func(a, b *invitation) int { return a.Created.Compare(b.Created) })
	var named []string
	for _, ch := range chats {
		named = append(named, ch.Members...)
	}
	for _, i := range invitations {
		named = append(named, i.From, i.To)
	}
	persons, err := c.people.Persons(ctx, viewer, named...)
	for _, ch := range chats {
		all.Chats = append(all.Chats, ch.present(viewer, persons))
	}
	for _, i := range invitations {
		if i.To == viewer.Owner {
			all.Incoming = append(all.Incoming, i.present(persons))
		} else {
			all.Outgoing = append(all.Outgoing, i.present(persons))
		}
	}
	return all, err
}

// MarkRead clears a chat's unread mark.
func (c *Chats) MarkRead(ctx context.Context, owner, id string) error {
	result, err := c.chats.UpdateOne(ctx, bson.M{"_id": id, "members": owner}, bson.M{"$pull": bson.M{"unread": owner}})
	if err == nil && result.MatchedCount == 0 {
		return errNoChat(id)
	}
	return err
}

// Leave takes a member out of a chat. That ends a private chat, and a group that has nobody else.
func (c *Chats) Leave(ctx context.Context, owner, id string) error {
	err := c.store.Transact(ctx, func(ctx context.Context) error {
		ch, err := c.joined(ctx, owner, id)
		if err != nil {
			return err
		}
		change, moot := bson.M{"$pull": bson.M{"members": owner, "unread": owner}}, bson.M{"chat": id, "from": owner}
		if !ch.Group {
			change, moot = bson.M{"$set": bson.M{"members": bson.A{}}}, bson.M{"chat": id}
		}
		if _, err := c.chats.UpdateByID(ctx, id, change); err != nil {
			return err
		}
		if _, err := c.dropInvitations(ctx, moot); err != nil {
			return err
		}
		return c.ring(ctx, ch.Members...)
	})
	if err != nil {
		return err
	}
	return c.sweep(context.WithoutCancel(ctx))
}

// sweep deletes the chats that have ended. Their messages can be too many for a
// transaction, so the chat goes last, and after a crash the next sweep finds it.
func (c *Chats) sweep(ctx context.Context) error {
	return store.Each(ctx, c.chats, bson.M{"members": bson.A{}}, func(ch *chat) error {
		_, err := c.messages.DeleteMany(ctx, bson.M{"chat": ch.ID})
		if err == nil {
			_, err = c.chats.DeleteOne(ctx, bson.M{"_id": ch.ID})
		}
		return err
	})
}

// Erase has a member leave every chat, and deletes their messages and invitations.
func (c *Chats) Erase(ctx context.Context, owner string) error {
	if _, err := c.dropInvitations(ctx, concerning(owner)); err != nil {
		return err
	}
	if err := store.Each(ctx, c.chats, bson.M{"members": owner}, func(ch *chat) error { return c.Leave(ctx, owner, ch.ID) }); err != nil {
		return err
	}
	if _, err := c.messages.DeleteMany(ctx, bson.M{"to": owner, "author": owner}); err != nil {
		return err
	}
	_, messagesErr := c.messages.UpdateMany(ctx, bson.M{"to": owner}, bson.M{"$pull": bson.M{"to": owner}})
	_, bellErr := c.bells.DeleteOne(ctx, bson.M{"_id": owner})
	return errors.Join(messagesErr, bellErr)
}
