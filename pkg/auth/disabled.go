package auth

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/pkg/store"
)

// DisabledAmong returns those of the owners that are locked out.
func (a *Accounts) DisabledAmong(ctx context.Context, owners []string) ([]string, error) {
	if len(owners) == 0 {
		return nil, nil
	}
	return store.Distinct[string](ctx, a.accounts, "_id", bson.M{"_id": bson.M{"$in": owners}, "disabled": true})
}
