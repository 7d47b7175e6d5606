package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"slices"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/keep"
	"github.com/newslett/newslett/pkg/storetest"
)

func (m member) write(wall member, text string) int64 {
	return must(m.AddPost(m.ctx, wall.name, api.NewPost{Text: text})).ID
}

// statuses shows the posts that were typed, each with its comments.
func statuses(page api.Posts, err error) string {
	typed := slices.DeleteFunc(must(page, err).Posts, func(p api.Post) bool { return p.Kind != api.PostStatus })
	return each(typed, withComments)
}

func withComments(p api.Post) string {
	if len(p.Comments) == 0 {
		return p.Text
	}
	return p.Text + " (" + each(p.Comments, func(c api.Comment) string { return c.Text }) + ")"
}

func (m member) wall(of member) string { return statuses(m.Wall(m.ctx, of.name, 0, "")) }

func (m member) timeline() string { return statuses(m.Timeline(m.ctx, 0, "")) }

func (n *newslett) idOf(title string) uint32 {
	return must(n.Search(n.ctx, "title:"+title, 1, "")).Articles[0].ID
}

func TestAPrivateMembersWordsAreForFriendsWhereverTheyWouldAppear(t *testing.T) {
	defer parallel(t)()
	n := serve(t)
	defer n.forbidScans()()
	private, public, mutual, onlyPublics, stranger := n.join("private"), n.join("public"), n.join("mutual"), n.join("onlypublics"), n.join("stranger")
	public.setPrivate(false)
	public.befriend(private, mutual, onlyPublics)
	private.befriend(mutual)
	own, visit, returned, open := private.write(private, "own"), private.write(public, "visit"), public.write(private, "returned"), public.write(public, "open")
	aside := must(private.AddComment(n.ctx, open, "aside")).ID
	must(public.AddComment(n.ctx, open, "reply"))

	equal(t, "a friend of both", mutual.timeline(), "open (aside, reply), returned, visit, own")
	equal(t, "the private wall for a friend", mutual.wall(private), "returned, own")
	equal(t, "the timeline of the public member's friend", onlyPublics.timeline(), "open (reply)")
	equal(t, "a stranger's timeline", stranger.timeline(), "")
	for _, outsider := range []member{onlyPublics, stranger} {
		equal(t, "the private wall", refusal(outsider.Wall(n.ctx, "private", 0, "")), 403)
		equal(t, "writing on it", refusal(outsider.AddPost(n.ctx, "private", api.NewPost{Text: "x"})), 403)
		equal(t, "the public wall", outsider.wall(public), "open (reply)")
		equal(t, "the public post", withComments(must(outsider.Post(n.ctx, open))), "open (reply)")
		equal(t, "deleting a hidden comment", refusal(outsider.RemoveComment(n.ctx, open, aside)), 404)
		for _, id := range []int64{own, visit, returned} {
			equal(t, "reading, answering and deleting a hidden post",
				fmt.Sprint(refusal(outsider.Post(n.ctx, id)), refusal(outsider.AddComment(n.ctx, id, "x")), refusal(outsider.RemovePost(n.ctx, id))), "404 404 404")
		}
	}
	equal(t, "a stranger writing on a public wall", refusal(stranger.AddPost(n.ctx, "public", api.NewPost{Text: "x"})), 403)
	equal(t, "a stranger commenting there", refusal(stranger.AddComment(n.ctx, open, "x")), 403)

	private.setPrivate(false)
	equal(t, "once public", stranger.wall(public)+" | "+stranger.wall(private), "open (aside, reply), visit | returned, own")
	private.setPrivate(true)
	must(mutual.AddComment(n.ctx, returned, "inside"))
	storetest.Must(t, private.Unfriend(n.ctx, "public"))
	equal(t, "a former friend keeps only their own words", public.timeline()+" | "+public.wall(public), "open (reply), returned | open (reply)")
	equal(t, "a former friend at the wall", refusal(public.Wall(n.ctx, "private", 0, "")), 403)
}

func TestAWallsOwnerCanDeleteAPostThatIsHiddenFromThem(t *testing.T) {
	defer parallel(t)()
	n := serve(t)
	host, gone, mutual, outsider := n.join("host"), n.join("zanzibar"), n.join("mutual"), n.join("outsider")
	host.befriend(gone, mutual, outsider)
	gone.befriend(mutual)
	host.write(host, "own")
	left := gone.write(host, "quokka")
	storetest.Must(t, host.Unfriend(n.ctx, gone.name))
	equal(t, "the wall for a friend of both", mutual.wall(host), "quokka, own")
	equal(t, "ids for anybody else", len(must(outsider.Wall(n.ctx, "host", 0, "")).Hidden), 0)

	first := must(host.Wall(n.ctx, "host", 1, ""))
	equal(t, "the owner's first page", fmt.Sprint(first.Hidden, len(first.Posts)), fmt.Sprint([]int64{left}, 0))
	equal(t, "the second", statuses(host.Wall(n.ctx, "host", 1, *first.Next)), "own")
	_, answer := host.request("GET", api.Prefix+"/walls/host", "")
	_, page := n.visit("127.0.0.1", "GET", "/people/host", "", "Cookie", cookieOf(host.newslett))
	contains(t, page, fmt.Sprintf(`action="/posts/%d"`, left))
	equal(t, "its text or its author shows", strings.Contains(answer+page, "quokka") || strings.Contains(answer+page, "zanzibar"), false)
	equal(t, "reading it", refusal(host.Post(n.ctx, left)), 404)

	storetest.Must(t, host.RemovePost(n.ctx, left))
	equal(t, "the wall afterwards", mutual.wall(host), "own")
}

func TestASharedArticleShowsOnlyToWhoMaySeeIt(t *testing.T) {
	defer parallel(t)()
	n := serve(t)
	defer n.forbidScans()()
	sharer, friend := n.join("sharer"), n.join("friend")
	sharer.befriend(friend)
	n.add("wire", "common", "tide")
	sharer.add("diary", "quokka", "tide")
	common, hidden := n.idOf("common"), sharer.idOf("quokka")
	equal(t, "sharing and liking a hidden article", refusal(friend.AddPost(n.ctx, "friend", api.NewPost{ArticleID: hidden}))+refusal(friend.Like(n.ctx, hidden)), 2*404)
	must(sharer.AddPost(n.ctx, "sharer", api.NewPost{ArticleID: common}))
	must(sharer.AddPost(n.ctx, "sharer", api.NewPost{ArticleID: hidden, Text: "look"}))
	storetest.Must(t, friend.Like(n.ctx, common))
	shared := func(m member) string {
		return each(must(m.Wall(n.ctx, "sharer", 2, "")).Posts, func(p api.Post) string {
			if p.Article == nil {
				return fmt.Sprint("hidden ", p.ArticleHidden)
			}
			return fmt.Sprint(p.Article.Title, " in ", p.Article.Feed, " ", p.Article.Liked)
		})
	}
	equal(t, "for the sharer", shared(sharer), "quokka in diary false, common in wire false")
	equal(t, "for the friend", shared(friend), "hidden true, common in wire true")
	equal(t, "what must be kept", fmt.Sprint(must(keep.Wanted(n.ctx, n.database(), []uint32{common, hidden, 99}))), "map[1:true 2:true]")
	storetest.Must(t, n.RemoveFeed(n.ctx, api.FeedRemoval{Name: "wire", Purge: true}))
	equal(t, "after a purge", shared(friend)+fmt.Sprint(must(friend.Likes(n.ctx, 0, "")).Articles), "hidden true, hidden true[]")
}

func TestPostsAndCommentsAreCheckedLimitedAndDeleted(t *testing.T) {
	defer parallel(t)()
	n := serve(t, "NEWSLETT_MAX_MEMBER_POSTS=4", "NEWSLETT_MAX_POST_COMMENTS=22", "NEWSLETT_MAX_TEXT_BYTES=20")
	host, guest, third := n.join("Host"), n.join("guest"), n.join("third")
	host.befriend(guest, third)
	guest.befriend(third)
	const wall = api.Prefix + "/walls/host"
	guest.answers(400, "empty", "POST", wall, `{"text":" \n"}`)
	guest.answers(400, "control", "POST", wall, `{"text":"a\u0000"}`)
	guest.answers(413, "max-text-bytes", "POST", wall, `{"text":"`+strings.Repeat("a", 21)+`"}`)
	guest.answers(400, "cursor", "GET", wall+"?cursor=x", "")
	guest.answers(404, "no member", "GET", api.Prefix+"/walls/nobody", "")
	first := must(guest.AddPost(n.ctx, "HOST", api.NewPost{Text: " <b>a</b>\r\n$b "}))
	equal(t, "the post", fmt.Sprintf("%s %s %s %q", first.Author, first.AuthorName, first.Wall, first.Text), `guest Test guest Host "<b>a</b>\n$b"`)
	second := guest.write(host, "second")
	guest.answers(409, "max-member-posts", "POST", wall, `{"text":"fifth"}`) // with the two friendships

	var comments []int64
	for i := range 22 {
		comments = append(comments, must(third.AddComment(n.ctx, second, fmt.Sprint(i))).ID)
	}
	third.answers(409, "max-post-comments", "POST", fmt.Sprint(api.Prefix, "/posts/", second, "/comments"), `{"text":"x"}`)
	paged := must(host.Timeline(n.ctx, 1, "")).Posts[0]
	equal(t, "comments on a page and on the post", fmt.Sprint(len(paged.Comments), paged.EarlierComments, len(must(host.Post(n.ctx, second)).Comments)), "20 true 22")
	for i, m := range []member{third, guest, host} {
		storetest.Must(t, m.RemoveComment(n.ctx, second, comments[i]))
	}
	equal(t, "the first comment left", must(host.Post(n.ctx, second)).Comments[0].Text, "3")
	equal(t, "deleting another's comment", refusal(third.RemoveComment(n.ctx, second, must(host.AddComment(n.ctx, second, "x")).ID)), 403)
	equal(t, "deleting another's post", refusal(third.RemovePost(n.ctx, second)), 403)
	storetest.Must(t, errors.Join(guest.RemovePost(n.ctx, first.ID), host.RemovePost(n.ctx, second)))
	equal(t, "the wall", third.wall(host), "")
}

func TestFriendshipsAndProfileChangesArePosted(t *testing.T) {
	defer parallel(t)()
	n := serve(t)
	a, b, c := n.join("a"), n.join("b"), n.join("c")
	all := func(page api.Posts, err error) string {
		return each(must(page, err).Posts, func(p api.Post) string { return p.Author + " " + p.Text })
	}
	a.befriend(b)
	equal(t, "the walls", all(a.Wall(n.ctx, "a", 0, ""))+" | "+all(a.Wall(n.ctx, "b", 0, "")), "a is now friends with Test b | b is now friends with Test a")
	c.befriend(a, b)
	equal(t, "each friendship once", all(c.Timeline(n.ctx, 0, "")), "c is now friends with Test b, c is now friends with Test a, a is now friends with Test b")
	storetest.Must(t, errors.Join(a.Unfriend(n.ctx, "c"), b.Unfriend(n.ctx, "c"), a.Unfriend(n.ctx, "b")))

	must(a.ChangeMe(n.ctx, api.ProfileChange{Affiliation: new("Desk"), Interests: &[]string{"World", "science"}, Email: new("new@news.example")}))
	equal(t, "after changing neither", all(a.Timeline(n.ctx, 0, "")), "")
	must(a.ChangeMe(n.ctx, api.ProfileChange{Affiliation: new("Port"), Interests: &[]string{"arts", "law"}}))
	equal(t, "after changing both", all(a.Timeline(n.ctx, 0, "")), "a is now interested in arts, law, a is now at Port")
}

func TestPagesMissAndRepeatNothingAroundHiddenAndNewPosts(t *testing.T) {
	defer parallel(t)()
	n := serve(t)
	reader, writer, unseen := n.join("reader"), n.join("writer"), n.join("unseen")
	writer.befriend(reader, unseen)
	for i := range 9 {
		[]member{reader, writer}[i%2].write(reader, fmt.Sprint(i))
		for range i % 3 * 4 {
			writer.write(unseen, "hidden")
		}
	}
	var got []string
	for cursor := new(""); cursor != nil; reader.write(reader, "late") {
		page := must(reader.Timeline(n.ctx, 3, *cursor))
		got, cursor = append(got, statuses(page, nil)), page.Next
	}
	equal(t, "the pages", strings.Join(got, " | "), "8, 7, 6 | 5, 4, 3 | 2, 1, 0 | ")
}

func TestATimelineMergesHundredsOfFriendsInOrder(t *testing.T) {
	defer parallel(t)()
	n := serve(t)
	reader, db := n.join("reader"), n.database()
	const count = 450
	var friends []string
	var profiles, posts []bson.M
	for i := range count { // straight into the store, since each sign-up hashes a password
		name := fmt.Sprint("m", i)
		friends, profiles = append(friends, name), append(profiles, bson.M{"_id": name, "userName": name, "private": true})
		posts = append(posts, bson.M{"_id": 1 + i*7%count, "kind": api.PostStatus, "author": name, "wall": name})
	}
	must(db.Collection("profile").InsertMany(n.ctx, profiles))
	must(db.Collection("post").InsertMany(n.ctx, posts))
	must(db.Collection("profile").UpdateByID(n.ctx, "reader", bson.M{"$set": bson.M{"friends": friends}}))
	next := int64(count)
	for cursor := new(""); cursor != nil; {
		page := must(reader.Timeline(n.ctx, 100, *cursor))
		for _, p := range page.Posts {
			equal(t, "the next post", p.ID, next)
			next--
		}
		cursor = page.Next
	}
	equal(t, "posts left", next, 0)
}

func TestLikesAreListedAndLimited(t *testing.T) {
	defer parallel(t)()
	n := serve(t, "NEWSLETT_MAX_MEMBER_LIKES=3")
	m := n.join("member")
	n.add("wire", "one", "a", "two", "b", "three", "c", "four", "d")
	for _, id := range []uint32{2, 1, 1, 3, 3} {
		storetest.Must(t, m.Like(n.ctx, id))
	}
	m.answers(409, "max-member-likes", "PUT", api.Prefix+"/likes/4", "")
	m.answers(404, "no article", "PUT", api.Prefix+"/likes/5", "")
	m.answers(400, "", "PUT", api.Prefix+"/likes/4294967297", "")
	first := must(m.Likes(n.ctx, 2, ""))
	second := must(m.Likes(n.ctx, 2, *first.Next))
	equal(t, "the pages", fmt.Sprint(storyTitles(first.Articles), " | ", storyTitles(second.Articles), " ", second.Next), "three, one | two <nil>")
	storetest.Must(t, errors.Join(m.Unlike(n.ctx, 1), m.Unlike(n.ctx, 1), m.Like(n.ctx, 4)))
	equal(t, "which are liked", fmt.Sprint(must(m.Liked(n.ctx, 1, 2, 4))), "map[2:true 4:true]")
}

func storyTitles(stories []api.Story) string {
	return each(stories, func(s api.Story) string { return s.Title })
}

func TestDeletingAMemberErasesAllOfTheirsInTheCommunity(t *testing.T) {
	defer parallel(t)()
	n := serve(t)
	defer n.forbidScans()()
	gone, a, b, asked := n.join("zanzibar"), n.join("a"), n.join("b"), n.join("asked")
	gone.befriend(a, b)
	a.befriend(b)
	must(gone.Befriend(n.ctx, asked.name))
	n.importLines("wire", `{"title":"one","category":"science"}`, `{"title":"two","category":"science"}`)
	storetest.Must(t, gone.Like(n.ctx, 1))
	var picture bytes.Buffer
	storetest.Must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
	must(gone.SetPicture(n.ctx, &picture))
	gone.write(a, "quokka")
	a.write(gone, "quokka")
	must(gone.AddComment(n.ctx, a.write(a, "stays"), "quokka"))
	private := gone.bring(a, "")
	group := gone.bring(b, private)
	gone.say(private, "quokka")
	gone.say(group, "quokka")
	a.say(group, "stays")
	must(gone.InviteToChat(n.ctx, api.ChatInvite{UserName: "b"}))

	db := n.database()
	storetest.Must(t, n.DeleteMember(n.ctx, gone.name))
	eventually(t, "only ended credentials name the member", func() bool {
		return fmt.Sprint(n.holders(db, "zanzibar"), n.holders(db, "quokka")) == "[credential] []"
	})
	equal(t, "pictures", must(db.Collection("picture.chunks").EstimatedDocumentCount(n.ctx)), 0)
	equal(t, "what others keep", a.timeline()+" | "+a.history(group)+" | "+a.chats(), "stays | stays | group of a, b")
	again := n.join("zanzibar")
	equal(t, "the next to take the name", again.circle()+again.chats()+fmt.Sprint(must(again.Liked(n.ctx, 1))), "friends ; in ; out map[]")
}
