package e2e

import (
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/storetest"
)

// member is somebody who has signed up.
type member struct {
	*newslett
	name string
}

// join signs somebody up, with changes to the usual form.
func (n *newslett) join(name string, changes ...func(*api.SignUp)) member {
	f := form(name)
	for _, change := range changes {
		change(&f)
	}
	return member{n.with(must(n.with("").SignUp(n.ctx, f)).Token), name}
}

func affiliated(with string) func(*api.SignUp) { return func(f *api.SignUp) { f.Affiliation = with } }

func (m member) befriend(others ...member) {
	for _, other := range others {
		must(m.Befriend(m.ctx, other.name))
		must(other.Befriend(m.ctx, m.name))
	}
}

func (m member) setPrivate(private bool) {
	must(m.ChangeMe(m.ctx, api.ProfileChange{Private: &private}))
}

// refusal returns the status of a call's error, or 0.
func refusal(results ...any) int {
	if p, ok := results[len(results)-1].(*api.Problem); ok {
		return p.Status
	} else if err, failed := results[len(results)-1].(error); failed {
		panic(err)
	}
	return 0
}

// each joins what a function makes of every element.
func each[T any](list []T, show func(T) string) string {
	shown := make([]string, len(list))
	for i, element := range list {
		shown[i] = show(element)
	}
	return strings.Join(shown, ", ")
}

func userNames(persons []api.Person) string {
	return each(persons, func(p api.Person) string { return p.UserName })
}

func (m member) circle() string {
	all := must(m.Friends(m.ctx))
	return fmt.Sprintf("friends %s; in %s; out %s", userNames(all.Friends), userNames(all.Incoming), userNames(all.Outgoing))
}

func TestFriendsAreAskedAcceptedRejectedAndRemoved(t *testing.T) {
	defer parallel(t)()
	n := serve(t, "NEWSLETT_MAX_FRIENDS=2")
	a, b, c, d := n.join("A"), n.join("b"), n.join("c"), n.join("d")
	const alone = "friends ; in ; out "
	equal(t, "oneself", refusal(a.Befriend(n.ctx, "a")), 400)
	equal(t, "nobody", refusal(a.Befriend(n.ctx, "nobody")), 404)
	for what, end := range map[string]func() error{
		"withdrawn": func() error { return a.Unfriend(n.ctx, "b") },
		"rejected":  func() error { return b.Unfriend(n.ctx, "a") },
	} {
		must(a.Befriend(n.ctx, "b"))
		equal(t, "asking twice", must(a.Befriend(n.ctx, "B")).Relation, api.RelationOutgoing)
		equal(t, "asked", a.circle()+" | "+b.circle(), "friends ; in ; out b | friends ; in A; out ")
		equal(t, "a request opens no wall", refusal(a.Wall(n.ctx, "b", 0, ""))+refusal(b.Wall(n.ctx, "a", 0, "")), 2*403)
		storetest.Must(t, end())
		equal(t, what, a.circle()+b.circle(), alone+alone)
	}

	var both sync.WaitGroup
	both.Go(func() { a.answers(200, "", "PUT", api.Prefix+"/friends/b", "") })
	both.Go(func() { b.answers(200, "", "PUT", api.Prefix+"/friends/a", "") })
	both.Wait()
	equal(t, "asking each other at once", a.circle()+" | "+b.circle(), "friends b; in ; out  | friends A; in ; out ")
	a.befriend(c)
	a.answers(409, "max-friends", "PUT", api.Prefix+"/friends/d", "")

	online := func(viewer member, name string) bool { return must(viewer.Person(n.ctx, name)).Online }
	equal(t, "online to a friend and to a stranger", fmt.Sprint(online(a, "b"), online(d, "b")), "true false")
	must(b.MakeToken(n.ctx, api.TokenRequest{Name: "script", Scopes: []string{"read"}}))
	storetest.Must(t, b.SignOut(n.ctx))
	equal(t, "online after signing out", online(a, "b"), false)
	equal(t, "those online first", a.circle(), "friends c, b; in ; out ")
	must(n.database().Collection("credential").UpdateMany(n.ctx, bson.M{"owner": "c"}, bson.M{"$set": bson.M{"seen": time.Now().Add(-6 * time.Minute)}}))
	c.answers(200, "", "GET", mePath, "", "X-Background", "true")
	equal(t, "online after six quiet minutes", online(a, "c"), false)
	must(c.Me(n.ctx))
	equal(t, "online after a click", online(a, "c"), true)

	storetest.Must(t, c.Unfriend(n.ctx, "a"))
	equal(t, "removed", a.circle()+c.circle(), "friends b; in ; out "+alone)
}

func TestPeopleAreFoundByNameAndSuggestedByAffiliation(t *testing.T) {
	defer parallel(t)()
	n := serve(t)
	defer n.forbidScans()()
	called := func(fullName string) func(*api.SignUp) { return func(f *api.SignUp) { f.FullName = fullName } }
	seeker := n.join("seeker", affiliated("Université  Nord"))
	odd := n.join("odd", called("Émile-Øre van D’Ełm"))
	var crowd []member
	for i := range 11 {
		crowd = append(crowd, n.join(fmt.Sprint("m", i), called(fmt.Sprint("Crowd ", i)), affiliated("universite nord")))
	}
	found := func(prefix string) string { return userNames(must(seeker.FindPeople(n.ctx, prefix)).People) }
	for _, prefix := range []string{"e", "EMI", "émile ø", "E\u0301mile-Ore v", " ore ", "van d'e", "delm", "emile delm", "D’Ełm, Émile", "od"} {
		equal(t, prefix, found(prefix), "odd")
	}
	for _, prefix := range []string{"", "mile", ".*", "emile x", "odd@news"} {
		equal(t, prefix, found(prefix), "")
	}
	equal(t, "how many of eleven", len(must(seeker.FindPeople(n.ctx, "crowd")).People), 10)
	must(odd.ChangeMe(n.ctx, api.ProfileChange{FullName: new("Quite Other")}))
	equal(t, "the old name and the new", found("emile")+"|"+found("oth"), "|odd")

	seeker.befriend(crowd[10])
	must(seeker.Befriend(n.ctx, "m9"))
	must(crowd[8].Befriend(n.ctx, "seeker"))
	equal(t, "suggestions", userNames(must(seeker.Friends(n.ctx)).Suggestions), "m7, m6, m5, m4, m3")
	equal(t, "suggestions for somebody alone", userNames(must(odd.Friends(n.ctx)).Suggestions), "")

	_, text := seeker.request("GET", api.Prefix+"/people/odd", "")
	equal(t, "a private stranger", strings.TrimSpace(text), `{"userName":"odd","fullName":"Quite Other","affiliation":"Desk","relation":"none","visible":false}`)
	seeker.answers(200, `"visible":true,"interests":["Science","world"],"friends":1}`, "GET", api.Prefix+"/people/m10", "")
}

func TestOpeningAPersonAddsFriendsOfTheFirstPersonsAffiliation(t *testing.T) {
	defer parallel(t)()
	n := serve(t)
	port := affiliated("Port")
	first, near, far, farther := n.join("first"), n.join("near", port), n.join("far"), n.join("farther")
	docker := n.join("docker", port)
	first.befriend(near)
	near.befriend(far, docker)
	far.befriend(farther, docker)
	graph := func(viewer member, from, open string) string {
		return each(must(viewer.Graph(n.ctx, from, open)).Friends, func(node api.GraphNode) string { return fmt.Sprint(node.UserName, " ", node.CanOpen) })
	}
	equal(t, "the start", graph(first, "first", ""), "near true")
	equal(t, "a friend opened", graph(first, "first", "near"), "far false, first true")
	equal(t, "a private colleague opened", refusal(first.Graph(n.ctx, "first", "far")), 403)
	equal(t, "a friend's graph", graph(first, "near", ""), "docker false, far false, first true")
	equal(t, "a private stranger opened", refusal(first.Graph(n.ctx, "near", "docker")), 403)
	equal(t, "a private stranger's graph", refusal(first.Graph(n.ctx, "far", "")), 403)
	far.setPrivate(false)
	equal(t, "a public colleague opened", graph(first, "first", "far"), "farther false")
	equal(t, "a public stranger opened", graph(first, "near", "far"), "docker false, near true")
}

func TestPicturesAreCheckedCleanedAndCached(t *testing.T) {
	defer parallel(t)()
	n, _ := behindProxy(t, "NEWSLETT_MAX_PICTURE_BYTES=100000", "NEWSLETT_MAX_PICTURE_PIXELS=500000")
	defer n.forbidScans()()
	owner, other := n.join("Owner"), n.join("other")
	drawn := func(width, height int) string {
		var file strings.Builder
		storetest.Must(t, png.Encode(&file, image.NewGray(image.Rect(0, 0, width, height))))
		return file.String()
	}
	const path = api.Prefix + "/pictures"
	owner.answers(400, "JPEG, PNG", "PUT", path, `<svg xmlns="http://www.w3.org/2000/svg"/>`)
	owner.answers(400, "whole", "PUT", path, drawn(100, 100)[:60])
	owner.answers(413, "max-picture-pixels", "PUT", path, drawn(1000, 501))
	owner.answers(413, "max-picture-bytes", "PUT", path, drawn(10, 10)+strings.Repeat(" ", 100000))
	other.answers(404, "no picture", "GET", path+"/owner", "")

	first := must(owner.SetPicture(n.ctx, strings.NewReader(drawn(600, 450)+"a hidden note"))).Picture
	equal(t, "the path in profiles", must(owner.Me(n.ctx)).Picture+must(other.Person(n.ctx, "owner")).Picture, first+first)
	response, served := other.request("GET", first, "")
	size := must(jpeg.DecodeConfig(strings.NewReader(served)))
	equal(t, "what is served", fmt.Sprint(size.Width, size.Height, strings.Contains(served, "hidden")), "400 400 false")
	equal(t, "its headers", response.Header.Get("Content-Type")+"; "+response.Header.Get("Cache-Control"), "image/jpeg; private, max-age=31536000, immutable")
	other.answers(304, "", "GET", path+"/owner", "", "If-None-Match", response.Header.Get("ETag"))

	equal(t, "the path changes", must(owner.SetPicture(n.ctx, strings.NewReader(drawn(20, 30)))).Picture != first, true)
	response, _ = other.request("GET", first, "", "If-None-Match", response.Header.Get("ETag"))
	equal(t, "the old path", fmt.Sprint(response.StatusCode, response.Header.Get("Cache-Control")), "200private, no-cache")
	db := n.database()
	chunks := func() int64 { return must(db.Collection("picture.chunks").EstimatedDocumentCount(n.ctx)) }
	equal(t, "chunks stored", chunks(), 1)
	storetest.Must(t, owner.RemovePicture(n.ctx))
	equal(t, "after removal", fmt.Sprint(chunks(), must(owner.Me(n.ctx)).Picture), "0")
}

func TestTheOperatorManagesMembersAndInvitations(t *testing.T) {
	defer parallel(t)()
	n := serve(t, "NEWSLETT_PUBLIC_URL=https://news.example")
	n.signInAsOperator()
	stranger, invitation := n.with(""), must(n.Invite(n.ctx))
	equal(t, "the listed invitations", each(must(n.Invitations(n.ctx)), func(i api.Invitation) string { return i.ID + i.Token }), invitation.ID)
	equal(t, "interests for the invited", slices.Contains(must(stranger.Interests(n.ctx, invitation.Token)).Interests, "science"), true)
	storetest.Must(t, n.RevokeInvitation(n.ctx, invitation.ID))
	equal(t, "a revoked invitation", refusal(stranger.Interests(n.ctx, invitation.Token)), 403)

	one := n.signUp("One")
	n.signUp("two")
	list := func(cursor string) (string, *string) {
		page := must(n.Members(n.ctx, 1, cursor))
		return each(page.Members, func(m api.Member) string { return fmt.Sprint(m.UserName, " ", m.Disabled) }), page.Next
	}
	storetest.Must(t, n.SetMemberDisabled(n.ctx, "ONE", true))
	equal(t, "a disabled member", refusal(one.Me(n.ctx)), 401)
	first, next := list("")
	second, end := list(*next)
	equal(t, "the pages", fmt.Sprint(first, ", ", second, " ", end), "One true, two false <nil>")
	storetest.Must(t, n.SetMemberDisabled(n.ctx, "one", false))
	n.signIn("one", password)
	storetest.Must(t, n.DeleteMember(n.ctx, "one"))
	first, _ = list("")
	equal(t, "after deleting one", first, "two false")
}

// forbidScans has MongoDB note each query that scans one of the community's
// collections, until the returned check. It makes one itself, to show that they are noted.
func (n *newslett) forbidScans() (check func()) {
	db := n.database()
	scans := bson.M{"planSummary": bson.Regex{Pattern: "COLLSCAN"}, "command.filter": bson.M{"$ne": bson.M{}}, // as holders has
		"ns": bson.Regex{Pattern: `^\w+\.(profile|credential|post|like|recommendation|chat\w*|picture\.\w+)$`}}
	storetest.Must(n.t, db.RunCommand(n.ctx, bson.D{{Key: "profile", Value: 1}, {Key: "filter", Value: scans}}).Err())
	return func() {
		must(db.Collection("post").Find(n.ctx, bson.M{"text": "unindexed"}))
		noted := must(store.All[bson.Raw](n.ctx, db.Collection("system.profile", options.Collection().SetReadConcern(readconcern.Local())), bson.M{}))
		if len(noted) != 1 {
			n.t.Errorf("want only the test's own scan, got %d: %s", len(noted), each(noted, func(op bson.Raw) string { return fmt.Sprintf("%.300s", op.Lookup("command")) }))
		}
	}
}
