package alert

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/store"
)

// MailPath starts the address of the page at which an e-mail address is confirmed or unsubscribed.
const MailPath = api.AlertsPath + "/mail/"

// Consent is what the holder of an e-mail address has said to one owner's alerts.
type Consent string

const (
	Asked        Consent = "asked"
	Confirmed    Consent = "confirmed"
	Unsubscribed Consent = "unsubscribed"
)

const (
	// maxAsked keeps a member from mailing strangers.
	maxAsked = 10
	askEvery = 24 * time.Hour
)

// Address is an e-mail address on one route.
type Address struct {
	Route   Route     `bson:"_id"`
	Owner   string    `bson:"owner"`
	Address string    `bson:"address"`
	Consent Consent   `bson:"consent"`
	AskedAt time.Time `bson:"askedAt"`
	// Secret is in the links that are mailed to it, and nowhere else.
	Secret string `bson:"secret"`
}

// Addresses returns those that the alerts mail. One that is not stored has no consent.
func (s *Store) Addresses(ctx context.Context, alerts ...*Alert) (map[Route]Address, error) {
	var routes []Route
	for _, a := range alerts {
		for _, d := range a.To {
			if d.Type == api.ToEmail {
				routes = append(routes, d.Route)
			}
		}
	}
	found := map[Route]Address{}
	if len(routes) == 0 {
		return found, nil
	}
	return found, store.Each(ctx, s.addresses, bson.M{"_id": bson.M{"$in": routes}}, func(a *Address) error {
		found[a.Route] = *a
		return nil
	})
}

// Enrol records the addresses that an alert is to mail, and returns the
// destinations whose holders must be asked now. The operator need not ask. Call it within Edit.
func (s *Store) Enrol(ctx context.Context, a *Alert) (ask []*Destination, err error) {
	known, err := s.Addresses(ctx, a)
	if err != nil {
		return nil, err
	}
	var writes []mongo.WriteModel
	for i, d := range a.To {
		address, stored := known[d.Route]
		if d.Type != api.ToEmail || stored && (address.Consent != Asked || time.Since(address.AskedAt) < askEvery) {
			continue
		}
		address = Address{d.Route, a.Owner, d.Address, Confirmed, time.Now(), cmp.Or(address.Secret, rand.Text())}
		if a.Owner != auth.Operator {
			address.Consent, ask = Asked, append(ask, &a.To[i])
		}
		writes = append(writes, mongo.NewReplaceOneModel().SetFilter(bson.M{"_id": d.Route}).SetReplacement(address).SetUpsert(true))
	}
	if len(writes) == 0 {
		return nil, nil
	}
	asked, err := s.addresses.CountDocuments(ctx, bson.M{"owner": a.Owner, "consent": bson.M{"$ne": Confirmed}, "askedAt": bson.M{"$gt": time.Now().Add(-askEvery)}})
	if err != nil {
		return nil, err
	}
	if len(ask) > 0 && int(asked)+len(ask) > maxAsked {
		return nil, problem.TooMany.Errorf("at most %d addresses a day can be asked to confirm, not counting those that do", maxAsked)
	}
	_, err = s.addresses.BulkWrite(ctx, writes)
	return ask, err
}

// AddressWith returns the address whose links have the secret. Unless consent is empty, it sets that first.
func (s *Store) AddressWith(ctx context.Context, secret string, consent Consent) (*Address, error) {
	if consent != "" {
		if _, err := s.addresses.UpdateOne(ctx, bson.M{"secret": secret}, bson.M{"$set": bson.M{"consent": consent}}); err != nil {
			return nil, err
		}
	}
	var a Address
	err := s.addresses.FindOne(ctx, bson.M{"secret": secret}).Decode(&a)
	if errors.Is(err, mongo.ErrNoDocuments) {
		err = problem.NotFound.Errorf("this link is not, or no longer, valid")
	}
	return &a, err
}

// EraseAddresses forgets an owner's.
func (s *Store) EraseAddresses(ctx context.Context, owner string) error {
	_, err := s.addresses.DeleteMany(ctx, bson.M{"owner": owner})
	return err
}
