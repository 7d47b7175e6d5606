package upkeep

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/cmd/newslett/internal/serve"
	"github.com/newslett/newslett/pkg/format"
	"github.com/newslett/newslett/pkg/mongod"
	"github.com/newslett/newslett/pkg/roster"
	"github.com/newslett/newslett/pkg/store"
)

func (d *doctor) checkStore(ctx context.Context) {
	if d.MongoURI == "" && !d.checkDataFolder(ctx) {
		return
	}
	db, closeStore, err := connect(ctx, serve.Direct{Storage: d.Storage, Logging: d.Logging}, store.Patience)
	if err != nil {
		d.fail("mongodb", "%v", err)
		return
	}
	defer closeStore()
	ctx, cancel := context.WithTimeout(ctx, store.Patience)
	defer cancel()
	if err := d.checkMongoDB(ctx, db); err != nil {
		d.fail("mongodb", "%v; its user needs the role readWrite on the database %q", err, d.MongoDB)
	} else if err := d.checkData(ctx, db); err != nil {
		d.fail("data", "%v", err)
	}
}

// checkDataFolder reports whether there is a private store to look into.
func (d *doctor) checkDataFolder(ctx context.Context) bool {
	before := d.problems
	if free, err := mongod.FreeSpace(d.Data); err != nil {
		d.fail("disk", "%s: %v; set NEWSLETT_DATA to a folder of yours", d.Data, err)
	} else {
		d.judgeSpace(d.Data, free)
	}
	switch program, err := mongod.Program(ctx, d.Data); {
	case err != nil:
		d.fail("mongodb", "%v", err)
	case program == "":
		d.pass("mongodb", "it will be installed at the next start")
		return false
	default:
		d.pass("mongodb", "the private server is %s", program)
	}
	if !mongod.Exists(d.Data) {
		d.pass("data", "none yet in %s", d.Data)
		return false
	}
	return d.problems == before
}

func (d *doctor) judgeSpace(where string, free uint64) {
	const remedy = "make room, purge a feed, or set NEWSLETT_RETENTION_DAYS"
	switch {
	case free < mongod.LowSpace:
		d.fail("disk", "%s has %d MiB free, and MongoDB stops when it is full; %s", where, free>>20, remedy)
	case free < 4*mongod.LowSpace:
		d.warn("disk", "%s has %d MiB free; %s", where, free>>20, remedy)
	default:
		d.pass("disk", "%s has %d GiB free", where, free>>30)
	}
}

func (d *doctor) checkMongoDB(ctx context.Context, db *store.Store) error {
	var facts struct {
		Version   string    `bson:"version"`
		Numbers   []int     `bson:"versionArray"`
		Clock     time.Time `bson:"localTime"`
		DiskUsed  float64   `bson:"fsUsedSize"`
		DiskTotal float64   `bson:"fsTotalSize"`
	}
	for _, command := range []string{"buildInfo", "dbStats", "hello"} {
		if err := db.RunCommand(ctx, bson.M{command: 1}).Decode(&facts); err != nil {
			return err
		}
	}
	if slices.Compare(facts.Numbers, []int{7}) < 0 {
		d.fail("mongodb", "version %s is too old; Newslett needs 7.0 or later", facts.Version)
	} else {
		d.pass("mongodb", "version %s takes writes", facts.Version)
	}
	if skew := time.Since(facts.Clock).Abs(); skew > time.Minute {
		d.warn("mongodb", "its clock and this machine's differ by %v, which upsets sessions and schedules; run NTP on both", skew.Round(time.Second))
	}
	if d.MongoURI != "" && facts.DiskTotal > 0 { // it says nothing of a database that does not exist yet
		d.judgeSpace("MongoDB's disk", uint64(facts.DiskTotal-facts.DiskUsed))
	}
	return nil
}

func (d *doctor) checkData(ctx context.Context, db *store.Store) error {
	record, err := format.Read(ctx, db)
	if err = errors.Join(err, record.Check()); err != nil {
		return err
	}
	switch record.Version {
	case 0:
		d.pass("data", "none yet in the database %q", d.MongoDB)
	case format.Current():
		d.pass("data", "format %d, in the database %q", record.Version, d.MongoDB)
	default:
		d.warn("data", "the next start migrates it from format %d to %d, which cannot be undone; run `newslett backup` first", record.Version, format.Current())
	}
	living, err := roster.Living(ctx, db)
	for _, p := range living {
		if p.Version == living[0].Version {
			d.pass("process", "%s runs %s, version %s", p.Name, p.Services, p.Version)
		} else {
			d.warn("process", "%s runs %s, version %s, unlike %s; finish the upgrade", p.Name, p.Services, p.Version, living[0].Name)
		}
	}
	return err
}
