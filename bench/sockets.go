package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"
	"golang.org/x/sync/errgroup"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/wake"
)

// holdingSockets has 1,000 and then 10,000 clients with ten standing queries
// each, while 100 articles a second are stored. The queries are the workload's ANDs of words.
func holdingSockets(l *lab) (row, error) {
	articles, articlesErr := l.articles(2500)
	queries, queriesErr := l.queries(450_000)
	if err := errors.Join(articlesErr, queriesErr); err != nil {
		return row{}, err
	}
	isAnd := regexp.MustCompile(`^\w+( AND [a-z]\w*)+$`)
	queries = slices.DeleteFunc(queries, func(q string) bool { return !isAnd.MatchString(q) })
	if _, err := l.socketLatency(articles, queries[:10_000]); err != nil {
		return row{}, err
	}
	p99, err := l.socketLatency(articles, queries[:100_000])
	return cost("ms at p99", p99, "the limit", 50), err
}

func (l *lab) socketLatency(articles []article.Article, queries []string) (p99 float64, err error) {
	const each, warmUp = 10, 500
	defer l.cleanUp()
	s, err := l.startStack()
	if err != nil {
		return 0, err
	}
	timer, err := l.timeFromCommit(s)
	if err != nil {
		return 0, err
	}
	before := residentMegabytes(s.services["content-inquiry"].Cmd.Process.Pid)
	var opening errgroup.Group
	var mu sync.Mutex
	opening.SetLimit(64)
	for own := range slices.Chunk(queries, each) {
		opening.Go(func() error {
			conn, err := l.stand(s, own)
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				l.later(func() { conn.Close() })
				go noteArrivals(conn, func(id uint32) { timer.arrived(id, time.Now()) })
			}
			return err
		})
	}
	if err := opening.Wait(); err != nil {
		return 0, err
	}
	wake.Sleep(l.ctx, 5*time.Second)
	clients := len(queries) / each
	idle := (residentMegabytes(s.services["content-inquiry"].Cmd.Process.Pid) - before) * 1000 / float64(clients)

	var storing errgroup.Group
	ticks := time.Tick(50 * time.Millisecond)
	for some := range slices.Chunk(articles, 5) {
		<-ticks
		var lines bytes.Buffer
		for _, a := range some {
			_ = json.NewEncoder(&lines).Encode(map[string]string{"title": a.Title, "text": a.Text}) // strings always encode
		}
		storing.Go(func() error { _, err := s.ImportArticles(l.ctx, "wire", "", &lines); return err })
	}
	if err := storing.Wait(); err != nil {
		return 0, err
	}
	wake.Sleep(l.ctx, 3*time.Second)
	waits, err := timer.waits(warmUp)
	if err != nil {
		return 0, err
	}
	log.Printf("%d clients: %.0f KB each when idle, with their queries; %d frames, p50 %.0f ms, p99 %.0f ms", clients, idle, len(waits), waits[len(waits)/2], waits[len(waits)*99/100])
	return waits[len(waits)*99/100], nil
}

// stand returns a socket on which the queries are live.
func (l *lab) stand(s stack, queries []string) (*websocket.Conn, error) {
	conn, err := l.subscribe(s)
	for i := 0; err == nil && i < len(queries); i++ {
		err = conn.WriteJSON(map[string]any{"op": "subscribe", "id": i, "query": queries[i], "since": "now"})
	}
	for i := 0; err == nil && i < len(queries); i++ {
		var event api.Event
		if err = conn.ReadJSON(&event); err == nil && event.Type != api.EventLive {
			err = fmt.Errorf("a subscription got %s: %s", event.Type, event.Detail)
		}
	}
	return conn, err
}

// noteArrivals reads only each frame's article id, to leave the cores to the server.
func noteArrivals(conn *websocket.Conn, arrived func(id uint32)) {
	for {
		_, frame, err := conn.ReadMessage()
		if err != nil {
			return
		}
		_, rest, _ := strings.Cut(string(frame[:min(len(frame), 64)]), `"article":{"id":`)
		digits, _, _ := strings.Cut(rest, ",")
		id, _ := strconv.Atoi(digits) // zero is no article's, and fails the run
		arrived(uint32(id))
	}
}
