package auth

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/store"
)

// Accounts holds who can sign in.
type Accounts struct {
	store              *store.Store
	accounts, failures *mongo.Collection
	credentials        *Credentials
}

// Member is an account.
type Member struct {
	Owner    string    `bson:"_id"`
	Password Password  `bson:"password"`
	Created  time.Time `bson:"created"`
	Disabled bool      `bson:"disabled"`
	// Erasing is set once the account is deleted. It lists the services that
	// still hold something of it, and until they are done the name stays taken.
	Erasing []string `bson:"erasing,omitempty"`
}

// OpenAccounts prepares the collections.
func OpenAccounts(ctx context.Context, s *store.Store, credentials *Credentials) (*Accounts, error) {
	a := &Accounts{s, s.Collection("account"), s.Collection("signin_failure"), credentials}
	return a, errors.Join(
		store.EnsureIndexes(ctx, a.accounts, store.SparseIndex("erasing")),
		store.EnsureIndexes(ctx, a.failures, store.Index("keys"), store.ExpiringIndex("at", failureWindow)))
}

var validName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// OwnerNamed returns the owner that a user name stands for, in whatever case it was typed.
func OwnerNamed(userName string) (string, error) {
	if !validName.MatchString(userName) {
		return "", problem.Invalid.Errorf("userName must be 1 to 64 letters from a to z, digits, _ and -")
	}
	return strings.ToLower(userName), nil
}

// Create adds an account.
func (a *Accounts) Create(ctx context.Context, owner string, password Password) error {
	_, err := a.accounts.InsertOne(ctx, Member{Owner: owner, Password: password, Created: time.Now()})
	if mongo.IsDuplicateKeyError(err) {
		return problem.Conflict.Errorf("the name %s is taken; choose another", owner)
	}
	return err
}

var notDeleted = bson.M{"$exists": false}

// Members lists the accounts by name.
func (a *Accounts) Members(ctx context.Context) ([]Member, error) {
	return store.All[Member](ctx, a.accounts, bson.M{"erasing": notDeleted}, store.ByID())
}

// MembersAfter lists some of the accounts, from the name after the given one.
func (a *Accounts) MembersAfter(ctx context.Context, name string, limit int) ([]Member, error) {
	return store.All[Member](ctx, a.accounts, bson.M{"_id": bson.M{"$gt": name}, "erasing": notDeleted}, store.ByID().SetLimit(int64(limit)))
}

// Exists reports whether a name is a member's.
func (a *Accounts) Exists(ctx context.Context, owner string) (bool, error) {
	n, err := a.accounts.CountDocuments(ctx, bson.M{"_id": owner})
	return n > 0, err
}

// ChangePassword checks the caller's password, sets another, and signs the caller out elsewhere.
func (a *Accounts) ChangePassword(ctx context.Context, caller Caller, current, next, address string) error {
	password, err := NewPassword(ctx, next)
	if err != nil {
		return err
	}
	if _, err := a.verify(ctx, caller.Owner, current, address); errors.Is(err, errWrongPassword) {
		return problem.Forbidden.Errorf("currentPassword is wrong or missing")
	} else if err != nil {
		return err
	}
	return a.store.Transact(ctx, func(ctx context.Context) error {
		if err := a.set(ctx, caller.Owner, bson.M{"password": password}); err != nil {
			return err
		}
		return a.credentials.signOutElsewhere(ctx, caller)
	})
}

// ResetPassword sets a password, and ends every session and token.
func (a *Accounts) ResetPassword(ctx context.Context, owner string, password Password) error {
	return a.lockOut(ctx, owner, bson.M{"password": password})
}

// Disable keeps a member from signing in, and ends every session and token.
func (a *Accounts) Disable(ctx context.Context, owner string) error {
	return a.lockOut(ctx, owner, bson.M{"disabled": true})
}

// Enable undoes Disable.
func (a *Accounts) Enable(ctx context.Context, owner string) error {
	return a.set(ctx, owner, bson.M{"disabled": false})
}

func (a *Accounts) lockOut(ctx context.Context, owner string, change bson.M) error {
	return a.store.Transact(ctx, func(ctx context.Context) error {
		if err := a.set(ctx, owner, change); err != nil {
			return err
		}
		_, err := a.credentials.end(ctx, bson.M{"owner": owner})
		return err
	})
}

func (a *Accounts) set(ctx context.Context, owner string, change bson.M) error {
	result, err := a.accounts.UpdateOne(ctx, bson.M{"_id": owner, "erasing": notDeleted}, bson.M{"$set": change})
	if err == nil && result.MatchedCount == 0 {
		return problem.NotFound.Errorf("there is no member named %s", owner)
	}
	return err
}
