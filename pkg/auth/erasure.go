package auth

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/pkg/store"
)

// Holder is a service that keeps things of members'.
type Holder string

const (
	FeedConsumer   Holder = "feed-consumer"
	ContentInquiry Holder = "content-inquiry"
	Notifier       Holder = "notifier"
	Community      Holder = "community"
)

// Delete locks a member out at once, and has each service erase what was theirs.
func (a *Accounts) Delete(ctx context.Context, owner string) error {
	return a.lockOut(ctx, owner, bson.M{"disabled": true, "password": blankPassword(), "erasing": []Holder{FeedConsumer, ContentInquiry, Notifier, Community}})
}

// Eraser returns the loop in which a service erases what deleted members left
// with it, even if they were deleted while it was down. erase must be repeatable.
func (a *Accounts) Eraser(holder Holder, erase func(ctx context.Context, owner string) error) func(context.Context) {
	catchUp := func(ctx context.Context, _ []bson.RawValue) error {
		deleted, err := store.All[Member](ctx, a.accounts, bson.M{"erasing": holder})
		for _, member := range deleted {
			if err := erase(ctx, member.Owner); err != nil {
				return err
			}
			if _, err := a.accounts.DeleteOne(ctx, bson.M{"_id": member.Owner, "erasing": bson.A{holder}}); err != nil {
				return err
			}
			// Never the last: if another finished just now, the change brings us back to delete it.
			if _, err := a.accounts.UpdateOne(ctx, bson.M{"_id": member.Owner, "erasing.1": bson.M{"$exists": true}}, bson.M{"$pull": bson.M{"erasing": holder}}); err != nil {
				return err
			}
		}
		return err
	}
	return func(ctx context.Context) {
		a.store.Follow(ctx, store.Follower{Collections: []string{a.accounts.Name()}, Patient: true, CatchUp: catchUp})
	}
}
