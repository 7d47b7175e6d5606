package faults

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"

	"github.com/newslett/newslett/pkg/storetest"
	"github.com/newslett/newslett/pkg/tool"
)

// replicaSet has three members, with MongoDB's usual timings for elections.
type replicaSet struct {
	t       *testing.T
	uri     string
	members []*member
}

// member is known to everybody by the address of its wire.
type member struct {
	*node
	wire   *toxiproxy.Proxy
	direct *mongo.Client
}

// The oplog is tiny, and only this keeps it from rolling over.
const oplogHours = 24

func newReplicaSet(t *testing.T, checkpointEvery time.Duration) *replicaSet {
	program := *givenMongod
	if program == "" {
		program = must(tool.Program{Name: "mongod", Package: "mongodb=7.0"}.Find(t.Context(), storetest.Log(t)))
	}
	s := &replicaSet{t: t}
	var hosts []string
	var config bson.A
	for i := range 3 {
		address := freeAddress()
		host, port, _ := net.SplitHostPort(address)
		m := &member{wire: newWire(t, address), node: &node{t: t, name: fmt.Sprint("mongod-", i), address: address, command: []string{
			program, "--dbpath", t.TempDir(), "--bind_ip", host, "--port", port, "--nounixsocket", "--replSet", "faults", "--quiet", "--slowms", "5000",
			"--wiredTigerCacheSizeGB", "0.25", "--oplogSize", "1", "--oplogMinRetentionHours", fmt.Sprint(oplogHours),
			"--syncdelay", fmt.Sprint(checkpointEvery.Seconds()), "--setParameter", "diagnosticDataCollectionEnabled=false",
		}}}
		m.run()
		m.direct = must(mongo.Connect(options.Client().SetHosts([]string{address}).SetDirect(true)))
		t.Cleanup(func() { _ = m.direct.Disconnect(t.Context()) }) // it has ended, so this waits for nothing
		s.members, hosts, config = append(s.members, m), append(hosts, m.wire.Listen), append(config, bson.M{"_id": i, "host": m.wire.Listen})
	}
	for _, m := range s.members {
		storetest.Must(t, m.process.AwaitPort(m.address))
	}
	s.uri = "mongodb://" + strings.Join(hosts, ",") + "/?replicaSet=faults"
	first := s.members[0]
	storetest.Must(t, first.do(bson.M{"replSetInitiate": bson.M{"_id": "faults", "members": config}}).Err())
	await(t, "there is a primary", func() bool { return first.do(bson.M{"replSetStepUp": 1}).Err() == nil }) // sooner than an election
	var build struct{ Version string }
	storetest.Must(t, first.do(bson.M{"buildInfo": 1}).Decode(&build))
	t.Log("MongoDB", build.Version)
	return s
}

func (m *member) do(command any) *mongo.SingleResult {
	ctx, cancel := context.WithTimeout(m.t.Context(), patience)
	defer cancel()
	return m.direct.Database("admin").RunCommand(ctx, command)
}

// primary waits until all the members are in service.
func (s *replicaSet) primary() (primary *member) {
	await(s.t, "the replica set is whole", func() bool {
		primary = nil
		secondaries := 0
		for _, m := range s.members {
			var hello struct {
				Primary   bool `bson:"isWritablePrimary"`
				Secondary bool
			}
			if err := m.do(bson.M{"hello": 1}).Decode(&hello); err == nil && hello.Primary {
				primary = m
			} else if hello.Secondary {
				secondaries++
			}
		}
		return primary != nil && secondaries == len(s.members)-1
	})
	return primary
}

// rollOplog returns once every member refuses a change stream from the time of the call.
func (s *replicaSet) rollOplog() {
	ctx, primary := s.t.Context(), s.primary()
	var now bson.Timestamp
	now.T, now.I = must(primary.do(bson.M{"ping": 1}).Raw()).Lookup("operationTime").Timestamp()
	now.T += 2 // past whatever is on its way to a follower
	filler := primary.direct.Database("filler").Collection("filler", options.Collection().SetWriteConcern(&writeconcern.WriteConcern{W: len(s.members)}))
	fill := func() { must(filler.InsertOne(ctx, bson.M{"filler": make([]byte, 300<<10)})) }
	fill() // now no member is behind, so none can fall off the oplog
	s.keepOplog(3 * time.Second)
	defer s.keepOplog(oplogHours * time.Hour)
	for _, m := range s.members {
		await(s.t, "the oplog has rolled over", func() bool {
			stream, err := m.direct.Database("newslett").Watch(ctx, mongo.Pipeline{}, options.ChangeStream().SetStartAtOperationTime(&now))
			if err == nil {
				stream.TryNext(ctx)
				err = errors.Join(stream.Err(), stream.Close(ctx))
			}
			const historyLost = 286
			if refusal, ok := errors.AsType[mongo.ServerError](err); ok && refusal.HasErrorCode(historyLost) {
				return true
			}
			fill()
			sleep(s.t, 500*time.Millisecond)
			return false
		})
	}
}

func (s *replicaSet) keepOplog(d time.Duration) {
	for _, m := range s.members {
		storetest.Must(s.t, m.do(bson.D{{Key: "replSetResizeOplog", Value: 1}, {Key: "minRetentionHours", Value: d.Hours()}}).Err())
	}
}
