// Package auth decides who a request comes from, and whether it may be made.
package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/store"
)

// Operator is the owner of whatever belongs to the person who runs the server.
// No member can have this name.
const Operator = "@operator"

// Tokens issues and checks bearer tokens. Only their hashes are stored.
type Tokens struct{ credentials *mongo.Collection }

// NewTokens returns the tokens in a store.
func NewTokens(s *store.Store) *Tokens { return &Tokens{s.Collection("credential")} }

type credential struct {
	Hash    []byte    `bson:"_id"`
	Owner   string    `bson:"owner"`
	Created time.Time `bson:"created"`
}

// A token is random, so a fast hash is enough.
func hash(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

// Issue returns a new token that acts as the owner.
func (t *Tokens) Issue(ctx context.Context, owner string) (string, error) {
	token := "nl_" + rand.Text()
	if _, err := t.credentials.InsertOne(ctx, credential{hash(token), owner, time.Now()}); err != nil {
		return "", fmt.Errorf("store a token: %w", err)
	}
	return token, nil
}

// Revoke makes a token useless.
func (t *Tokens) Revoke(ctx context.Context, token string) error {
	result, err := t.credentials.DeleteOne(ctx, bson.M{"_id": hash(token)})
	if err == nil && result.DeletedCount == 0 {
		return problem.NotFound.Errorf("there is no such token")
	}
	return err
}

// Owner returns whom a token acts as.
func (t *Tokens) Owner(ctx context.Context, token string) (string, error) {
	var c credential
	err := t.credentials.FindOne(ctx, bson.M{"_id": hash(token)}).Decode(&c)
	if errors.Is(err, mongo.ErrNoDocuments) {
		return "", problem.Unauthorized.Errorf("the token is wrong or was revoked; `newslett token` prints a new one")
	}
	return c.Owner, err
}
