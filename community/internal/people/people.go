// Package people signs members up, and keeps their profiles and friendships.
// It also holds the rule of who may see whom.
package people

import (
	"cmp"
	"context"
	"errors"
	"net/mail"
	"slices"
	"sync/atomic"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/newslett/newslett/community/internal/words"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/store"
)

// People is the only writer of the profile collection.
type People struct {
	store      *store.Store
	profiles   *mongo.Collection
	guard      *auth.Guard
	maxFriends int
	lastOffer  atomic.Pointer[offer]
	// Announce runs inside the transaction of each change, so what it writes stands or falls with that.
	Announce func(context.Context, Event) error
}

// Collection is the one to watch for changes.
const Collection = "profile"

// Event is a change that other parts of the community act on.
type Event struct {
	Kind EventKind
	// Member is as the change left them. Other is the other side of a friendship.
	Member, Other *Member
}

// EventKind says what happened.
type EventKind int

const (
	Joined EventKind = iota
	Befriended
	Unfriended
	ChangedAffiliation
	ChangedInterests
	// Left has the member as they last were.
	Left
)

// Open prepares the collection.
func Open(ctx context.Context, s *store.Store, guard *auth.Guard, maxFriends int) (*People, error) {
	p := &People{store: s, profiles: s.Collection(Collection), guard: guard, maxFriends: maxFriends}
	return p, store.EnsureIndexes(ctx, p.profiles, store.Index("names"), store.Index("affiliationKey", "joined"))
}

var errUninvited = problem.Forbidden.Errorf("signing up here takes an invitation that is unused and under a week old, in the field invite; ask the operator")

// Admit refuses whoever may not sign up.
func (p *People) Admit(ctx context.Context, invitation string) error {
	if p.guard.PublicURL == nil {
		return nil
	}
	if invited, err := p.guard.Credentials.Holds(ctx, auth.Invitation, invitation); !invited {
		return cmp.Or(err, errUninvited)
	}
	return nil
}

// SignUp makes an account, and returns the secret of its first session.
func (p *People) SignUp(ctx context.Context, form api.SignUp) (session string, err error) {
	if err := p.Admit(ctx, form.Invite); err != nil { // first, so that a stranger learns nothing and costs no hashing
		return "", err
	}
	owner, err := auth.OwnerNamed(form.UserName)
	if err != nil {
		return "", err
	}
	fields, err := p.check(ctx, api.ProfileChange{
		FullName: &form.FullName, Email: &form.Email, Affiliation: &form.Affiliation, Interests: &form.Interests, Private: new(true),
	}, &Member{Owner: owner})
	if err != nil {
		return "", err
	}
	fields["_id"], fields["userName"], fields["joined"] = owner, form.UserName, time.Now()
	password, err := auth.NewPassword(ctx, form.Password)
	if err != nil {
		return "", err
	}
	err = p.store.Transact(ctx, func(ctx context.Context) error {
		if p.guard.PublicURL != nil {
			if invited, err := p.guard.Credentials.Redeem(ctx, auth.Invitation, form.Invite); !invited {
				return cmp.Or(err, errUninvited)
			}
		}
		if err := p.guard.Accounts.Create(ctx, owner, password); err != nil {
			return err
		}
		if _, err := p.profiles.InsertOne(ctx, fields); err != nil {
			return err
		}
		if session, err = p.guard.Credentials.Issue(ctx, &auth.Credential{Kind: auth.Session, Owner: owner}); err != nil {
			return err
		}
		return p.Announce(ctx, Event{Kind: Joined, Member: &Member{Owner: owner}})
	})
	return session, err
}

// Profile returns the caller's own.
func (p *People) Profile(ctx context.Context, caller auth.Caller) (api.Profile, error) {
	if !caller.IsMember() {
		return api.Profile{UserName: auth.Operator, Interests: []string{}, Private: true, Operator: true}, nil
	}
	m, err := p.Viewer(ctx, caller)
	if err != nil {
		return api.Profile{}, err
	}
	return api.Profile{UserName: m.UserName, FullName: m.FullName, Email: m.Email,
		Affiliation: m.Affiliation, Interests: m.Interests, Private: m.Private, Picture: m.PicturePath()}, nil
}

// Change sets what the change has. If any part is refused, nothing is set.
func (p *People) Change(ctx context.Context, caller auth.Caller, change api.ProfileChange, address string) error {
	current, err := p.Viewer(ctx, caller)
	if err != nil {
		return err
	}
	fields, err := p.check(ctx, change, current)
	if err == nil && change.Password != nil {
		err = p.guard.Accounts.ChangePassword(ctx, caller, change.CurrentPassword, *change.Password, address)
	}
	if err != nil || len(fields) == 0 {
		return err
	}
	return p.store.Transact(ctx, func(ctx context.Context) error {
		var before Member
		if err := p.profiles.FindOneAndUpdate(ctx, bson.M{"_id": caller.Owner}, bson.M{"$set": fields}).Decode(&before); err != nil {
			return err
		}
		after, err := p.Viewer(ctx, caller)
		if err == nil && after.AffiliationKey != before.AffiliationKey {
			err = p.Announce(ctx, Event{Kind: ChangedAffiliation, Member: after})
		}
		if err == nil && !slices.Equal(after.InterestKeys(), before.InterestKeys()) {
			err = p.Announce(ctx, Event{Kind: ChangedInterests, Member: after})
		}
		return err
	})
}

// SetPicture names a member's picture, or none, and returns the member as they were.
func (p *People) SetPicture(ctx context.Context, owner, picture string) (before Member, err error) {
	err = p.profiles.FindOneAndUpdate(ctx, bson.M{"_id": owner}, bson.M{"$set": bson.M{"picture": picture}}).Decode(&before)
	return before, err
}

// Erase deletes a profile, with its friendships and requests.
func (p *People) Erase(ctx context.Context, owner string) error {
	return p.store.Transact(ctx, func(ctx context.Context) error {
		var m Member
		if err := p.profiles.FindOneAndDelete(ctx, bson.M{"_id": owner}).Decode(&m); errors.Is(err, mongo.ErrNoDocuments) {
			return nil
		} else if err != nil {
			return err
		}
		if _, err := p.profiles.UpdateMany(ctx, Among(m.circle()), untie(owner)); err != nil {
			return err
		}
		return p.Announce(ctx, Event{Kind: Left, Member: &m})
	})
}

// check returns the fields to store. Interests that a member has stay valid.
func (p *People) check(ctx context.Context, change api.ProfileChange, current *Member) (fields bson.M, err error) {
	fields = bson.M{}
	for name, value := range map[string]*string{"fullName": change.FullName, "affiliation": change.Affiliation, "email": change.Email} {
		if value != nil {
			if fields[name], err = words.Line(name, *value); err != nil {
				return nil, err
			}
		}
	}
	if email, given := fields["email"].(string); given {
		if address, err := mail.ParseAddress(email); err != nil || address.Address != email {
			return nil, problem.Invalid.Errorf("email must be an address such as name@example.com")
		}
	}
	if fullName, given := fields["fullName"].(string); given {
		fields["names"] = searchKeys(fullName, current.Owner)
	}
	if affiliation, given := fields["affiliation"].(string); given {
		fields["affiliationKey"] = CategoryKey(affiliation)
	}
	if change.Private != nil {
		fields["private"] = *change.Private
	}
	if change.Interests != nil {
		fields["interests"], err = p.checkInterests(ctx, *change.Interests, current.InterestKeys())
	}
	return fields, err
}
