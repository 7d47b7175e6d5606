package people

import (
	"context"
	"maps"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/text"
)

const maxSuggestions = 5

// Befriend asks somebody, or accepts if they have asked. It returns how the two then stand.
func (p *People) Befriend(ctx context.Context, viewer *Member, userName string) (person api.Person, err error) {
	err = p.between(ctx, viewer.Owner, userName, func(ctx context.Context, me, other *Member) error {
		switch person = me.Describe(other); person.Relation {
		case api.RelationSelf:
			return problem.Invalid.Errorf("you cannot be your own friend")
		case api.RelationFriend, api.RelationOutgoing:
			return nil
		}
		// A request that was sent holds a place, so accepting it never takes the asker over the limit.
		if len(me.Friends)+len(me.Outgoing) >= p.maxFriends {
			return problem.Conflict.Errorf("you have reached the limit of %d friends and requests sent (max-friends)", p.maxFriends)
		}
		if person.Relation == api.RelationIncoming {
			person.Relation, person.Visible = api.RelationFriend, true
			return p.accept(ctx, me, other)
		}
		if len(other.Incoming) >= p.maxFriends {
			return problem.Conflict.Errorf("%s has reached the limit of %d requests waiting (max-friends)", other.UserName, p.maxFriends)
		}
		person.Relation = api.RelationOutgoing
		return p.updateBoth(ctx, me, bson.M{"$push": bson.M{"outgoing": other.Owner}}, other, bson.M{"$push": bson.M{"incoming": me.Owner}})
	})
	return person, err
}

func (p *People) accept(ctx context.Context, me, asker *Member) error {
	move := func(from string, m *Member) bson.M {
		return bson.M{"$pull": bson.M{from: m.Owner}, "$push": bson.M{"friends": m.Owner}}
	}
	if err := p.updateBoth(ctx, me, move("incoming", asker), asker, move("outgoing", me)); err != nil {
		return err
	}
	return p.Announce(ctx, Event{Befriended, me, asker})
}

// Unfriend withdraws a request, rejects one, or ends a friendship.
func (p *People) Unfriend(ctx context.Context, viewer *Member, userName string) error {
	return p.between(ctx, viewer.Owner, userName, func(ctx context.Context, me, other *Member) error {
		if err := p.updateBoth(ctx, me, untie(other.Owner), other, untie(me.Owner)); err != nil || me.relationTo(other.Owner) != api.RelationFriend {
			return err
		}
		return p.Announce(ctx, Event{Unfriended, me, other})
	})
}

func untie(owner string) bson.M {
	return bson.M{"$pull": bson.M{"friends": owner, "outgoing": owner, "incoming": owner}}
}

// between runs a transaction on two profiles, which it reads afresh.
func (p *People) between(ctx context.Context, owner, userName string, work func(ctx context.Context, me, other *Member) error) error {
	return p.store.Transact(ctx, func(ctx context.Context) error {
		me, err := p.Named(ctx, owner)
		if err != nil {
			return err
		}
		other, err := p.Named(ctx, userName)
		if err != nil {
			return err
		}
		return work(ctx, me, other)
	})
}

func (p *People) updateBoth(ctx context.Context, a *Member, toA bson.M, b *Member, toB bson.M) error {
	_, err := p.profiles.UpdateByID(ctx, a.Owner, toA)
	if err == nil {
		_, err = p.profiles.UpdateByID(ctx, b.Owner, toB)
	}
	return err
}

// Friends returns the viewer's friends and requests, and the newest members of their affiliation who are neither.
func (p *People) Friends(ctx context.Context, viewer *Member) (all api.Friends, err error) {
	persons, err := p.Persons(ctx, viewer, viewer.circle()...)
	if err != nil {
		return all, err
	}
	all = api.Friends{Friends: Pick(persons, viewer.Friends), Incoming: Pick(persons, viewer.Incoming), Outgoing: Pick(persons, viewer.Outgoing), Suggestions: []api.Person{}}
	order := map[string]string{}
	for _, friend := range all.Friends {
		order[friend.UserName] = map[bool]string{true: "0", false: "1"}[friend.Online] + text.Fold(friend.FullName)
	}
	slices.SortStableFunc(all.Friends, func(a, b api.Person) int { return strings.Compare(order[a.UserName], order[b.UserName]) })

	colleagues := bson.M{"affiliationKey": viewer.AffiliationKey, "_id": bson.M{"$nin": viewer.circle()}}
	err = store.Each(ctx, p.profiles, colleagues, func(m *Member) error {
		all.Suggestions = append(all.Suggestions, viewer.Describe(m))
		return nil
	}, cardsOnly().SetHint(store.Keys("affiliationKey", "joined")).SetSort(bson.M{"joined": -1}).SetLimit(maxSuggestions))
	return all, err
}

// Graph returns the start of somebody's friend graph or, if open names another
// person, those of that one's friends who share the first person's affiliation.
func (p *People) Graph(ctx context.Context, viewer *Member, firstName, open string) (graph api.Graph, err error) {
	first, err := p.Named(ctx, firstName)
	if err != nil {
		return graph, err
	}
	if !viewer.Sees(first) {
		return graph, ErrPrivate(first)
	}
	node := func(m *Member) api.GraphNode {
		return api.GraphNode{Person: viewer.Describe(m), CanOpen: viewer.Sees(m)}
	}
	opened := first
	if open != "" {
		if opened, err = p.Named(ctx, open); err != nil {
			return graph, err
		}
	}
	if graph.Person, graph.Friends = node(opened), []api.GraphNode{}; !graph.Person.CanOpen {
		return graph, ErrPrivate(opened)
	}
	cards, err := p.Cards(ctx, opened.Friends...)
	for _, owner := range slices.Sorted(maps.Keys(cards)) {
		if opened.Owner == first.Owner || cards[owner].AffiliationKey == first.AffiliationKey {
			graph.Friends = append(graph.Friends, node(cards[owner]))
		}
	}
	return graph, err
}

// ErrPrivate is the refusal of somebody who may not see a member.
func ErrPrivate(m *Member) error {
	return problem.Forbidden.Errorf("%s is private; only their friends may see this", m.UserName)
}
