package e2e

import (
	"bytes"
	"fmt"
	"net"
	"regexp"
	"slices"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/keep"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/storetest"
)

func TestReindexKeepsSearchesRightAndMendsALostIndex(t *testing.T) {
	defer parallel(t)()
	n := serve(t, "NEWSLETT_SEGMENT_ARTICLES=3")
	db, titles := n.ownStore(), []string{}
	for i := range 20 {
		titles = append(titles, fmt.Sprintf("a%02d", i))
		n.add("wire", titles[i], "high tides")
	}
	eventually(t, "all is sealed", func() bool { return must(db.Collection("segment").CountDocuments(n.ctx, bson.D{})) == 6 })
	for rebuilding, ended := n.spawn("reindex"), false; !ended; {
		select {
		case <-rebuilding.Exited:
			storetest.Must(t, rebuilding.Wait())
			contains(t, rebuilding.Stderr.String(), "reindexing: ", "Rebuilt the index")
			ended = true
		default:
			titles = append(titles, fmt.Sprintf("b%04d", len(titles)))
			n.add("wire", titles[len(titles)-1], "high tides")
		}
		n.expect(`"high tide"`, titles...)
	}

	for _, lost := range [][]string{{"token"}, {"token", "segment"}, {"token", "segment", "event"}} {
		n.stop()
		for _, name := range lost {
			storetest.Must(t, db.Collection(name).Drop(n.ctx))
		}
		n.reports("reindex")
		n.start()
		titles = append(titles, fmt.Sprint("c", len(lost)))
		n.add("wire", titles[len(titles)-1], "high tides")
		n.expect(`"high tide"`, titles...)
	}
}

func TestRetentionRemovesOldArticlesButNotTheLikedOrShared(t *testing.T) {
	defer parallel(t)()
	n, site := serve(t, "NEWSLETT_SEGMENT_ARTICLES=2"), newSite(t)
	items := []harness.Item{story("shared", "tide two"), story("liked", "tide one"), story("old", "tide zanzibar")}
	n.follow(api.Feed{Name: "port", URL: site.Serve("/feed", harness.RSS(items...))})
	n.add("notes", "unsealed", "tide three")
	db, oldID := n.ownStore(), n.idOf("old")
	must(db.Collection(keep.Likes).InsertOne(n.ctx, bson.M{keep.LikesField: bson.A{n.idOf("liked")}}))
	must(db.Collection(keep.Posts).InsertOne(n.ctx, bson.M{keep.PostsField: n.idOf("shared")}))
	must(db.Collection("feed").UpdateMany(n.ctx, bson.D{}, bson.M{"$set": bson.M{"arrived": time.Now().AddDate(0, 0, -31)}}))
	n.add("notes", "young", "tide four")
	n.expect("tide", "liked", "old", "shared", "unsealed", "young")

	// Another replica does it, so this one has to notice.
	expirer := launch(t, append(slices.Clone(n.settings), "NEWSLETT_RETENTION_DAYS=30"))
	eventually(t, "articles expire", func() bool { return len(n.titles("")) == 3 })
	for _, server := range []*newslett{n, expirer} {
		for _, query := range []string{"tide", "-absent", "feed:port OR feed:notes"} {
			server.expect(query, "liked", "shared", "young")
			equal(t, "the total of "+query, must(server.Search(n.ctx, query, 1, "")).Total, 3)
		}
	}
	n.answers(404, "no article", "GET", fmt.Sprint(api.Prefix, "/articles/", oldID), "")
	n.add("notes", "unsealed", "tide three") // as when a file is imported twice
	site.Serve("/feed", harness.RSS(append(items, story("fresh", "tide five"))...))
	equal(t, "the feed's count", n.refresh("port").Articles, 3)
	n.expect("tide", "fresh", "liked", "shared", "young")
	n.add("notes", "later", "ebb", "latest", "ebb") // the last segment's events are kept
	eventually(t, "the words leave the store", func() bool {
		return !slices.ContainsFunc([]string{"feed", "token", "event"}, func(name string) bool {
			return slices.ContainsFunc(must(store.All[bson.Raw](n.ctx, db.Collection(name), bson.D{})), func(d bson.Raw) bool { return bytes.Contains(d, []byte("zanzibar")) })
		})
	})

	must(db.Collection(keep.Likes).DeleteMany(n.ctx, bson.D{}))
	expirer.stop()
	expirer.start()
	eventually(t, "what is no longer liked expires", func() bool { return slices.Equal(n.titles("tide"), []string{"fresh", "shared", "young"}) })
	expirer.expect("tide", "fresh", "shared", "young")
}

func TestRetentionClearsInboxesOfStoriesThatHaveWhollyExpired(t *testing.T) {
	defer parallel(t)()
	n := serve(t)
	saved, db := n.alert(api.Alert{Name: "tides", Query: "tide", Backfill: true}), n.ownStore()
	const copied = "The tide at the outer harbour rose by two metres on Monday night, and the ferries stayed in port until the wind had dropped the next day."
	kept := func() int64 { return must(db.Collection("inbox").CountDocuments(n.ctx, bson.D{})) }
	n.add("notes", "old", "tide one", "liked", "tide two", "retold", copied)
	must(db.Collection(keep.Likes).InsertOne(n.ctx, bson.M{keep.LikesField: bson.A{n.idOf("liked")}}))
	n.add("wire", "retold", copied, "young", "tide three")
	eventually(t, "four stories match", func() bool { return kept() == 4 })
	must(db.Collection("feed").UpdateMany(n.ctx, bson.M{"_id": bson.M{"$lte": 3}}, bson.M{"$set": bson.M{"arrived": time.Now().AddDate(0, 0, -31)}}))

	launch(t, append(slices.Clone(n.settings), "NEWSLETT_RETENTION_DAYS=30"), "feed-consumer")
	eventually(t, "articles expire", func() bool { return len(n.titles("")) == 3 })
	n.crashAndRestart() // instead of waiting an hour
	eventually(t, "the expired story goes", func() bool { return kept() == 3 })
	_, inbox := n.request("GET", api.Prefix+"/alerts/"+saved.ID+"/articles", "")
	contains(t, inbox, `"liked"`, `"retold"`, `"young"`)
}

func TestOneScrapeHasEveryProcessesMetrics(t *testing.T) {
	defer parallel(t)()
	n, back := behindProxy(t)
	site := newSite(t)
	n.follow(api.Feed{Name: "port", URL: site.Serve("/feed", harness.RSS(story("a", "x"), story("b", "y")))})
	n.follow(api.Feed{Name: "broken", URL: site.Answer("/broken", 500, "")})
	n.refresh("port")
	scraper := n.scoped("read")
	has := func(pattern string) bool {
		_, text := scraper.request("GET", "/metrics", "")
		return regexp.MustCompile("(?m)^" + pattern + "$").MatchString(text)
	}
	for _, pattern := range []string{
		`newslett_polls_total\{.*"unchanged".*\} 1`, `newslett_polls_total\{.*"new".*\} 1`, `newslett_polls_total\{.*"failed".*\} 1`,
		`newslett_polled_articles_total\{.*\} 2`,
	} {
		eventually(t, "the metrics have "+pattern, func() bool { return has(pattern) })
	}
	for _, name := range services {
		equal(t, name+" has goroutines", has(`go_goroutines\{.*services="`+name+`"\} \d+`), true)
	}
	back["community"].stop()
	equal(t, "a stopped process is up", has(`newslett_up\{.*"community".*\} 1`), false)
	equal(t, "a running one is", has(`newslett_up\{.*"notifier".*\} 1`), true)
}

func TestDoctorSaysWhatToDo(t *testing.T) {
	defer parallel(t)()
	n := serve(t)
	n.add("wire", "a", "tide")
	n.settings = append(n.settings, "NEWSLETT_LISTEN="+n.address, "NEWSLETT_POL_CRON=off")
	report, _, _ := n.run("doctor") // it fails if this machine's disk is full
	contains(t, report, "is ready", "takes writes", "format 1", "runs all", "free", "NEWSLETT_POL_CRON is not a setting")

	squatter := must(net.Listen("tcp", harness.FreeAddress()))
	defer squatter.Close()
	for reason, settings := range map[string][]string{
		"set NEWSLETT_PUBSUB_LISTEN to another address": {"NEWSLETT_PUBSUB_LISTEN=" + squatter.Addr().String()},
		"NEWSLETT_PUBLIC_URL must be a URL":             {"NEWSLETT_PUBLIC_URL=news.example"},
		"or install micromamba":                         {"PATH=", "XDG_CACHE_HOME=" + t.TempDir(), "HOME=" + t.TempDir()},
		"check that it runs":                            {"NEWSLETT_MONGO_URI=mongodb://" + harness.FreeAddress()},
	} {
		offline(t, append(settings, "NEWSLETT_DATA="+t.TempDir())...).failsWith(reason, "doctor")
	}
}
