package main

import (
	"errors"
	"log"
	"time"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/client"
	"github.com/newslett/newslett/pkg/wake"
)

// idling watches `newslett serve` with 100 feeds of 20 articles that are polled every minute and do not change.
func idling(l *lab) (row, error) {
	const feeds, articlesEach, span = 100, 20, 2 * time.Minute
	site, address := harness.NewSite(), harness.FreeAddress()
	defer site.Close()
	urls, urlsErr := l.serveFeeds(site, feeds, articlesEach)
	uri, data, err := l.startMongo()
	if err := errors.Join(urlsErr, err); err != nil {
		return row{}, err
	}
	server, err := l.startService("", uri, address)
	if err == nil {
		err = server.AwaitReady(address)
	}
	s := stack{Client: &client.Client{Server: "http://" + address}, data: data}
	if err == nil {
		_, err = l.ingest(l.newslettReader(s), urls, feeds*articlesEach)
	}
	mongod, mongodErr := s.mongodID()
	if err := errors.Join(err, mongodErr); err != nil {
		return row{}, err
	}
	wake.Sleep(l.ctx, 30*time.Second)
	ours := server.Cmd.Process.Pid
	oursBefore, mongodBefore := cpuSeconds(ours), cpuSeconds(mongod)
	wake.Sleep(l.ctx, span)
	share := func(pid int, before float64) float64 { return 100 * (cpuSeconds(pid) - before) / span.Seconds() }
	log.Printf("Newslett takes %.2f%% of a core; MongoDB %.2f%%, and %.0f MB", share(ours, oursBefore), share(mongod, mongodBefore), residentMegabytes(mongod))
	return cost("MB", residentMegabytes(ours), "the limit", 60), l.ctx.Err()
}
