package auth

import (
	"context"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/pkg/store"
)

const (
	// PresenceStep is how often somebody who stays must be noted.
	PresenceStep = time.Minute
	// onlineFor is how long they count as online afterwards.
	onlineFor = 5 * time.Minute
)

// Touch notes that a session's person is there. Only activity also keeps the session alive.
func (c *Credentials) Touch(ctx context.Context, caller Caller, activity bool) error {
	if caller.credential == nil || caller.credential.Kind != Session {
		return nil
	}
	change := bson.M{"seen": time.Now()}
	if activity {
		change["expires"] = time.Now().Add(c.idle)
	}
	_, err := c.credentials.UpdateOne(ctx, valid(bson.M{"_id": caller.credential.Hash}), bson.M{"$set": change})
	return err
}

// Online returns those of the owners who were lately seen in a session that has not ended.
func (c *Credentials) Online(ctx context.Context, owners []string) ([]string, error) {
	if len(owners) == 0 {
		return nil, nil
	}
	lately := bson.M{"owner": bson.M{"$in": owners}, "seen": bson.M{"$gt": time.Now().Add(-onlineFor)}}
	return store.Distinct[string](ctx, c.credentials, "owner", valid(lately))
}
