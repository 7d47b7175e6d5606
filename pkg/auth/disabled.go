package auth

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// DisabledAmong returns those of the owners that are locked out.
func (a *Accounts) DisabledAmong(ctx context.Context, owners []string) (disabled []string, err error) {
	if len(owners) > 0 {
		err = a.accounts.Distinct(ctx, "_id", bson.M{"_id": bson.M{"$in": owners}, "disabled": true}).Decode(&disabled)
	}
	return disabled, err
}
