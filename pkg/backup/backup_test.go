package backup_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/backup"
	"github.com/newslett/newslett/pkg/format"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func unwatched(int64, int64) {}

func opened(t *testing.T) *store.Store {
	s := storetest.New(t)
	storetest.Must(t, format.Open(t.Context(), s, storetest.Log(t)))
	return s
}

func archiveOf(t *testing.T, s *store.Store, progress backup.Progress) []byte {
	var archive bytes.Buffer
	storetest.Must(t, backup.Write(t.Context(), s, &archive, "test", progress))
	return archive.Bytes()
}

func restore(t *testing.T, into *store.Store, archive []byte) error {
	a, err := backup.Open(bytes.NewReader(archive))
	if err != nil {
		return err
	}
	return a.Restore(t.Context(), into, unwatched)
}

// Each transaction takes a token from a, leaves one in z and counts that in m,
// so only a copy of one instant adds up.
func TestABackupIsOfOneInstantEvenIfItOutlastsItsSnapshot(t *testing.T) {
	s, ctx := opened(t), t.Context()
	const tokens = 10_000
	all := make([]bson.M, tokens)
	for i := range all {
		all[i] = bson.M{"_id": i}
	}
	must(s.Collection("a").InsertMany(ctx, all))
	must(s.Collection("m").InsertOne(ctx, bson.M{"_id": "moved", "count": 0}))
	moved := 0
	move := func(n int) {
		batch := all[moved : moved+n]
		storetest.Must(t, s.Transact(ctx, func(ctx context.Context) error {
			_, err1 := s.Collection("a").DeleteMany(ctx, bson.M{"_id": bson.M{"$lt": moved + n}})
			_, err2 := s.Collection("z").InsertMany(ctx, batch) // a collection that the backup has not seen
			_, err3 := s.Collection("m").UpdateByID(ctx, "moved", bson.M{"$inc": bson.M{"count": n}})
			return errors.Join(err1, err2, err3)
		}))
		moved += n
	}
	steps, movedBeforeStall := 0, 0
	archive := archiveOf(t, s, func(int64, int64) {
		const scanning = 4 // three steps of a, and one of m
		if steps++; steps == scanning+2 {
			for range 8 { // the test server keeps a snapshot for 5 s
				time.Sleep(time.Second)
				move(1)
			}
			movedBeforeStall = moved
		} else if steps <= scanning {
			move(300)
		} else {
			move(1)
		}
	})

	restored := storetest.New(t)
	storetest.Must(t, restore(t, restored, archive))
	count := func(name string) int { return int(must(restored.Collection(name).CountDocuments(ctx, bson.D{}))) }
	counted := must(store.All[struct{ Count int }](ctx, restored.Collection("m"), bson.D{}))[0].Count
	if count("z") != counted || count("a") != tokens-counted {
		t.Errorf("a has %d, z has %d, and m counts %d", count("a"), count("z"), counted)
	}
	if movedBeforeStall == 0 || counted < movedBeforeStall {
		t.Errorf("the backup is of %d moves, so it took no new snapshot after the %d of the stall", counted, movedBeforeStall)
	}
}

func TestARestoreBringsBackDocumentsFilesIndexesAndOptions(t *testing.T) {
	s, ctx := opened(t), t.Context()
	storetest.Must(t, s.CreateCollection(ctx, "odd", options.CreateCollection().SetCollation(&options.Collation{Locale: "fr"})))
	must(s.Collection("odd").InsertMany(ctx, []bson.M{
		{"_id": bson.M{"a": 1}, "at": time.Now()}, {"_id": "é", "n": int64(1) << 60}, {"_id": 2.5, "big": strings.Repeat("x", 15<<20)},
	}))
	storetest.Must(t, store.EnsureIndexes(ctx, s.Collection("odd"), store.ExpiringIndex("at", time.Hour),
		mongo.IndexModel{Keys: store.Keys("n"), Options: options.Index().SetUnique(true).SetSparse(true)}))
	picture := must(io.ReadAll(io.LimitReader(rand.Reader, 5<<20)))
	must(s.GridFSBucket().UploadFromStream(ctx, "picture", bytes.NewReader(picture)))

	restored := opened(t) // as a server that was started once leaves it
	storetest.Must(t, restore(t, restored, archiveOf(t, s, unwatched)))
	contents := func(s *store.Store, name string) (all [3]any) {
		all[0] = must(store.All[bson.Raw](ctx, s.Collection(name), bson.D{}, store.ByID()))
		indexes := map[string]mongo.IndexSpecification{}
		for _, index := range must(s.Collection(name).Indexes().ListSpecifications(ctx)) {
			index.Namespace = ""
			indexes[index.Name] = index
		}
		all[1], all[2] = indexes, must(s.ListCollectionSpecifications(ctx, bson.M{"name": name}))[0].Options
		return all
	}
	for _, name := range []string{"odd", "fs.files", "fs.chunks"} {
		if got, want := contents(restored, name), contents(s, name); !reflect.DeepEqual(got, want) {
			t.Errorf("%s differs; its indexes are %v, and were %v", name, got[1], want[1])
		}
	}
	if err := restore(t, restored, archiveOf(t, s, unwatched)); err == nil || !strings.Contains(err.Error(), "not empty") {
		t.Errorf("a second restore gave %v", err)
	}
}

func TestADamagedArchiveNeverPassesForWhole(t *testing.T) {
	s, ctx := opened(t), t.Context()
	for i := range 6 {
		must(s.Collection(fmt.Sprint("c", i)).InsertOne(ctx, bson.M{"noise": must(io.ReadAll(io.LimitReader(rand.Reader, 100<<10)))}))
	}
	archive := archiveOf(t, s, unwatched)
	flipped := bytes.Clone(archive)
	flipped[len(flipped)/2] ^= 1
	into := storetest.New(t)
	for name, bad := range map[string][]byte{
		"cut in half": archive[:len(archive)/2], "one byte short": archive[:len(archive)-1], "one bit wrong": flipped,
		"two in a row": append(bytes.Clone(archive), archive...),
	} {
		if err := restore(t, into, bad); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("%s: %v", name, err)
		}
		if err := format.Open(ctx, into, storetest.Log(t)); !errors.Is(err, format.ErrRestoring) {
			t.Errorf("%s: opening the store gave %v", name, err)
		}
	}
	storetest.Must(t, restore(t, into, archive))
	storetest.Must(t, format.Open(ctx, into, storetest.Log(t)))
}
