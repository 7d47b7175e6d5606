package auth

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/newslett/newslett/pkg/problem"
)

const failureWindow = 10 * time.Minute

var errWrongPassword = problem.Unauthorized.Errorf("the user name or the password is wrong")

// SignIn checks a password that came from a client's address, and issues a
// Session or a Connection. Neither its answer nor its time tells whether the name exists.
func (a *Accounts) SignIn(ctx context.Context, userName, password, address string, kind Kind) (caller Caller, secret string, err error) {
	member, err := a.verify(ctx, strings.ToLower(userName), password, address)
	if err != nil {
		return caller, "", err
	}
	caller = Caller{member.Owner, &Credential{Kind: kind, Owner: member.Owner}}
	// Writing to the account orders this against a lock-out or a new password.
	err = a.store.Transact(ctx, func(ctx context.Context) error {
		result, err := a.accounts.UpdateOne(ctx, bson.M{"_id": member.Owner, "password.salt": member.Password.Salt, "disabled": false},
			bson.M{"$inc": bson.M{"signIns": 1}})
		if err != nil || result.MatchedCount == 0 {
			return cmp.Or(err, errWrongPassword)
		}
		secret, err = a.credentials.Issue(ctx, caller.credential)
		return err
	})
	return caller, secret, err
}

func (a *Accounts) verify(ctx context.Context, owner, password, address string) (member Member, err error) {
	// The limit on one name is the loosest, or anybody could lock its owner out at once.
	limits := map[string]int64{HashOf("both " + address + " " + owner): 10, HashOf("address " + address): 50, HashOf("name " + owner): 200}
	// Counting within the cap on hashing keeps a burst of guesses from all passing the check.
	err = withHashing(ctx, func() error {
		var keys []string
		for key, limit := range limits {
			keys = append(keys, key)
			failed, err := a.failures.CountDocuments(ctx, bson.M{"keys": key, "at": bson.M{"$gt": time.Now().Add(-failureWindow)}})
			if err != nil || failed >= limit {
				return cmp.Or(err, problem.TooMany.Errorf("too many failed sign-ins; try again in ten minutes"))
			}
		}
		err := a.accounts.FindOne(ctx, bson.M{"_id": owner, "disabled": false}).Decode(&member)
		if errors.Is(err, mongo.ErrNoDocuments) {
			member.Password = blankPassword()
		} else if err != nil {
			return err
		}
		if member.Password.matches(password) {
			return nil
		}
		_, err = a.failures.InsertOne(ctx, bson.M{"keys": keys, "at": time.Now()})
		return cmp.Or(err, errWrongPassword)
	})
	return member, err
}
