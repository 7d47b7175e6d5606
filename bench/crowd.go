package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/client"
	"github.com/newslett/newslett/pkg/store"
)

const (
	crowdFriends, crowdPosts = 50, 100 // of each member
	crowdSessions            = 1000
)

// crowd is a community service on a store of its own, filled with members and posts.
type crowd struct {
	db       *store.Store
	members  []crowdMember
	signedIn []*client.Client // of the first members
}

type crowdMember struct {
	owner, fullName string
	friends         []string
}

// A crowdRequest is made by one of the members who are signed in, and returns how much it found.
type crowdRequest struct {
	name  string
	least int
	make  func(ctx context.Context, c *client.Client, m crowdMember) (found int, err error)
}

var (
	timelinePage = crowdRequest{"timeline", 20, func(ctx context.Context, c *client.Client, _ crowdMember) (int, error) {
		page, err := c.Timeline(ctx, 0, "")
		return len(page.Posts), err
	}}
	wallPage = crowdRequest{"wall", 20, func(ctx context.Context, c *client.Client, m crowdMember) (int, error) {
		page, err := c.Wall(ctx, m.friends[rand.IntN(len(m.friends))], 0, "")
		return len(page.Posts), err
	}}
	autocomplete = crowdRequest{"autocomplete", 1, func(ctx context.Context, c *client.Client, m crowdMember) (int, error) {
		found, err := c.FindPeople(ctx, m.fullName[:1+rand.IntN(4)])
		return len(found.People), err
	}}
)

// scalingRows holds the rows of all three requests, since filling the stores takes far longer than timing them.
var scalingRows = map[string]row{}

// scaling compares a request's time among 10,000 members and 1,000,000 posts with that among a tenth of each.
func scaling(wanted crowdRequest) func(*lab) (row, error) {
	return func(l *lab) (row, error) {
		if r, measured := scalingRows[wanted.name]; measured {
			return r, nil
		}
		small, smallErr := l.startCrowd(1000)
		large, err := l.startCrowd(10_000)
		if err := errors.Join(smallErr, err); err != nil {
			return row{}, err
		}
		for _, request := range []crowdRequest{timelinePage, wallPage, autocomplete} {
			var spent [2]time.Duration
			for member := range crowdSessions {
				for i, c := range []*crowd{small, large} { // they take turns, so that a change in the machine's pace meets both
					start := time.Now()
					if found, err := request.make(l.ctx, c.signedIn[member], c.members[member]); err != nil || found < request.least {
						return row{}, cmp.Or(err, fmt.Errorf("%s found only %d", request.name, found))
					}
					spent[i] += time.Since(start)
				}
			}
			mean := func(d time.Duration) float64 { return d.Seconds() * 1000 / crowdSessions }
			scalingRows[request.name] = cost("ms", mean(spent[1]), "a tenth of the data", mean(spent[0]))
		}
		return scalingRows[wanted.name], large.checkPlans(l.ctx)
	}
}

// startCrowd writes straight to the store, since signing up costs a password hash each.
func (l *lab) startCrowd(members int) (*crowd, error) {
	uri, _, err := l.startMongo()
	if err != nil {
		return nil, err
	}
	c, address := &crowd{}, harness.FreeAddress()
	service, err := l.startService("community", uri, address)
	if err != nil {
		return nil, err
	}
	if err := service.AwaitReady(address); err != nil {
		return nil, err
	}
	if c.db, err = store.Open(l.ctx, uri, "newslett", slog.Default()); err != nil {
		return nil, err
	}
	l.later(c.db.Close)
	random := rand.New(rand.NewPCG(uint64(l.seed), 0))
	if err := errors.Join(c.addMembers(l.ctx, members, random), c.addPosts(l.ctx, random)); err != nil {
		return nil, err
	}
	credentials, err := auth.OpenCredentials(l.ctx, c.db, time.Hour)
	for _, m := range c.members[:crowdSessions] {
		var secret string
		if err == nil {
			secret, err = credentials.Issue(l.ctx, &auth.Credential{Kind: auth.Session, Owner: m.owner})
		}
		c.signedIn = append(c.signedIn, &client.Client{Server: "http://" + address, Token: secret})
	}
	return c, err
}

// addMembers makes half of them private.
func (c *crowd) addMembers(ctx context.Context, count int, random *rand.Rand) error {
	word := func() (letters string) {
		for range 3 {
			letters += string("bdfgklmnprstvz"[random.IntN(14)]) + string("aeiou"[random.IntN(5)])
		}
		return letters
	}
	c.members = make([]crowdMember, count)
	for i := range c.members {
		c.members[i] = crowdMember{owner: fmt.Sprint("member", i), fullName: word() + " " + word()}
	}
	for pairs := 0; pairs < count*crowdFriends/2; {
		if a, b := &c.members[random.IntN(count)], &c.members[random.IntN(count)]; a != b && !slices.Contains(a.friends, b.owner) {
			a.friends, b.friends, pairs = append(a.friends, b.owner), append(b.friends, a.owner), pairs+1
		}
	}
	profiles := make([]bson.M, count)
	for i, m := range c.members {
		first, last, _ := strings.Cut(m.fullName, " ")
		affiliation := fmt.Sprint("desk ", i%20)
		profiles[i] = bson.M{"_id": m.owner, "userName": m.owner, "fullName": m.fullName, "names": []string{m.owner, m.fullName, last, last + " " + first},
			"affiliation": affiliation, "affiliationKey": affiliation, "joined": time.Now(), "private": i%2 == 0, "interests": []string{"world", "science"}, "friends": m.friends}
	}
	_, err := c.db.Collection("profile").InsertMany(ctx, profiles)
	return err
}

// addPosts puts a fifth of them on a friend's wall, and a comment under a fifth.
func (c *crowd) addPosts(ctx context.Context, random *rand.Rand) error {
	id, text := time.Now().AddDate(-1, 0, 0).UnixMicro(), strings.Repeat("Something worth saying. ", 5)
	for range crowdPosts {
		posts := make([]bson.M, len(c.members))
		for i := range posts {
			m := c.members[random.IntN(len(c.members))]
			friend := m.friends[random.IntN(len(m.friends))]
			id += 1e6
			posts[i] = bson.M{"_id": id, "kind": api.PostStatus, "author": m.owner, "wall": m.owner, "text": text}
			switch random.IntN(5) {
			case 0:
				posts[i]["wall"] = friend
			case 1:
				posts[i]["comments"] = bson.A{bson.M{"id": id, "author": friend, "text": text}}
			}
		}
		if _, err := c.db.Collection("post").InsertMany(ctx, posts); err != nil {
			return err
		}
	}
	return nil
}

// checkPlans has MongoDB's profiler watch some of each request, and fails if a query scans a collection.
func (c *crowd) checkPlans(ctx context.Context) error {
	if err := c.db.RunCommand(ctx, bson.M{"profile": 2}).Err(); err != nil {
		return err
	}
	for member := range 20 {
		for _, request := range []crowdRequest{timelinePage, wallPage, autocomplete} {
			if _, err := request.make(ctx, c.signedIn[member], c.members[member]); err != nil {
				return err
			}
		}
	}
	type operation struct {
		NS           string `bson:"ns"`
		PlanSummary  string `bson:"planSummary"`
		KeysExamined int    `bson:"keysExamined"`
	}
	profiler := c.db.Collection("system.profile", options.Collection().SetReadConcern(readconcern.Local()))
	queries, err := store.All[operation](ctx, profiler, bson.M{"planSummary": bson.M{"$exists": true}, "ns": bson.Regex{Pattern: `^newslett\.(post|profile|credential)$`}})
	if len(queries) == 0 {
		return cmp.Or(err, errors.New("the profiler saw no query"))
	}
	most := 0
	for _, q := range queries {
		if most = max(most, q.KeysExamined); strings.Contains(q.PlanSummary, "COLLSCAN") {
			return fmt.Errorf("a query scans %s", q.NS)
		}
	}
	log.Printf("none of %d queries scans a collection, or reads more than %d keys", len(queries), most)
	return nil
}
