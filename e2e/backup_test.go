package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/format"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/storetest"
)

// offline runs commands with some settings, and no server.
func offline(t *testing.T, settings ...string) *newslett {
	n := at(t, harness.FreeAddress())
	n.settings = append([]string{"NEWSLETT_LISTEN=" + n.address}, settings...)
	return n
}

// reports runs a command that must succeed, and returns its standard error.
func (n *newslett) reports(arguments ...string) string {
	n.t.Helper()
	_, stderr, err := n.run(arguments...)
	if err != nil {
		n.t.Fatalf("%q: %v\n%s", arguments, err, stderr)
	}
	return stderr
}

// failsWith runs a command that must fail, and say why.
func (n *newslett) failsWith(reason string, arguments ...string) {
	n.t.Helper()
	p := n.spawn(arguments...)
	defer time.AfterFunc(time.Minute, p.Kill).Stop() // a server that should have refused
	if err := p.Wait(); err == nil || !strings.Contains(p.Stdout.String()+p.Stderr.String(), reason) {
		n.t.Errorf("%q ended with %v and no %q:\n%s%s", arguments, err, reason, &p.Stdout, &p.Stderr)
	}
}

func (n *newslett) backUp() string {
	n.t.Helper()
	path := filepath.Join(n.t.TempDir(), "newslett.backup")
	contains(n.t, n.reports("backup", path), "backing up: ", "Wrote "+path)
	return path
}

// restoreAndServe serves a new database that is filled from a backup.
func restoreAndServe(t *testing.T, path string, settings ...string) *newslett {
	settings = append(database(t), settings...)
	contains(t, offline(t, settings...).reports("restore", path), "restoring: ", "Restored the backup of")
	return launch(t, settings)
}

// ownStore opens the server's database, to change it behind the server's back.
func (n *newslett) ownStore() *store.Store {
	at := slices.IndexFunc(n.settings, func(s string) bool { return strings.HasPrefix(s, "NEWSLETT_MONGO_DB=") })
	db := must(store.Open(n.ctx, storetest.URI(n.t), strings.TrimPrefix(n.settings[at], "NEWSLETT_MONGO_DB="), storetest.Log(n.t)))
	n.t.Cleanup(db.Close)
	return db
}

func TestABackupMadeWhileArticlesArriveIsWhole(t *testing.T) {
	defer parallel(t)()
	n := serve(t, "NEWSLETT_SEGMENT_ARTICLES=16")
	var acknowledged atomic.Int64
	var done atomic.Bool
	var importing sync.WaitGroup
	importing.Go(func() {
		for i := 0; !done.Load(); i += 2 {
			n.add("wire", fmt.Sprint("a", i), "tide", fmt.Sprint("a", i+1), "tide")
			acknowledged.Add(2)
		}
	})
	eventually(t, "there are segments", func() bool { return acknowledged.Load() > 40 })
	before, path := int(acknowledged.Load()), n.backUp()
	done.Store(true)
	importing.Wait()
	equal(t, "the file's mode", must(os.Stat(path)).Mode(), 0o600)
	n.failsWith("exists", "backup", path)
	n.failsWith("not empty", "restore", path)

	restored := restoreAndServe(t, path)
	total := must(restored.Search(n.ctx, "tide", 1, "")).Total
	if total < before {
		t.Errorf("%d articles were restored, but %d were stored before the backup", total, before)
	}
	equal(t, "articles stored", int(must(restored.ownStore().Collection("feed").CountDocuments(n.ctx, bson.D{}))), total)
	equal(t, "articles counted", restored.feed("wire").Articles, total)
}

func TestAfterARestoreNoOldCursorSkipsAnything(t *testing.T) {
	defer parallel(t)()
	const small = "NEWSLETT_SEGMENT_ARTICLES=2"
	publish := func(n *newslett, channel, text string) int64 { return must(n.Publish(n.ctx, channel, "", text)).ID }
	old := serve(t, small)
	old.add("wire", "a", "tide", "b", "tide", "c", "tide")
	publish(old, "jobs", "kept")
	path := old.backUp()
	old.add("wire", "lost", "tide")
	publish(old, "jobs", "lost")
	publish(old, "young", "lost")

	n := restoreAndServe(t, path, small)
	live := n.subscribe()
	live.send(`{"op":"subscribe","id":1,"query":"tide","since":"now"}`)
	atRestore := *live.event().Cursor
	for _, title := range []string{"d", "e", "f", "g"} { // more than were lost
		n.add("wire", title, "tide")
		equal(t, "the id of a live match", live.event().Article.ID, n.idOf(title))
	}
	resumes := func(n *newslett, since uint32, titles ...string) {
		t.Helper()
		s := n.subscribe()
		s.send(`{"op":"subscribe","id":1,"query":"tide","since":%d}`, since)
		for _, title := range titles {
			equal(t, fmt.Sprint("a match after ", since), s.event().Article.Title, title)
		}
		equal(t, "what follows them", s.event().Type, "live")
	}
	stream := func(since uint32) string { return fmt.Sprint(api.Prefix, "/search/stream?since=", since) }
	n.answers(400, "resume with since=3", "GET", stream(old.idOf("lost")), "")
	resumes(n, 2, "c", "d", "e", "f", "g")
	resumes(n, atRestore, "d", "e", "f", "g")
	resumes(n, n.idOf("e"), "f", "g")

	for channel, since := range map[string]string{"jobs": "2", "young": "1"} {
		s := n.dial("/channels/" + channel + "/ws?since=" + since)
		s.expect(`{…"error":"restored"}`)
		for _, text := range []string{"x", "y", "z"} {
			publish(n, channel, text)
			s.expect(`{…"body":"` + text + `"}`)
		}
	}
	n.dial("/channels/jobs/ws?since=0").expect(`{…"kept"}`, `{…"error":"restored"}`, `{…"x"}`)

	// A segment now spans the gap. It survives a second restore, and being rebuilt.
	eventually(t, "the gap is sealed", func() bool { return must(n.ownStore().Collection("segment").CountDocuments(n.ctx, bson.D{})) >= 3 })
	again := restoreAndServe(t, n.backUp(), small)
	again.add("wire", "h", "tide")
	again.reports("reindex")
	resumes(again, 3, "d", "e", "f", "g", "h")
	var paged []string
	for cursor := new(""); cursor != nil; {
		page := must(again.Search(n.ctx, "tide", 1, *cursor))
		paged, cursor = append(paged, page.Articles[0].Title), page.Next
	}
	equal(t, "pages of one", strings.Join(paged, ""), "hgfedcba")

	// The same backup, restored once more, does not issue the first restore's ids.
	twin := restoreAndServe(t, path)
	twin.add("wire", "p", "tide", "q", "tide", "r", "tide")
	twin.answers(400, "since is", "GET", stream(n.idOf("e")), "")
}

func TestBackupAndRestoreRefuseWhatWouldMislead(t *testing.T) {
	defer parallel(t)()
	n := serve(t)
	n.add("wire", "a", strings.Repeat("tide ", 100_000)) // enough for a restore to begin before it meets the end
	path, folder := n.backUp(), t.TempDir()
	archive := must(os.ReadFile(path))
	offline(t, "NEWSLETT_DATA="+folder).failsWith("there is no store in", "backup", filepath.Join(folder, "b"))
	empty := offline(t, database(t)...)
	empty.failsWith("no server has used", "backup", filepath.Join(folder, "b"))
	equal(t, "files left behind", len(must(os.ReadDir(folder))), 0)
	empty.failsWith("not a file as `newslett backup` wrote it", "restore", file(t, "feeds.opml", "<opml></opml>"))
	empty.failsWith("damaged or cut short", "restore", "--check", file(t, "cut", string(archive[:len(archive)-1])))

	idle := serve(t)
	idle.failsWith("stop it first", "restore", path)
	idle.stop()
	pipe := func(archive []byte) error {
		command := exec.Command(binary, "restore", "-")
		command.Env, command.Stdin = idle.settings, bytes.NewReader(archive)
		return command.Run()
	}
	if pipe(archive[:len(archive)-1]) == nil {
		t.Error("a cut archive was restored from a pipe")
	}
	offline(t, idle.settings...).failsWith("did not finish", "serve")
	storetest.Must(t, pipe([]byte(n.prints("backup", "-"))))
	idle.start()
	idle.expect("tide", "a")
}

func TestAServerStopsWhenANewerOneUpgradesItsStore(t *testing.T) {
	defer parallel(t)()
	n := offline(t, database(t)...)
	old := n.spawn("serve")
	storetest.Must(t, old.AwaitReady(n.address))
	storetest.Must(t, format.Write(n.ctx, n.ownStore(), format.Record{Version: format.Current() + 1}))
	const reason = "this Newslett knows only up to"
	if err := old.Wait(); err == nil {
		t.Error("it ended without an error")
	}
	contains(t, old.Stderr.String(), reason)
	for _, command := range []string{"serve", "token", "reindex", "doctor"} {
		n.failsWith(reason, command)
	}
}
