package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/format"
	"github.com/newslett/newslett/pkg/store"
)

// maxRounds ends a backup that the writers keep ahead of.
const maxRounds = 100

// Write writes an archive of a store as it is at one instant, near the end of the call.
//
// MongoDB keeps a snapshot only for minutes, and ours for seconds, and a long one
// would fill its cache. So this copies each collection as it finds it, and then
// copies again, from one snapshot, just the documents that changed meanwhile.
func Write(ctx context.Context, s *store.Store, to io.Writer, build string, progress Progress) error {
	changed, err := watchChanges(ctx, s)
	if err != nil {
		return err
	}
	defer changed.close()
	c := &copier{store: s, changed: changed, progress: progress, created: map[string]bool{}}
	header, err := c.header(ctx, build)
	if err != nil {
		return err
	}
	if c.out, err = newWriter(to, header); err != nil {
		return err
	}
	for _, stage := range []func(context.Context) error{c.copyAll, c.copyChanges, c.copyIndexes} {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	return errors.Join(c.out.step(finish, ""), c.out.Close())
}

type copier struct {
	store       *store.Store
	changed     *changes
	out         writer
	created     map[string]bool
	progress    Progress
	done, total int64
}

func (c *copier) header(ctx context.Context, build string) (Header, error) {
	record, err := format.Read(ctx, c.store)
	if err = errors.Join(err, record.Check()); err != nil {
		return Header{}, err
	}
	var stats struct {
		Size float64 `bson:"dataSize"`
	}
	err = c.store.RunCommand(ctx, bson.M{"dbStats": 1}).Decode(&stats)
	c.total = int64(stats.Size)
	return Header{Magic: magic, Build: build, Started: time.Now(), Format: record, Bytes: c.total}, err
}

// createNew writes the step that creates each collection that has had none.
func (c *copier) createNew(ctx context.Context) error {
	collections, err := c.store.ListCollectionSpecifications(ctx, bson.M{"type": "collection"})
	for _, collection := range collections {
		if err == nil && isData(collection.Name) && !c.created[collection.Name] {
			c.created[collection.Name], err = true, c.out.step(create, collection.Name, collection.Options)
		}
	}
	return err
}

func (c *copier) copyAll(ctx context.Context) error {
	if err := c.createNew(ctx); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(c.created)) {
		if err := c.copy(ctx, name, bson.M{}, func() error { return c.changed.keepUp(ctx) }); err != nil {
			return err
		}
	}
	return nil
}

// copy goes in order of _id, so it meets no id twice, whatever is written meanwhile.
func (c *copier) copy(ctx context.Context, name string, filter bson.M, betweenSteps func() error) error {
	var documents []bson.Raw
	var size int64
	flush := func() error {
		err := c.out.step(insert, name, documents...)
		c.done, documents, size = c.done+size, documents[:0], 0
		c.progress(c.done, c.total)
		return err
	}
	err := store.Each(ctx, c.store.Collection(name), filter, func(document *bson.Raw) error {
		if documents, size = append(documents, *document), size+int64(len(*document)); size < stepBytes && len(documents) < stepDocuments {
			return nil
		}
		if err := flush(); err != nil {
			return err
		}
		return betweenSteps()
	}, store.ByID())
	if err != nil {
		return err
	}
	return flush()
}

// copyChanges makes the archive consistent. If its snapshot runs out first, what
// it has copied stays right until it changes again, so the next round has less to do.
func (c *copier) copyChanges(ctx context.Context) error {
	const snapshotTooOld, snapshotUnavailable = 239, 246
	for range maxRounds {
		at, err := c.changed.catchUp(ctx)
		if err == nil {
			err = c.createNew(ctx)
		}
		if err == nil {
			err = c.copyChangesAt(ctx, at)
		}
		if server, ok := errors.AsType[mongo.ServerError](err); !ok || !server.HasErrorCode(snapshotTooOld) && !server.HasErrorCode(snapshotUnavailable) {
			return err
		}
	}
	return errors.New("the store changes faster than the backup is written; try again when less is being imported")
}

func (c *copier) copyChangesAt(ctx context.Context, at bson.Timestamp) error {
	session, err := c.store.Client().StartSession(options.Session().SetSnapshot(true).SetSnapshotTime(at))
	if err != nil {
		return err
	}
	defer session.EndSession(ctx)
	snapshot := mongo.NewSessionContext(ctx, session)
	for name, left := range c.changed.keys {
		for chunk := range slices.Chunk(slices.Sorted(maps.Keys(left)), 256) {
			keys := make([]bson.Raw, len(chunk))
			for i, key := range chunk {
				keys[i] = bson.Raw(key)
			}
			if err := c.out.step(remove, name, keys...); err != nil {
				return err
			}
			if err := c.copy(snapshot, name, withKeys(keys), func() error { return nil }); err != nil {
				return err
			}
			for _, key := range chunk {
				delete(left, key)
			}
		}
	}
	return nil
}

func withKeys(keys []bson.Raw) bson.M {
	ids := make(bson.A, len(keys))
	for i, key := range keys {
		ids[i] = key.Lookup("_id")
	}
	return bson.M{"_id": bson.M{"$in": ids}}
}

// copyIndexes comes last: a unique one holds only for the whole, and one that
// expires documents must not start on a part.
func (c *copier) copyIndexes(ctx context.Context) error {
	for _, name := range slices.Sorted(maps.Keys(c.created)) {
		var indexes []bson.Raw
		cursor, err := c.store.Collection(name).Indexes().List(ctx)
		if err == nil {
			err = cursor.All(ctx, &indexes)
		}
		if err != nil {
			return fmt.Errorf("list the indexes of %s: %w", name, err)
		}
		indexes = slices.DeleteFunc(indexes, func(spec bson.Raw) bool { return spec.Lookup("name").StringValue() == "_id_" })
		if err := c.out.step(index, name, indexes...); err != nil {
			return err
		}
	}
	return nil
}
