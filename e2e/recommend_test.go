package e2e

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/lease"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/storetest"
)

// publish imports articles named prefix1 and so on, in a category. The first is the newest, and is of the given age.
func (n *newslett) publish(feed, prefix, category string, count int, age time.Duration) {
	var lines []string
	for i := range count {
		published := time.Now().Add(-age - time.Duration(i)*time.Minute).Format(time.RFC3339)
		lines = append(lines, fmt.Sprintf(`{"title":"%s%d","link":%q,"category":%q,"published":%q}`, prefix, i+1, link(fmt.Sprint(prefix, i+1)), category, published))
	}
	n.importLines(feed, lines...)
}

func interested(in ...string) func(*api.SignUp) { return func(f *api.SignUp) { f.Interests = in } }

// recommended waits for the run that is due. It watches the store, since a request might make the run itself.
func (m member) recommended(db *store.Store) []api.Story {
	m.t.Helper()
	eventually(m.t, m.name+"'s run is made", func() bool {
		return must(db.Collection("recommendation").CountDocuments(m.ctx, bson.M{"_id": m.name, "due": false})) == 1
	})
	return must(m.Recommendations(m.ctx, 0)).Articles
}

func TestRecommendationsFollowInterestsFriendsAndLikes(t *testing.T) {
	defer parallel(t)()
	n, _ := behindProxy(t)
	defer n.forbidScans()()
	db := n.database()
	n.publish("wire", "sci", "Science", 40, time.Hour)
	n.publish("wire", "old", "science", 5, 30*24*time.Hour)
	n.publish("wire", "law", "law", 30, time.Hour)
	n.publish("wire", "food", "food", 10, 0)
	reader, friend, alike := n.join("reader"), n.join("friend", interested("arts", "style")), n.join("alike", interested("arts", "style"))
	shown := map[uint32]bool{}
	run := func(what, want string) {
		t.Helper()
		stories := reader.recommended(db)
		if got := each(stories, func(s api.Story) string { return s.Title + ": " + s.Reason }); len(stories) != 5 || !like(got, want) {
			t.Errorf("%s: got %q, want five like %q", what, got, want)
		}
		for _, s := range stories {
			equal(t, what+": "+s.Title+" is a repeat, or lacks its link", shown[s.ID] || s.Link != link(s.Title), false)
			shown[s.ID] = true
		}
	}
	run("after signing up", "sci1: You are interested in Science, sci2…sci3…sci4…sci5…")
	equal(t, "asking again", storyTitles(must(reader.Recommendations(n.ctx, 7)).Articles), "sci1, sci2, sci3, sci4, sci5, sci6, sci7")
	equal(t, "with nothing to go on", friend.recommended(db)[0].Reason, "The latest from wire")

	must(reader.ChangeMe(n.ctx, api.ProfileChange{Interests: &[]string{"law", "world"}}))
	run("after a change of interests", "law1: You are interested in law, law2…")
	reader.befriend(friend)
	run("after a friendship", "law6…")
	storetest.Must(t, friend.Like(n.ctx, n.idOf("food7")))
	run("after a friend's like", "food7: Liked by your friend Test friend, law11…")

	storetest.Must(t, errors.Join(alike.Like(n.ctx, n.idOf("food1")), alike.Like(n.ctx, n.idOf("sci30"))))
	alike.recommended(db)
	storetest.Must(t, reader.Like(n.ctx, n.idOf("food1")))
	run("after a like", "sci30: Liked by members who like what you like, …")

	rest := map[string]string{}
	for others := must(reader.RecommendOthers(n.ctx)).Articles; len(others) > 0; others = must(reader.RecommendOthers(n.ctx)).Articles {
		for _, s := range others {
			equal(t, s.Title+" is a repeat, or liked", shown[s.ID] || s.Title == "food1" || s.Title == "sci7", false)
			shown[s.ID], rest[s.Title] = true, s.Reason
		}
	}
	equal(t, "a topic of a like", rest["food10"], "On a topic of articles that you like")
	equal(t, "all but the liked one, and the two that the longer list had", len(shown), 85-3)
}

func TestRecommendationsNeverShowWhatAMemberCannotSee(t *testing.T) {
	defer parallel(t)()
	n := serve(t)
	db := n.database()
	reader, friend := n.join("reader"), n.join("friend")
	reader.befriend(friend)
	friend.publish("diary", "hidden", "science", 30, 0)
	n.publish("wire", "open", "science", 2, time.Hour)
	n.publish("doomed", "purged", "science", 2, 2*time.Hour)
	storetest.Must(t, friend.Like(n.ctx, friend.idOf("hidden9")))
	equal(t, "for the reader", storyTitles(reader.recommended(db)), "open1, open2, purged1, purged2")
	equal(t, "for their owner", storyTitles(friend.recommended(db)), "hidden1, hidden2, hidden3, hidden4, hidden5")
	storetest.Must(t, n.RemoveFeed(n.ctx, api.FeedRemoval{Name: "doomed", Purge: true}))
	equal(t, "after a purge", storyTitles(reader.recommended(db)), "open1, open2")
}

func TestRecommendationsOutlastAnotherMembersImport(t *testing.T) {
	defer parallel(t)()
	n := serve(t, "NEWSLETT_RECOMMEND_ARTICLES=3")
	db, importer := n.database(), n.join("importer")
	equal(t, "before any article", len(importer.recommended(db)), 0)
	n.publish("wire", "open", "science", 2, time.Hour)
	importer.publish("archive", "hidden", "science", 10, 0)
	equal(t, "for another member", storyTitles(n.join("reader").recommended(db)), "open1, open2")
	equal(t, "for the importer", like(storyTitles(must(importer.RecommendOthers(n.ctx)).Articles), "hidden…, hidden…, hidden…, open1, open2"), true)
}

func TestRecommendationsDoNotWaitForTheScheduleWithNothingBetterToShow(t *testing.T) {
	defer parallel(t)()
	n := serve(t)
	db, early := n.database(), n.join("early")
	equal(t, "before any article", len(early.recommended(db)), 0)
	n.publish("wire", "food", "food", 2, 0)
	equal(t, "with only other topics", storyTitles(early.recommended(db)), "food1, food2")
	late := n.join("late")
	eventually(t, "the run is made", func() bool {
		return must(db.Collection("recommendation").CountDocuments(n.ctx, bson.M{"_id": "late", "due": false})) == 1
	})
	n.publish("wire", "sci", "science", 2, time.Hour)
	equal(t, "with their topic too", storyTitles(late.recommended(db)), "sci1, sci2, food1, food2")
}

func TestRecommendationsPassOverExpiredArticles(t *testing.T) {
	defer parallel(t)()
	n, site := serve(t), newSite(t)
	db := n.database()
	n.follow(api.Feed{Name: "journal", Category: "Science", URL: site.Serve("/journal", rss("one"))})
	aged := must(db.Collection("feed").UpdateMany(n.ctx, bson.D{}, bson.M{"$set": bson.M{"arrived": time.Now().AddDate(0, 0, -31)}}))
	equal(t, "articles aged", aged.ModifiedCount, 1)
	early := n.join("early")
	equal(t, "before expiry", storyTitles(early.recommended(db)), "one")
	n.publish("wire", "food", "food", 2, 0)

	launch(t, append(slices.Clone(n.settings), "NEWSLETT_RETENTION_DAYS=30"))
	eventually(t, "the article expires", func() bool { return len(n.titles("")) == 2 })
	equal(t, "once the only pick has expired", storyTitles(early.recommended(db)), "food1, food2")
	equal(t, "for a newcomer", storyTitles(n.join("late").recommended(db)), "food1, food2")
}

func TestRecommendationsAreScheduledForNewArticlesAndSharedOutByLease(t *testing.T) {
	defer parallel(t)()
	settings := append(database(t), "NEWSLETT_RECOMMEND_EVERY=1s")
	n := launch(t, settings)
	defer n.forbidScans()()
	launch(t, settings, "community")
	db, site := n.database(), newSite(t)
	a, b := n.join("a"), n.join("b")
	record := func(m member) (r struct{ Shard, Run, News int }) {
		storetest.Must(t, db.Collection("recommendation").FindOne(n.ctx, bson.M{"_id": m.name}).Decode(&r))
		return r
	}
	equal(t, "before any article", len(a.recommended(db))+len(b.recommended(db)), 0)

	var held *lease.Lease
	eventually(t, "a's shard is free", func() (free bool) {
		held, _ = lease.Acquire(n.ctx, db, fmt.Sprint("recommend/", record(a).Shard))
		return held != nil
	})
	n.follow(api.Feed{Name: "journal", Category: "Science", URL: site.Serve("/journal", rss("one"))})
	ready := func(m member) bool {
		return must(db.Collection("recommendation").CountDocuments(n.ctx, bson.M{"_id": m.name, "picks.0": bson.M{"$exists": true}})) == 1
	}
	eventually(t, "b has a run with the article", func() bool { return ready(b) })
	equal(t, "by the feed's category", b.recommended(db)[0].Reason, "You are interested in Science")
	equal(t, "a run in a shard that another holds", ready(a), false)
	runs := record(b).Run
	held.Release()
	eventually(t, "a has a run with the article", func() bool { return ready(a) })
	equal(t, "runs with no new article", record(b).Run, runs)
}
