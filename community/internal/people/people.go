// Package people signs members up and keeps their profiles.
package people

import (
	"cmp"
	"context"
	"net/mail"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/store"
)

// People is the only writer of the profile collection.
type People struct {
	store    *store.Store
	profiles *mongo.Collection
	guard    *auth.Guard
}

type profile struct {
	Owner       string   `bson:"_id"`
	UserName    string   `bson:"userName"` // in the case that its owner typed
	FullName    string   `bson:"fullName"`
	Email       string   `bson:"email"`
	Affiliation string   `bson:"affiliation"`
	Interests   []string `bson:"interests"`
	Private     bool     `bson:"private"`
}

// New returns the people in a store.
func New(s *store.Store, guard *auth.Guard) *People {
	return &People{s, s.Collection("profile"), guard}
}

var errUninvited = problem.Forbidden.Errorf("signing up here takes an invitation that is unused and under a week old, in the field invite; ask the operator")

// SignUp makes an account, and returns the secret of its first session.
func (p *People) SignUp(ctx context.Context, form api.SignUp) (session string, err error) {
	needsInvitation := p.guard.PublicURL != nil
	if needsInvitation { // first, so that a stranger learns nothing and costs no hashing
		if invited, err := p.guard.Credentials.Holds(ctx, auth.Invitation, form.Invite); !invited {
			return "", cmp.Or(err, errUninvited)
		}
	}
	owner, err := auth.OwnerNamed(form.UserName)
	if err != nil {
		return "", err
	}
	fields, err := p.check(ctx, api.ProfileChange{
		FullName: &form.FullName, Email: &form.Email, Affiliation: &form.Affiliation, Interests: &form.Interests, Private: new(true),
	}, nil)
	if err != nil {
		return "", err
	}
	fields["_id"], fields["userName"] = owner, form.UserName
	password, err := auth.NewPassword(ctx, form.Password)
	if err != nil {
		return "", err
	}
	err = p.store.Transact(ctx, func(ctx context.Context) error {
		if needsInvitation {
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
		session, err = p.guard.Credentials.Issue(ctx, &auth.Credential{Kind: auth.Session, Owner: owner})
		return err
	})
	return session, err
}

// Profile returns the caller's own.
func (p *People) Profile(ctx context.Context, caller auth.Caller) (api.Profile, error) {
	if !caller.IsMember() {
		return api.Profile{UserName: auth.Operator, Interests: []string{}, Private: true, Operator: true}, nil
	}
	var found profile
	err := p.profiles.FindOne(ctx, bson.M{"_id": caller.Owner}).Decode(&found)
	return api.Profile{UserName: found.UserName, FullName: found.FullName, Email: found.Email,
		Affiliation: found.Affiliation, Interests: found.Interests, Private: found.Private}, err
}

// Change sets what the change has. If any part is refused, nothing is set.
func (p *People) Change(ctx context.Context, caller auth.Caller, change api.ProfileChange, address string) error {
	if !caller.IsMember() {
		return problem.Forbidden.Errorf("the operator has no profile; sign up for one")
	}
	current, err := p.Profile(ctx, caller)
	if err != nil {
		return err
	}
	fields, err := p.check(ctx, change, current.Interests)
	if err == nil && change.Password != nil {
		err = p.guard.Accounts.ChangePassword(ctx, caller, change.CurrentPassword, *change.Password, address)
	}
	if err == nil && len(fields) > 0 {
		_, err = p.profiles.UpdateByID(ctx, caller.Owner, bson.M{"$set": fields})
	}
	return err
}

// Erase deletes a profile.
func (p *People) Erase(ctx context.Context, owner string) error {
	_, err := p.profiles.DeleteOne(ctx, bson.M{"_id": owner})
	return err
}

// check returns the fields to store. Interests that a member has stay valid.
func (p *People) check(ctx context.Context, change api.ProfileChange, held []string) (fields bson.M, err error) {
	fields = bson.M{}
	for name, value := range map[string]*string{"fullName": change.FullName, "affiliation": change.Affiliation, "email": change.Email} {
		if value != nil {
			if fields[name], err = Line(name, *value); err != nil {
				return nil, err
			}
		}
	}
	if email, given := fields["email"].(string); given {
		if address, err := mail.ParseAddress(email); err != nil || address.Address != email {
			return nil, problem.Invalid.Errorf("email must be an address such as name@example.com")
		}
	}
	if change.Private != nil {
		fields["private"] = *change.Private
	}
	if change.Interests != nil {
		fields["interests"], err = p.checkInterests(ctx, *change.Interests, held)
	}
	return fields, err
}

// Line returns a field's value trimmed, if it is one short line.
func Line(field, value string) (string, error) {
	value = strings.TrimSpace(value)
	if value == "" || utf8.RuneCountInString(value) > 200 || strings.ContainsFunc(value, unicode.IsControl) {
		return "", problem.Invalid.Errorf("%s must be one line of 1 to 200 characters", field)
	}
	return value, nil
}
