package store

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/wake"
)

// AwaitPrimary returns once the client's server takes writes. A server that is
// addressed directly and was started with --replSet, but has no members yet,
// becomes a set of one.
func AwaitPrimary(ctx context.Context, client *mongo.Client, settings *options.ClientOptions) error {
	admin := client.Database("admin")
	for {
		var hello struct {
			Primary      bool   `bson:"isWritablePrimary"`
			SetName      string `bson:"setName"`
			Unconfigured bool   `bson:"isreplicaset"`
			Router       string `bson:"msg"`
		}
		if err := admin.RunCommand(ctx, bson.M{"hello": 1}).Decode(&hello); err != nil {
			return err
		}
		switch {
		case hello.Primary && hello.SetName == "" && hello.Router == "":
			return errors.New("the server is not a replica set, so it has no transactions; start it with --replSet rs0 and add ?directConnection=true to its address")
		case hello.Primary:
			return nil
		case hello.Unconfigured && settings.Direct != nil && *settings.Direct:
			if err := formSetOfOne(ctx, admin, settings.Hosts[0]); err != nil {
				return fmt.Errorf("form a replica set: %w", err)
			}
		}
		if !wake.Sleep(ctx, 20*time.Millisecond) {
			return ctx.Err()
		}
	}
}

func formSetOfOne(ctx context.Context, admin *mongo.Database, address string) error {
	port := "27017"
	if _, given, err := net.SplitHostPort(address); err == nil {
		port = given
	}
	// The member calls itself by loopback, which outlives a container's name.
	members := bson.A{bson.M{"_id": 0, "host": "127.0.0.1:" + port}}
	err := admin.RunCommand(ctx, bson.M{"replSetInitiate": bson.M{"_id": "rs0", "members": members}}).Err()
	const alreadyInitialized, underWay = 23, 117
	if server, ok := errors.AsType[mongo.ServerError](err); ok && (server.HasErrorCode(alreadyInitialized) || server.HasErrorCode(underWay)) {
		return nil // another service was quicker
	}
	return err
}
