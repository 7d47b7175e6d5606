package e2e

import (
	"flag"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/format"
	"github.com/newslett/newslett/pkg/mongod"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/storetest"
)

var writeBackup = flag.Bool("write-backup", false, "Write the backup of the current format into testdata.")

// Whatever the date, every backup in testdata must open whole. So nothing is let
// expire, and nothing that the test does reaches an address that a backup holds.
func TestTheBackupOfEveryFormatOpensWhole(t *testing.T) {
	t.Parallel()
	for version := 1; version <= format.Current(); version++ {
		t.Run(fmt.Sprint("format ", version), func(t *testing.T) {
			defer parallel(t)()
			private := must(mongod.Start(t.Context(), t.TempDir(), storetest.Log(t)))
			t.Cleanup(private.Stop)
			admin := must(store.Open(t.Context(), private.URI, "admin", storetest.Log(t)))
			defer admin.Close()
			storetest.Must(t, admin.RunCommand(t.Context(), bson.D{{Key: "setParameter", Value: 1}, {Key: "ttlMonitorEnabled", Value: false}}).Err())

			reader := harness.FreeAddress()
			settings := []string{"NEWSLETT_MONGO_URI=" + private.URI, "NEWSLETT_POLL_CRON=off", "NEWSLETT_MESSAGE_RETENTION=876000h", "NEWSLETT_READER_LISTEN=" + reader}
			offline(t, settings...).reports("restore", backupOf(version))
			n := launch(t, settings)
			ada, ben := member{n.signIn("ada", password), "ada"}, member{n.signIn("ben", password), "ben"}
			checkFeeds(n, ada, ben)
			checkNotifier(n, ada)
			checkCommunity(n, ada, ben)
			checkAlerts(n, ada)
			app := connect(t, reader).login("ada", password, true)
			app.expect(`…"name":"harbour"…Harbour dues…`) // pushed, since she asked for that and has not had it
		})
	}
}

func backupOf(version int) string {
	return filepath.Join(root, "e2e", "testdata", fmt.Sprintf("format-%d.backup", version))
}

// TestWriteTheBackupOfThisFormat fills a store with every kind of data, as its
// users would. The checks beside each part must go on passing for old backups.
func TestWriteTheBackupOfThisFormat(t *testing.T) {
	if !*writeBackup {
		t.Skip("this is run once for each format, with -write-backup")
	}
	post, reader := must(harness.NewMailServer()), harness.FreeAddress()
	defer post.Close()
	first := serve(t)
	first.add("archive", "ancient", "tide", "treasured", "tide")
	must(first.Publish(first.ctx, "jobs", "", "early"))
	n := restoreAndServe(t, first.backUp(), loopbackAllowed, "NEWSLETT_SEGMENT_ARTICLES=3", "NEWSLETT_RETENTION_DAYS=30",
		"NEWSLETT_READER_LISTEN="+reader, "NEWSLETT_SMTP_URL=smtp://alerts%40news.example:x@"+post.Addr().String())
	ada, ben := n.join("ada", affiliated("Port Authority")), n.join("ben")

	storetest.Must(t, ada.Like(n.ctx, n.idOf("treasured")))
	must(n.ownStore().Collection("feed").UpdateMany(n.ctx, bson.D{}, bson.M{"$set": bson.M{"arrived": time.Now().AddDate(0, 0, -31)}})) // no call can age them
	n.stop()
	n.start()
	eventually(t, "an article expires", func() bool { return len(n.titles("tide")) == 1 })

	port, harbour := fillFeeds(n, ada)
	fillAlerts(n, ada, port)
	fillNotifier(n, ada)
	fillCommunity(n, ada, ben)
	app := connect(t, reader).login("ada", password, true)
	app.tell("PUSH", "true")
	app.expect(done("PUSH"), "…harbour…")
	app.Close()
	n.stop() // so that no connection is left to be sent the next document
	n.start()
	harbour.publish(story("dues", "Harbour dues"))
	n.reports("backup", backupOf(format.Current()))
}
