package chat

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/newslett/newslett/community/internal/people"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/store"
)

const invitationLife = 24 * time.Hour

type invitation struct {
	ID      string    `bson:"_id"`
	From    string    `bson:"from"`
	To      string    `bson:"to"`
	Chat    string    `bson:"chat"` // empty for a new private chat
	Created time.Time `bson:"created"`
}

func (i *invitation) present(persons map[string]api.Person) api.ChatInvitation {
	return api.ChatInvitation{ID: i.ID, From: persons[i.From], To: persons[i.To], Group: i.Chat != ""}
}

func concerning(owner string) bson.M {
	return bson.M{"$or": bson.A{bson.M{"from": owner}, bson.M{"to": owner}}}
}

func privateChatOf(a, b string) bson.M {
	return bson.M{"members": bson.M{"$all": bson.A{a, b}}, "group": false}
}

func errNoInvitation(id string) error {
	return problem.NotFound.Errorf("you have no invitation %.40q; it may have been answered or withdrawn", id)
}

// Invite asks an online friend. Asking again gives the same invitation.
func (c *Chats) Invite(ctx context.Context, viewer *people.Member, invite api.ChatInvite) (api.ChatInvitation, error) {
	to := strings.ToLower(invite.UserName)
	persons, err := c.people.Persons(ctx, viewer, viewer.Owner, to)
	switch friend, exists := persons[to]; {
	case err != nil:
	case !exists:
		err = problem.NotFound.Errorf("there is no member named %.64q", invite.UserName)
	case friend.Relation != api.RelationFriend:
		err = problem.Forbidden.Errorf("you can invite only friends to a chat")
	case !friend.Online:
		err = problem.Conflict.Errorf("%s is not online", friend.UserName)
	}
	if err != nil {
		return api.ChatInvitation{}, err
	}
	var made invitation
	err = c.store.Transact(ctx, func(ctx context.Context) error {
		if err := cmp.Or(c.ring(ctx, viewer.Owner, to), c.checkInvite(ctx, viewer.Owner, to, invite.Chat)); err != nil {
			return err
		}
		if err := c.invitations.FindOne(ctx, bson.M{"from": viewer.Owner, "to": to, "chat": invite.Chat}).Decode(&made); !errors.Is(err, mongo.ErrNoDocuments) {
			return err
		}
		if err := cmp.Or(c.checkRoom(ctx, c.invitations, "from", viewer.Owner), c.checkRoom(ctx, c.invitations, "to", to)); err != nil {
			return err
		}
		made = invitation{ID: rand.Text(), From: viewer.Owner, To: to, Chat: invite.Chat, Created: time.Now()}
		_, err := c.invitations.InsertOne(ctx, made)
		return err
	})
	return made.present(persons), err
}

func (c *Chats) checkInvite(ctx context.Context, from, to, id string) error {
	if id == "" {
		if n, err := c.chats.CountDocuments(ctx, privateChatOf(from, to)); err != nil || n > 0 {
			return cmp.Or(err, problem.Conflict.Errorf("you already have a private chat with %s", to))
		}
		return nil
	}
	ch, err := c.joined(ctx, from, id)
	if err != nil {
		return err
	}
	return c.admits(ch, to)
}

func (c *Chats) admits(ch *chat, owner string) error {
	if slices.Contains(ch.Members, owner) {
		return problem.Conflict.Errorf("%s is already in this chat", owner)
	} else if len(ch.Members) >= c.limits.MaxChatMembers {
		return problem.Conflict.Errorf("this chat has reached the limit of %d members (max-chat-members)", c.limits.MaxChatMembers)
	}
	return nil
}

// checkRoom refuses if any of the owners is named by the limit of chats, or of invitations.
func (c *Chats) checkRoom(ctx context.Context, in *mongo.Collection, field string, owners ...string) error {
	for _, owner := range owners {
		if n, err := in.CountDocuments(ctx, bson.M{field: owner}); err != nil || n >= int64(c.limits.MaxMemberChats) {
			return cmp.Or(err, problem.Conflict.Errorf("%s has reached the limit of %d chats, or as many invitations (max-member-chats)", owner, c.limits.MaxMemberChats))
		}
	}
	return nil
}

// Accept answers an invitation, and returns the chat that it leads to.
func (c *Chats) Accept(ctx context.Context, viewer *people.Member, id string) (api.Chat, error) {
	var entered string
	err := c.store.Transact(ctx, func(ctx context.Context) error {
		found, err := c.dropInvitations(ctx, bson.M{"_id": id, "to": viewer.Owner})
		if err != nil || len(found) == 0 || !viewer.Knows(found[0].From) {
			return cmp.Or(err, errNoInvitation(id))
		}
		if found[0].Chat == "" {
			entered, err = c.startPrivate(ctx, found[0].From, viewer.Owner)
		} else {
			entered, err = c.join(ctx, found[0])
		}
		return err
	})
	if err != nil {
		return api.Chat{}, err
	}
	return c.Chat(ctx, viewer, entered)
}

func (c *Chats) startPrivate(ctx context.Context, from, to string) (string, error) {
	if _, err := c.dropInvitations(ctx, bson.M{"from": to, "to": from, "chat": ""}); err != nil { // they had asked each other
		return "", err
	}
	return c.start(ctx, false, from, to)
}

// join extends a group. For a private chat it starts one, so that the history stays with the two.
func (c *Chats) join(ctx context.Context, i *invitation) (string, error) {
	ch, err := c.joined(ctx, i.From, i.Chat)
	if err != nil {
		return "", err
	}
	if err := c.admits(ch, i.To); err != nil {
		return "", err
	}
	if _, err := c.dropInvitations(ctx, bson.M{"chat": ch.ID, "to": i.To}); err != nil { // others in it had asked too
		return "", err
	}
	if !ch.Group {
		return c.start(ctx, true, append(ch.Members, i.To)...)
	}
	if err := c.checkRoom(ctx, c.chats, "members", i.To); err != nil {
		return "", err
	}
	if _, err := c.chats.UpdateByID(ctx, ch.ID, bson.M{"$push": bson.M{"members": i.To}}); err != nil {
		return "", err
	}
	return ch.ID, c.ring(ctx, ch.Members...)
}

func (c *Chats) start(ctx context.Context, group bool, members ...string) (string, error) {
	if err := c.checkRoom(ctx, c.chats, "members", members...); err != nil {
		return "", err
	}
	ch := chat{ID: rand.Text(), Group: group, Members: members, Active: time.Now()}
	if _, err := c.chats.InsertOne(ctx, ch); err != nil {
		return "", err
	}
	return ch.ID, c.ring(ctx, members...)
}

// Decline drops an invitation to or from a member.
func (c *Chats) Decline(ctx context.Context, owner, id string) error {
	filter := concerning(owner)
	filter["_id"] = id
	return c.store.Transact(ctx, func(ctx context.Context) error {
		if found, err := c.dropInvitations(ctx, filter); len(found) == 0 || err != nil {
			return cmp.Or(err, errNoInvitation(id))
		}
		return nil
	})
}

// Announce drops the invitations between two who are friends no longer.
func (c *Chats) Announce(ctx context.Context, e people.Event) (err error) {
	if e.Kind == people.Unfriended {
		both := bson.M{"$in": bson.A{e.Member.Owner, e.Other.Owner}}
		_, err = c.dropInvitations(ctx, bson.M{"from": both, "to": both})
	}
	return err
}

// dropInvitations deletes and returns those that a filter finds, and tells both sides of each.
func (c *Chats) dropInvitations(ctx context.Context, filter bson.M) ([]*invitation, error) {
	found, err := store.All[*invitation](ctx, c.invitations, filter)
	if len(found) == 0 {
		return nil, err
	}
	if _, err := c.invitations.DeleteMany(ctx, filter); err != nil {
		return nil, err
	}
	var concerned []string
	for _, i := range found {
		concerned = append(concerned, i.From, i.To)
	}
	return found, c.ring(ctx, concerned...)
}
