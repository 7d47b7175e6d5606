package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/client"
	"github.com/newslett/newslett/pkg/storetest"
)

func TestPlainSocket(t *testing.T) {
	defer parallel(t)()
	n := serve(t, "NEWSLETT_MAX_SOCKET_QUERIES=3")
	n.add("notes", "1", "eth", "2", "home", "3", "houses")
	s := n.subscribe()
	s.send("eth OR home")
	s.expect(link("1"), link("2"))
	s.send("home AND (")
	s.expect("error: position 10: …")
	s.send("%s", strings.Repeat("x", 2<<20))
	s.expect("error: …max-body-bytes)")
	s.send("home OR house")
	s.expect(link("2"), link("3"))
	n.add("notes", "4", "home", "5", "garden", "6", "house")
	s.expect(link("4"), link("6"))

	s.send("feed:later")
	n.add("later", "7", "garden")
	s.expect(link("7"))
	s.send("garden")
	s.expect("error: …max-socket-queries)")
}

func TestJSONSocket(t *testing.T) {
	defer parallel(t)()
	n := serve(t)
	n.add("notes", "1", "tide", "2", "high tides")
	s := n.subscribe()
	s.send(`{"op":"subscribe","id":"a","query":"tide","since":1}`)
	s.expect(`{"type":"article","id":"a","article":{"id":2,…"feed":"notes",…"snippet":"high tides","snippetMarks":[{"start":5,"end":10}]}}`,
		`{"type":"live","id":"a","cursor":2}`)
	s.send(`{"op":"subscribe","id":7,"query":"high","since":"now"}`)
	s.expect(`{"type":"live","id":7,"cursor":2}`)
	s.send(`{"op":"unsubscribe","id":"a"}`)
	for command, want := range map[string]string{
		`{"op":"subscribe","id":"b","query":"tide","since":3}`:  `"id":"b","detail":"since is 3…`,
		`{"op":"subscribe","id":"b","query":"tide","since":-1}`: `"id":"b","detail":"since must be…`,
		`{"op":"subscribe","id":"b","query":"tide OR"}`:         `"id":"b","detail":"position 6…`,
		`{"op":"subscribe","id":7,"query":"tide"}`:              `"id":7,"detail":"…in use…`,
		`{"op":"unsubscribe","id":"a"}`:                         `"id":"a","detail":"no subscription…`,
		`{"op":"shout","id":"b"}`:                               `"id":"b","detail":"op must be…`,
		`{"op":`:                                                `"detail":"…not a valid JSON…`,
	} {
		s.send("%s", command)
		s.expect(`{"type":"error",` + want)
	}
	n.add("notes", "3", "tide", "4", "high tide")
	s.expect(`{"type":"article","id":7,"article":{"id":4,…`)
}

func TestTheStdoutQueryIsReplacedByTheNext(t *testing.T) {
	defer parallel(t)()
	n := serve(t)
	printed := func(names ...string) {
		t.Helper()
		var want string
		for _, name := range names {
			want += link(name) + "\n"
		}
		eventually(t, "it has printed enough", func() bool { return len(n.process.Stdout.String()) >= len(want) })
		equal(t, "the output", n.process.Stdout.String(), want)
	}
	n.add("notes", "1", "eth", "2", "home")
	n.answers(200, "ok", "POST", api.Prefix+"/query/stdout", `{"text":"eth"}`)
	printed("1")
	n.answers(200, "ok", "POST", api.Prefix+"/query/stdout", `{"text":"home"}`)
	n.add("notes", "3", "eth", "4", "home")
	printed("1", "2", "4")
}

// pour stores articles from three writers. Two in three hold "tide".
func (n *newslett) pour(rounds, size int) (done *sync.WaitGroup, matches int) {
	done = &sync.WaitGroup{}
	for writer := range 3 {
		done.Go(func() {
			for round := range rounds {
				var articles []string
				for i := range size {
					articles = append(articles, fmt.Sprintf("%d-%d-%d", writer, round, i), []string{"tide", "tides and ebb", "ebb"}[i%3])
				}
				n.add(fmt.Sprint("writer", writer), articles...)
			}
		})
	}
	return done, rounds * size * 2
}

func (n *newslett) ids(query string) (ids []uint32) {
	for cursor := new(""); cursor != nil; {
		page := must(n.Search(n.ctx, query, 1000, *cursor))
		for _, a := range page.Articles {
			ids = append(ids, a.ID)
		}
		cursor = page.Next
	}
	slices.Sort(ids)
	return ids
}

func TestSubscribersGetNoGapAndNoRepeatWhileArticlesPourIn(t *testing.T) {
	defer parallel(t)()
	n, back := behindProxy(t, "NEWSLETT_SEGMENT_ARTICLES=100")
	pouring, matches := n.pour(25, 12)

	// It joins in mid-flow, leaves after every few articles, and comes back with its last id.
	var resumed []uint32
	var steady []*socket
	for since := uint32(0); len(resumed) < matches; since = resumed[len(resumed)-1] {
		s := n.subscribe()
		s.send(`{"op":"subscribe","id":1,"query":"tide","since":%d}`, since)
		for goal := min(matches, len(resumed)+37); len(resumed) < goal; {
			if event := s.event(); event.Type == api.EventArticle {
				resumed = append(resumed, event.Article.ID)
			}
		}
		s.Close()
		late := n.subscribe()
		late.send(`{"op":"subscribe","id":1,"query":"tide"}`)
		steady = append(steady, late)
	}
	pouring.Wait()
	n.add("end", "last", "tide")
	want := n.ids("tide")
	if !slices.Equal(resumed, want[:len(want)-1]) {
		t.Errorf("resuming gave %v, want %v", resumed, want)
	}
	for i, s := range steady {
		var got []uint32
		for len(got) == 0 || got[len(got)-1] != want[len(want)-1] {
			if event := s.event(); event.Type == api.EventArticle {
				got = append(got, event.Article.ID)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("subscriber %d got %v, want %v", i, got, want)
		}
	}
	back["content-inquiry"].crashAndRestart()
	if got := n.ids("tide"); !slices.Equal(got, want) {
		t.Errorf("after a restart, search finds %v", got)
	}
}

func TestAnEventStreamResumesAcrossACrash(t *testing.T) {
	defer parallel(t)()
	n, back := behindProxy(t, "NEWSLETT_SEGMENT_ARTICLES=50")
	found := make(chan uint32, 1000)
	storetest.Go(t, func(ctx context.Context) {
		_ = n.Watch(ctx, "tide", client.Stream{}, func(a api.Article) error { found <- a.ID; return nil })
	})
	pouring, matches := n.pour(15, 9)
	eventually(t, "some have come", func() bool { return len(found) > 0 })
	back["content-inquiry"].process.Kill()
	pouring.Wait()
	back["content-inquiry"].start()
	eventually(t, "all have come", func() bool { return len(found) >= matches })
	for _, want := range n.ids("tide") {
		equal(t, "the next id", <-found, want)
	}
	n.answers(400, "no id above", "GET", api.Prefix+"/search/stream?since=1", "", "Last-Event-ID", "99999")
}

func TestAClientThatStopsReadingDelaysNobodyAndLosesNothing(t *testing.T) {
	defer parallel(t)()
	n := serve(t)
	const queries, articles = 40, 1200 // enough frames to fill the socket's buffers and the queue
	stalled, prompt := n.subscribe(), n.subscribe()
	for id := range queries {
		stalled.send(`{"op":"subscribe","id":%d,"query":"tide"}`, id)
		stalled.expect(`{"type":"live"…`)
	}
	prompt.send("tide")
	var all []string
	for i := range articles {
		all = append(all, fmt.Sprint(i), "tide")
	}
	n.add("flood", all...)
	for i := range articles {
		prompt.expect(link(fmt.Sprint(i)))
	}
	last := map[string]uint32{}
	for range queries * articles {
		event := stalled.event()
		if last[string(event.ID)]++; last[string(event.ID)] != event.Article.ID {
			t.Fatalf("subscription %s got article %d, want %d", event.ID, event.Article.ID, last[string(event.ID)])
		}
	}
}
