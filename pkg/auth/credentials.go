package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/store"
)

// Kind is what a credential is for.
type Kind string

const (
	// Session ends when it has been idle for a while.
	Session Kind = "session"
	// Token lasts until it is revoked.
	Token Kind = "token"
	// Connection stands for one sign-in on a TCP port. Its secret is never told.
	Connection Kind = "connection"
	// Invitation and Link can be redeemed once, and are no bearer tokens.
	Invitation Kind = "invitation"
	Link       Kind = "link"
)

// Credential is what is stored of a secret: not the secret.
type Credential struct {
	// Hash is safe to show, and is the credential's id.
	Hash    string    `bson:"_id"`
	Kind    Kind      `bson:"kind"`
	Owner   string    `bson:"owner"`
	Name    string    `bson:"name,omitempty"`
	Scopes  []Scope   `bson:"scopes,omitempty"`
	Created time.Time `bson:"created"`
	Expires time.Time `bson:"expires"`
	// Seen is when a session was last known to have its person there.
	Seen time.Time `bson:"seen,omitempty"`
	// Epoch rises to end the streams of a credential that stays valid.
	Epoch int `bson:"epoch"`
}

// Credentials issues and checks secrets.
type Credentials struct {
	store       *store.Store
	credentials *mongo.Collection
	idle        time.Duration
}

// OpenCredentials prepares the collection. Sessions end after the idle time.
func OpenCredentials(ctx context.Context, s *store.Store, idle time.Duration) (*Credentials, error) {
	c := &Credentials{s, s.Collection("credential"), idle}
	return c, store.EnsureIndexes(ctx, c.credentials, store.Index("owner"), store.ExpiringIndex("expires", time.Hour))
}

// HashOf returns the id of a secret's credential. A secret is random, so a fast hash is enough.
func HashOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Issue stores a credential that has its kind and owner, and returns its secret.
func (c *Credentials) Issue(ctx context.Context, credential *Credential) (string, error) {
	const year = 365 * 24 * time.Hour
	life := map[Kind]time.Duration{Session: c.idle, Token: 100 * year, Connection: year, Invitation: 7 * 24 * time.Hour, Link: 15 * time.Minute}
	secret, now := "nl_"+rand.Text(), time.Now().UTC().Truncate(time.Millisecond)
	credential.Hash, credential.Created, credential.Expires = HashOf(secret), now, now.Add(life[credential.Kind])
	if credential.Kind == Session {
		credential.Seen = now
	}
	if _, err := c.credentials.InsertOne(ctx, credential); err != nil {
		return "", fmt.Errorf("store a credential: %w", err)
	}
	return secret, nil
}

// valid adds to a filter that the credential has not ended.
func valid(filter bson.M) bson.M {
	filter["expires"] = bson.M{"$gt": time.Now()}
	return filter
}

var errEnded = problem.Unauthorized.Errorf("the token is wrong, has expired or was revoked; sign in again, or make a new one")

// Recheck says whether a caller's credential is still valid.
func (c *Credentials) Recheck(ctx context.Context, caller Caller) error {
	if caller.credential == nil {
		return nil
	}
	if n, err := c.credentials.CountDocuments(ctx, valid(bson.M{"_id": caller.credential.Hash})); n == 0 {
		return cmp.Or(err, errEnded)
	}
	return nil
}

// IssueFor is Issue at a caller's request. Writing to the caller's own
// credential orders it against a lock-out, which the new one must not outlive.
func (c *Credentials) IssueFor(ctx context.Context, caller Caller, credential *Credential) (secret string, err error) {
	err = c.store.Transact(ctx, func(ctx context.Context) (err error) {
		if caller.credential != nil {
			result, err := c.credentials.UpdateOne(ctx, valid(bson.M{"_id": caller.credential.Hash}), bson.M{"$inc": bson.M{"issued": 1}})
			if err != nil || result.MatchedCount == 0 {
				return cmp.Or(err, errEnded)
			}
		}
		secret, err = c.Issue(ctx, credential)
		return err
	})
	return secret, err
}

// Check returns whom a session's or a token's secret acts as. Activity keeps a session alive.
func (c *Credentials) Check(ctx context.Context, secret string, activity bool) (Caller, error) {
	return c.check(ctx, HashOf(secret), activity)
}

// Use is Check for a command on a socket, which is activity.
func (c *Credentials) Use(ctx context.Context, caller Caller) (err error) {
	if caller.credential != nil {
		_, err = c.check(ctx, caller.credential.Hash, true)
	}
	return err
}

func (c *Credentials) check(ctx context.Context, hash string, activity bool) (Caller, error) {
	ctx, cancel := context.WithTimeout(ctx, store.Patience)
	defer cancel()
	var found Credential
	err := c.credentials.FindOne(ctx, valid(bson.M{"_id": hash})).Decode(&found)
	if errors.Is(err, mongo.ErrNoDocuments) || err == nil && found.Kind != Session && found.Kind != Token {
		return Caller{}, errEnded
	}
	caller := Caller{found.Owner, &found}
	// It is renewed in steps, so that not every request is a write.
	stale := time.Until(found.Expires) < c.idle-c.idle/60 || time.Since(found.Seen) > PresenceStep
	if err == nil && activity && found.Kind == Session && stale {
		err = c.Touch(ctx, caller, true)
	}
	return caller, err
}

// Redeem uses up an invitation or a link, and reports whether it was good.
func (c *Credentials) Redeem(ctx context.Context, kind Kind, secret string) (bool, error) {
	return c.end(ctx, bson.M{"_id": HashOf(secret), "kind": kind})
}

// Holds reports whether Redeem would succeed.
func (c *Credentials) Holds(ctx context.Context, kind Kind, secret string) (bool, error) {
	n, err := c.credentials.CountDocuments(ctx, valid(bson.M{"_id": HashOf(secret), "kind": kind}))
	return n > 0, err
}

// List returns an owner's credentials of one kind, oldest first.
func (c *Credentials) List(ctx context.Context, owner string, kind Kind) ([]Credential, error) {
	return store.All[Credential](ctx, c.credentials, valid(bson.M{"owner": owner, "kind": kind}), options.Find().SetSort(store.Keys("created")))
}

// RevokeInvitation ends an invitation that has not been used.
func (c *Credentials) RevokeInvitation(ctx context.Context, hash string) error {
	return c.revoke(ctx, Operator, hash, Invitation)
}

// RevokeToken ends one of an owner's tokens, and its streams.
func (c *Credentials) RevokeToken(ctx context.Context, owner, hash string) error {
	return c.revoke(ctx, owner, hash, Token)
}

func (c *Credentials) revoke(ctx context.Context, owner, hash string, kind Kind) error {
	ended, err := c.end(ctx, bson.M{"_id": hash, "owner": owner, "kind": kind})
	if err == nil && !ended {
		return problem.NotFound.Errorf("there is no such %s", kind)
	}
	return err
}

// SignOut ends the credential that the caller used, and its streams.
func (c *Credentials) SignOut(ctx context.Context, caller Caller) (err error) {
	if caller.credential != nil {
		_, err = c.end(ctx, bson.M{"_id": caller.credential.Hash})
	}
	return err
}

// signOutElsewhere ends what the caller's password had opened: every other
// session, and the streams of this one. Tokens stay, for the scripts that hold them.
func (c *Credentials) signOutElsewhere(ctx context.Context, caller Caller) error {
	if _, err := c.end(ctx, bson.M{"owner": caller.Owner, "kind": bson.M{"$ne": Token}, "_id": bson.M{"$ne": caller.credential.Hash}}); err != nil {
		return err
	}
	_, err := c.credentials.UpdateByID(ctx, caller.credential.Hash, bson.M{"$inc": bson.M{"epoch": 1}})
	return err
}

// end is an update and not a delete, so that every process's change stream reports it.
func (c *Credentials) end(ctx context.Context, filter bson.M) (bool, error) {
	result, err := c.credentials.UpdateMany(ctx, valid(filter), bson.M{"$set": bson.M{"expires": time.Now().Add(-time.Hour)}})
	return err == nil && result.MatchedCount > 0, err
}
