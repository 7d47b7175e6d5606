package faults

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/storetest"
	"github.com/newslett/newslett/pkg/wake"
)

// feed gains articles, and notes how it is polled.
type feed struct {
	name string
	flow *flow

	mu                    sync.Mutex
	items                 []harness.Item // latest first
	polls, open, overlaps int
}

const linkPrefix = "https://news.example/"

func (tr *traffic) addFeeds() {
	site := harness.NewSite()
	tr.t.Cleanup(site.Close)
	for _, flow := range []*flow{tr.ferries, tr.ferries, tr.ferries, tr.trams} {
		f := &feed{name: flow.newWriter(), flow: flow}
		tr.feeds = append(tr.feeds, f)
		storetest.Must(tr.t, tr.operator.AddFeed(tr.t.Context(), api.Feed{Name: f.name, URL: site.Handle("/"+f.name, f.serve), Interval: tr.pollEvery.String()}))
		tr.repeat(f.name, func(context.Context) error {
			f.publish(flow == tr.trams)
			return nil
		})
	}
	await(tr.t, "the feeds have been read, so that what they gain is news", func() bool {
		return !slices.ContainsFunc(must(tr.operator.Feeds(tr.t.Context())), func(f api.FeedHealth) bool { return f.LastChecked.IsZero() })
	})
}

// publish adds an article. A patient feed waits until its last has come through,
// so that no later change makes up for a poll that saved the ETag and lost the article.
func (f *feed) publish(patient bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if patient && len(f.items) > 0 && !f.flow.seen(f.items[0].Title) {
		return
	}
	for len(f.items) > 10 && f.flow.seen(f.items[len(f.items)-1].Title) {
		f.items = f.items[:len(f.items)-1]
	}
	key := f.flow.send(f.name)
	f.items = slices.Insert(f.items, 0, harness.Item{GUID: key, Link: linkPrefix + key, Title: key, Content: f.flow.name + " " + prose()})
	f.flow.acknowledge(key, 0)
}

func (f *feed) serve(w http.ResponseWriter, req *http.Request) {
	f.mu.Lock()
	if f.polls, f.open = f.polls+1, f.open+1; f.open > 1 {
		f.overlaps++
	}
	f.mu.Unlock()
	wake.Sleep(req.Context(), 200*time.Millisecond) // time for a second poll to overlap, or a kill to land

	f.mu.Lock()
	defer f.mu.Unlock()
	f.open--
	tag := `"empty"`
	if len(f.items) > 0 {
		tag = fmt.Sprintf("%q", f.items[0].Title)
	}
	if w.Header().Set("ETag", tag); req.Header.Get("If-None-Match") == tag {
		w.WriteHeader(http.StatusNotModified)
	} else {
		_, _ = io.WriteString(w, harness.RSS(f.items...)) // the poller may be dead
	}
}

// takeCounts returns those since the last call.
func (f *feed) takeCounts() (polls, overlaps int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	polls, overlaps, f.polls, f.overlaps = f.polls, f.overlaps, 0, 0
	return polls, overlaps
}

// calm lets a spell pass without faults, in which the replicas must not both poll a feed.
func (tr *traffic) calm(spell time.Duration) (total int) {
	began := time.Now()
	for _, f := range tr.feeds {
		f.takeCounts()
	}
	sleep(tr.t, spell)
	for _, f := range tr.feeds {
		polls, overlaps := f.takeCounts()
		ticks := int(time.Since(began)/tr.pollEvery) + 2 // with one at each end
		// In the short run, a busy machine can hold the polls of earlier ticks back.
		if overlaps > 0 || polls > ticks && *length+*soak > 0 {
			tr.t.Errorf("in a calm of %v, %s had %d polls, and %d overlapped another", spell, f.name, polls, overlaps)
		}
		total += polls
	}
	return total
}

// prose returns a text that is a copy of no other.
func prose() string {
	var text strings.Builder
	for range 60 {
		fmt.Fprintf(&text, "w%d ", rand.N(2000))
	}
	return text.String()
}
