package server

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/store"
)

// VoucherHeader names the client for whom one service calls another.
const VoucherHeader = "X-Newslett-Client"

// Voucher signs a client's address, so that limits count the client and not
// the service that calls for them. Only what can read the store has its key.
// The zero value believes nothing.
type Voucher struct{ key []byte }

// OpenVoucher reads the key, which the first process to ask makes.
func OpenVoucher(ctx context.Context, s *store.Store) (Voucher, error) {
	var stored struct{ Key string }
	err := s.Collection("secret").FindOneAndUpdate(ctx, bson.M{"_id": "voucher"}, bson.M{"$setOnInsert": bson.M{"key": rand.Text()}},
		options.FindOneAndUpdate().SetUpsert(true).SetReturnDocument(options.After)).Decode(&stored)
	if err != nil {
		return Voucher{}, fmt.Errorf("read the services' shared key: %w", err)
	}
	return Voucher{[]byte(stored.Key)}, nil
}

// For returns the value of VoucherHeader for a client.
func (v Voucher) For(client string) string {
	signature := hmac.New(sha256.New, v.key)
	signature.Write([]byte(client))
	return client + " " + hex.EncodeToString(signature.Sum(nil))
}

func (v Voucher) read(header string) (client string, genuine bool) {
	client, _, signed := strings.Cut(header, " ")
	return client, signed && v.key != nil && hmac.Equal([]byte(header), []byte(v.For(client)))
}
