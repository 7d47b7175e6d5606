package main

import (
	"errors"
	"fmt"
	"log"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/websocket"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/client"
)

// timeReads logs, for each less usual way to read the archive, the time that it takes at first and again.
func (l *lab) timeReads(s stack, queries []string) error {
	words := slices.DeleteFunc(regexp.MustCompile(`[a-z]{4,}`).FindAllString(strings.Join(queries[:2000], " "), -1), func(w string) bool { return w == "near" })
	common, err := l.commonest(s, words[:200])
	if err != nil {
		return err
	}
	search := func(q string) func() error {
		return func() error { _, err := s.Search(l.ctx, q, 20, ""); return err }
	}
	for _, read := range []struct {
		name string
		run  func() error
	}{
		{"a prefix of three letters", search(common[0][:3] + "*")},
		{"a prefix of one letter", search(common[0][:1] + "*")},
		{"NEAR of two common words", search(common[0] + " NEAR/5 " + common[1])},
		{"only NOT", search("-" + common[0])},
		{"500 words with OR", search(strings.Join(words[len(words)-500:], " OR "))},
		{"a date range", search("after:2024-01-15 before:2024-02-15")},
		{"all stories, collapsed", func() error { _, err := s.SearchStories(l.ctx, "", 20, ""); return err }},
		{"explaining everything", func() error { _, err := s.Explain(l.ctx, ""); return err }},
		{"a report on everything", func() error { return s.Call(l.ctx, "GET", api.Prefix+"/search/report?from=2000-01-01", nil, nil) }},
		{"50 pages of 1,000", func() error { return l.pageThrough(s, 50) }},
		{"100,000 past matches as events", func() error { return l.historyAsEvents(s, 100_000) }},
		{"100,000 past matches as links", func() error { return l.historyAsLinks(s, 100_000) }},
	} {
		var took [2]time.Duration
		for i := range took {
			start := time.Now()
			if err := read.run(); err != nil {
				return fmt.Errorf("%s: %w", read.name, err)
			}
			took[i] = time.Since(start).Round(100 * time.Microsecond)
		}
		log.Printf("  %s: %v, and again %v", read.name, took[0], took[1])
	}
	return nil
}

// commonest orders distinct words by their matches, most first.
func (l *lab) commonest(s stack, words []string) ([]string, error) {
	words = slices.Compact(slices.Sorted(slices.Values(words)))
	totals, _, err := searchEach(l.newslettReader(s), words)
	return slices.SortedFunc(slices.Values(words), func(a, b string) int {
		return totals[slices.Index(words, b)] - totals[slices.Index(words, a)]
	}), err
}

func (l *lab) pageThrough(s stack, pages int) error {
	cursor := ""
	for range pages {
		page, err := s.Search(l.ctx, "", 1000, cursor)
		if err != nil {
			return err
		}
		cursor = *page.Next
	}
	return nil
}

// everyArticle has a term, so that snippets are worked out.
const everyArticle = "said OR -said"

func (l *lab) historyAsEvents(s stack, count int) error {
	enough := errors.New("enough")
	err := s.Watch(l.ctx, everyArticle, client.Stream{}, func(api.Article) error {
		if count--; count == 0 {
			return enough
		}
		return nil
	})
	if errors.Is(err, enough) {
		return nil
	}
	return err
}

func (l *lab) historyAsLinks(s stack, count int) error {
	conn, err := l.subscribe(s)
	if err != nil {
		return err
	}
	defer conn.Close()
	for err = conn.WriteMessage(websocket.TextMessage, []byte(everyArticle)); err == nil && count > 0; count-- {
		_, _, err = conn.ReadMessage()
	}
	return err
}

// subscribe opens a socket for standing queries, and reads its welcome.
func (l *lab) subscribe(s stack) (*websocket.Conn, error) {
	conn, _, err := websocket.DefaultDialer.DialContext(l.ctx, "ws"+strings.TrimPrefix(s.Server, "http")+"/subscribe", nil)
	if err == nil {
		_, _, err = conn.ReadMessage()
	}
	return conn, err
}
