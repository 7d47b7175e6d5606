package channel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/store"
)

// messageLog stores each channel's messages under ids that count up from 1, and
// leap ahead at a restore.
//
// A document holds one commit's messages of one channel, and its _id is the
// channel and the first id. Two replicas that both want the next id collide on
// that, so order needs no transaction, and a commit is one round trip.
type messageLog struct {
	messages, channels *mongo.Collection
	maxPerMember       int
	listed             *lru.Cache[ID, struct{}]
	// floor is above every id that was issued before the last restore.
	floor int64
}

type storedRun struct {
	Key      string    `bson:"_id"`
	Last     int64     `bson:"last"`
	Size     int       `bson:"size"`
	At       time.Time `bson:"at"`
	Contents []Content `bson:"contents"`
}

type storedChannel struct {
	ID ID `bson:"_id"`
	// Expired is the last id that is no longer kept.
	Expired int64 `bson:"expired"`
}

// A space sorts before every character of a name, so a channel's keys are a range.
func keyOf(channel ID, first int64) string { return fmt.Sprintf("%s %016x", channel, first) }

func splitKey(key string) (channel ID, first int64) {
	name, digits, _ := strings.Cut(key, " ")
	first, _ = strconv.ParseInt(digits, 16, 64)
	return ID(name), first
}

func keysFrom(channel ID, first int64) bson.M {
	return bson.M{"_id": bson.M{"$gte": keyOf(channel, first), "$lt": channel + "!"}}
}

var withoutContents = bson.M{"contents": 0}

func openLog(ctx context.Context, s *store.Store, maxPerMember int) (*messageLog, error) {
	listed, _ := lru.New[ID, struct{}](1 << 14) // fails only for a size below 1
	l := &messageLog{s.Collection("message"), s.Collection("channel"), maxPerMember, listed, s.Restores.MessageFloor()}
	return l, store.EnsureIndexes(ctx, l.messages, store.Index("at"))
}

// list records that a channel exists.
func (l *messageLog) list(ctx context.Context, channel ID) error {
	if member := channel.member(); member != "" { // not remembered, for it may be erased
		if n, err := l.channels.CountDocuments(ctx, bson.M{"_id": channel}); n > 0 || err != nil {
			return err
		}
		if n, err := l.channels.CountDocuments(ctx, owned(member)); n >= int64(l.maxPerMember) || err != nil {
			return cmp.Or(err, problem.Conflict.Errorf("you have reached the limit of %d channels (max-member-channels)", l.maxPerMember))
		}
	} else if l.listed.Contains(channel) {
		return nil
	}
	err := l.markExpired(ctx, channel, 0)
	if err == nil {
		l.listed.Add(channel, struct{}{})
	}
	return err
}

func (l *messageLog) markExpired(ctx context.Context, channel ID, through int64) error {
	_, err := l.channels.UpdateByID(ctx, channel, bson.M{"$max": bson.M{"expired": through}}, options.UpdateOne().SetUpsert(true))
	return err
}

// owned selects the keys and ids of a member's channels, or of the operator's.
func owned(member string) bson.M {
	if member == "" {
		return bson.M{"_id": bson.M{"$not": bson.Regex{Pattern: "^~"}}}
	}
	return bson.M{"_id": bson.Regex{Pattern: "^" + string(IDOf(member, ""))}}
}

func (l *messageLog) names(ctx context.Context, member string) ([]string, error) {
	names := []string{}
	err := store.Each(ctx, l.channels, owned(member), func(c *storedChannel) error {
		names = append(names, c.ID.name())
		return nil
	}, store.ByID())
	return names, err
}

func (l *messageLog) erase(ctx context.Context, member string) error {
	if _, err := l.messages.DeleteMany(ctx, owned(member)); err != nil {
		return err
	}
	_, err := l.channels.DeleteMany(ctx, owned(member))
	return err
}

// head returns a channel's last id.
func (l *messageLog) head(ctx context.Context, channel ID) (int64, error) {
	last, found, err := l.lastRun(ctx, keysFrom(channel, 0))
	if found || err != nil {
		return max(last.Last, l.floor), err
	}
	expired, err := l.expired(ctx, channel)
	return max(expired, l.floor), err
}

func (l *messageLog) lastRun(ctx context.Context, filter bson.M) (last storedRun, found bool, err error) {
	err = l.messages.FindOne(ctx, filter, options.FindOne().SetSort(bson.M{"_id": -1}).SetProjection(withoutContents)).Decode(&last)
	if errors.Is(err, mongo.ErrNoDocuments) {
		return last, false, nil
	}
	return last, err == nil, err
}

func (l *messageLog) expired(ctx context.Context, channel ID) (int64, error) {
	found, err := store.All[storedChannel](ctx, l.channels, bson.M{"_id": channel})
	if len(found) == 0 {
		return 0, err
	}
	return found[0].Expired, nil
}

// insert stores runs, and returns the channels on which another replica was first.
func (l *messageLog) insert(ctx context.Context, runs map[ID]*run) (lost map[ID]bool, err error) {
	var documents []storedRun
	for channel, r := range runs {
		documents = append(documents, storedRun{keyOf(channel, r.first), r.last(), r.size(), time.Now(), r.contents})
	}
	_, err = l.messages.InsertMany(ctx, documents, options.InsertMany().SetOrdered(false))
	failures, partial := errors.AsType[mongo.BulkWriteException](err)
	if !partial || failures.WriteConcernError != nil {
		return nil, err
	}
	lost = map[ID]bool{}
	for _, failure := range failures.WriteErrors {
		if !mongo.IsDuplicateKeyError(failure.WriteError) {
			return nil, err
		}
		channel, _ := splitKey(documents[failure.Index].Key)
		lost[channel] = true
	}
	return lost, nil
}

// read returns a page of the messages after an id. Its first id is higher than
// the next if those between have expired or were lost, and it is empty at the channel's end.
func (l *messageLog) read(ctx context.Context, channel ID, after int64) (*run, error) {
	from := after + 1
	if holder, found, err := l.lastRun(ctx, bson.M{"_id": bson.M{"$gte": keyOf(channel, 0), "$lte": keyOf(channel, from)}}); err != nil {
		return nil, err
	} else if found && holder.Last >= from {
		_, from = splitKey(holder.Key)
	}
	page, size, errFull := &run{first: after + 1}, 0, errors.New("full")
	err := store.Each(ctx, l.messages, keysFrom(channel, from), func(stored *storedRun) error {
		_, first := splitKey(stored.Key)
		if len(page.contents) == 0 {
			page.first = max(page.first, first)
		} else if first != page.last()+1 || size >= runBytes {
			return errFull
		}
		page.contents, size = append(page.contents, stored.Contents[max(0, page.first-first):]...), size+stored.Size
		return nil
	}, store.ByID().SetBatchSize(32))
	if err != nil && !errors.Is(err, errFull) {
		return nil, err
	}
	if len(page.contents) > 0 {
		return page, nil
	}
	expired, err := l.expired(ctx, channel)
	return &run{first: max(after, expired, l.floor) + 1}, err
}

// trim deletes the messages stored before a time.
func (l *messageLog) trim(ctx context.Context, before time.Time) error {
	for {
		old, err := store.All[storedRun](ctx, l.messages, bson.M{"at": bson.M{"$lt": before}}, options.Find().SetProjection(withoutContents).SetLimit(10_000))
		if err != nil || len(old) == 0 {
			return err
		}
		through := map[ID]int64{}
		for _, stored := range old {
			channel, _ := splitKey(stored.Key)
			through[channel] = max(through[channel], stored.Last)
		}
		for channel, last := range through {
			if err := l.markExpired(ctx, channel, last); err != nil { // first, so that no id is issued again
				return err
			}
			if _, err := l.messages.DeleteMany(ctx, bson.M{"_id": bson.M{"$gte": keyOf(channel, 0), "$lte": keyOf(channel, last)}}); err != nil {
				return err
			}
		}
	}
}
