package people

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/store"
)

// Member is a profile. Each side of a friendship or a request lists the other,
// so one read tells all that a viewer may see.
type Member struct {
	Owner          string `bson:"_id"`
	UserName       string `bson:"userName"` // in the case that its owner typed
	FullName       string `bson:"fullName"`
	Email          string `bson:"email"`
	Affiliation    string `bson:"affiliation"`
	AffiliationKey string `bson:"affiliationKey"`
	Private        bool   `bson:"private"`
	Picture        string `bson:"picture"`

	// Cards lack these.
	Interests []string `bson:"interests"`
	Friends   []string `bson:"friends"`
	Outgoing  []string `bson:"outgoing"`
	Incoming  []string `bson:"incoming"`
}

func cardsOnly() *options.FindOptionsBuilder {
	return options.Find().SetProjection(bson.M{"interests": 0, "friends": 0, "outgoing": 0, "incoming": 0, "names": 0})
}

// Knows reports whether somebody is the member or a friend.
func (m *Member) Knows(owner string) bool {
	return owner == m.Owner || slices.Contains(m.Friends, owner)
}

// Sees reports whether the member may read what another writes. It is the one
// rule of privacy. Nobody sees a member who is nil, having been deleted.
func (m *Member) Sees(other *Member) bool {
	return other != nil && (!other.Private || m.Knows(other.Owner))
}

// Describe shows another as the member sees them.
func (m *Member) Describe(other *Member) api.Person {
	return api.Person{UserName: other.UserName, FullName: other.FullName, Affiliation: other.Affiliation,
		Picture: other.PicturePath(), Relation: m.relationTo(other.Owner), Visible: m.Sees(other)}
}

func (m *Member) relationTo(owner string) string {
	switch {
	case owner == m.Owner:
		return api.RelationSelf
	case slices.Contains(m.Friends, owner):
		return api.RelationFriend
	case slices.Contains(m.Outgoing, owner):
		return api.RelationOutgoing
	case slices.Contains(m.Incoming, owner):
		return api.RelationIncoming
	}
	return api.RelationNone
}

// Byline names the member as the author of something.
func (m *Member) Byline(created time.Time) api.Byline {
	return api.Byline{Author: m.UserName, AuthorName: m.FullName, AuthorPicture: m.PicturePath(), Created: created.UTC()}
}

// PicturePath returns where the member's picture is served, if they have one.
func (m *Member) PicturePath() string {
	if m.Picture == "" {
		return ""
	}
	return api.Prefix + "/pictures/" + m.Owner + "?v=" + m.Picture
}

// InterestKeys returns the keys of the member's interests, sorted.
func (m *Member) InterestKeys() []string {
	keys := make([]string, len(m.Interests))
	for i, interest := range m.Interests {
		keys[i] = CategoryKey(interest)
	}
	slices.Sort(keys)
	return keys
}

// circle returns the member and all who have a friendship or a request with them.
func (m *Member) circle() []string {
	return slices.Concat([]string{m.Owner}, m.Friends, m.Outgoing, m.Incoming)
}

// Viewer returns the caller's profile, whole.
func (p *People) Viewer(ctx context.Context, caller auth.Caller) (*Member, error) {
	if !caller.IsMember() {
		return nil, problem.Forbidden.Errorf("the operator has no profile; sign up for one")
	}
	return p.Named(ctx, caller.Owner)
}

// Named returns a profile, whole.
func (p *People) Named(ctx context.Context, userName string) (*Member, error) {
	var m Member
	err := p.profiles.FindOne(ctx, bson.M{"_id": strings.ToLower(userName)}).Decode(&m)
	if errors.Is(err, mongo.ErrNoDocuments) {
		return nil, problem.NotFound.Errorf("there is no member named %.64q", userName)
	}
	return &m, err
}

// Each visits the named members' profiles, whole, or if owners is nil, everybody's.
func (p *People) Each(ctx context.Context, owners []string, visit func(*Member) error) error {
	return store.Each(ctx, p.profiles, Among(owners), visit, store.ByID())
}

// Among is the filter for documents that are kept under their owners' names. Nil is everybody.
func Among(owners []string) bson.M {
	if owners == nil {
		return bson.M{}
	}
	return bson.M{"_id": bson.M{"$in": owners}}
}

// Cards holds, by owner, what it takes to show members and to decide who sees them.
type Cards map[string]*Member

// Cards returns those of the owners that exist.
func (p *People) Cards(ctx context.Context, owners ...string) (Cards, error) {
	cards := Cards{}
	if len(owners) == 0 {
		return cards, nil
	}
	owners = slices.Compact(slices.Sorted(slices.Values(owners)))
	return cards, store.Each(ctx, p.profiles, Among(owners), func(m *Member) error {
		cards[m.Owner] = m
		return nil
	}, cardsOnly().SetBatchSize(int32(len(owners)+1)))
}

// Persons describes those of the owners that exist, and says which of the viewer's friends are online.
func (p *People) Persons(ctx context.Context, viewer *Member, owners ...string) (map[string]api.Person, error) {
	cards, err := p.Cards(ctx, owners...)
	if err != nil {
		return nil, err
	}
	return p.describe(ctx, viewer, cards)
}

func (p *People) describe(ctx context.Context, viewer *Member, cards Cards) (map[string]api.Person, error) {
	persons := make(map[string]api.Person, len(cards))
	var friends []string
	for owner, card := range cards {
		if persons[owner] = viewer.Describe(card); persons[owner].Relation == api.RelationFriend {
			friends = append(friends, owner)
		}
	}
	online, err := p.guard.Credentials.Online(ctx, friends)
	for _, owner := range online {
		person := persons[owner]
		person.Online = true
		persons[owner] = person
	}
	return persons, err
}

// Pick returns the persons that some of the owners are, in their order.
func Pick(persons map[string]api.Person, owners []string) []api.Person {
	picked := make([]api.Person, 0, len(owners))
	for _, owner := range owners {
		if person, exists := persons[owner]; exists {
			picked = append(picked, person)
		}
	}
	return picked
}

// Person returns what heads a member's wall.
func (p *People) Person(ctx context.Context, viewer *Member, userName string) (detail api.PersonDetail, err error) {
	m, err := p.Named(ctx, userName)
	if err != nil {
		return detail, err
	}
	persons, err := p.describe(ctx, viewer, Cards{m.Owner: m})
	if detail.Person = persons[m.Owner]; detail.Visible {
		detail.Interests, detail.Friends = m.Interests, len(m.Friends)
	}
	return detail, err
}
