// Package upkeep holds the commands that look after a store: backup, restore,
// reindex and doctor. They go straight to MongoDB, so they work whether or not
// a server is running.
package upkeep

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/newslett/newslett/cmd/newslett/internal/serve"
	"github.com/newslett/newslett/pkg/format"
	"github.com/newslett/newslett/pkg/index"
	"github.com/newslett/newslett/pkg/mongod"
	"github.com/newslett/newslett/pkg/store"
)

// Commands are embedded in the binary's own.
type Commands struct {
	Backup  backUp  `cmd:"" help:"Write all the data to one file, while serving or not."`
	Restore restore `cmd:"" help:"Fill an empty store from a backup."`
	Reindex reindex `cmd:"" help:"Build the index again from the articles, while serving or not."`
	Doctor  doctor  `cmd:"" help:"Check the settings, ports, disk and MongoDB, and say what to do."`
}

// connectTime outlasts a failover. A server waits for MongoDB for ever, but a
// nightly job must fail, so that somebody hears of it.
const connectTime = 20 * time.Second

// with does work on the store. Unless it may be new, a mistyped folder or
// database is refused rather than taken for an empty store.
func with(ctx context.Context, d serve.Direct, mayBeNew bool, work func(*store.Store) error) error {
	const hint = "give this command the NEWSLETT_DATA, NEWSLETT_MONGO_URI and NEWSLETT_MONGO_DB of the server, and run it as the same user"
	if !mayBeNew && d.MongoURI == "" && !mongod.Exists(d.Data) {
		return fmt.Errorf("there is no store in %s; %s", d.Data, hint)
	}
	db, closeStore, err := connect(ctx, d, connectTime)
	if err != nil {
		return err
	}
	defer closeStore()
	if record, err := format.Read(ctx, db); err != nil {
		return err
	} else if !mayBeNew && record.Version == 0 && !record.Restoring {
		return fmt.Errorf("no server has used the database %q; %s", d.MongoDB, hint)
	}
	return work(db)
}

// connect does not count the start of the private server, which may have to be installed or to recover.
func connect(ctx context.Context, d serve.Direct, limit time.Duration) (*store.Store, func(), error) {
	uri, stop, err := d.Start(ctx, d.Logger())
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	db, err := store.Open(ctx, uri, d.MongoDB, d.Logger())
	if err == nil {
		return db, func() { db.Close(); stop() }, nil
	}
	if stop(); errors.Is(ctx.Err(), context.DeadlineExceeded) && d.MongoURI == "" {
		err = fmt.Errorf("the private MongoDB did not take writes within %v; its log is %s", limit, filepath.Join(d.Data, "mongo", "mongod.log"))
	} else if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("the MongoDB at NEWSLETT_MONGO_URI did not take writes within %v; check that it runs, that this machine reaches it, and that it has a primary: %w", limit, err)
	}
	return nil, nil, err
}

type reindex struct {
	serve.Direct
	index.SegmentSize
}

func (r *reindex) Run(ctx context.Context) error {
	if r.SegmentArticles <= 0 {
		return errors.New("--segment-articles must be more than zero")
	}
	return with(ctx, r.Direct, false, func(db *store.Store) error {
		if err := format.Open(ctx, db, r.Logger()); err != nil {
			return err
		}
		shown := newProgress("reindexing", false)
		err := index.NewSealer(db, r.SegmentArticles, r.Logger()).Reindex(ctx, shown.report)
		return shown.end(err, "Rebuilt the index")
	})
}
