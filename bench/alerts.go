package main

import (
	"errors"
	"fmt"
	"html"
	"log"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/wake"
)

func (l *lab) saveAlerts(s stack, queries []string, hooks string) error {
	var clients errgroup.Group
	clients.SetLimit(64)
	for i, q := range queries {
		clients.Go(func() error {
			_, err := s.AddAlert(l.ctx, api.Alert{Name: "alert", Query: q, Backfill: true, To: []api.Destination{{Type: api.ToWebhook, URL: fmt.Sprint(hooks, "/", i)}}})
			return err
		})
	}
	return clients.Wait()
}

// ingestingWithAlerts compares ingestion under 100,000 alerts with ingestion
// under none. The alerts are the workload's queries, each with one more word that no article has.
func ingestingWithAlerts(l *lab) (row, error) {
	const feeds, articlesEach = 200, 50
	site, hooks := harness.NewSite(), harness.NewReceiver()
	defer site.Close()
	defer hooks.Close()
	urls, err := l.serveFeeds(site, feeds, articlesEach)
	if err != nil {
		return row{}, err
	}
	queries, err := l.queries(100_000)
	if err != nil {
		return row{}, err
	}
	for i, q := range queries {
		queries[i] = fmt.Sprintf("(%s) absent%d", q, i)
	}
	measure := func(queries []string) (float64, error) {
		return median(func() (float64, error) {
			defer l.cleanUp()
			s, err := l.startStack()
			if err == nil {
				err = l.saveAlerts(s, slices.Concat(queries, []string{"title:" + lastWord}), hooks.URL)
			}
			if err != nil {
				return 0, err
			}
			if err := l.logIdleWork(s, len(queries)); err != nil {
				return 0, err
			}
			// The clock stops when the alerts too have seen every article.
			start, before := time.Now(), len(hooks.Posts(""))
			if _, err = l.ingest(l.newslettReader(s), urls, feeds*articlesEach); err == nil {
				_, err = s.ImportArticles(l.ctx, "last", "", strings.NewReader(`{"title":"`+lastWord+`"}`))
			}
			for err == nil && len(hooks.Posts("")) == before && wake.Sleep(l.ctx, 5*time.Millisecond) {
				if time.Since(start) > 5*time.Minute {
					err = errors.New("the last article fired no alert")
				}
			}
			return feeds * articlesEach / time.Since(start).Seconds(), err
		})
	}
	with, err := measure(queries)
	if err != nil {
		return row{}, err
	}
	without, err := measure(nil)
	return rate("articles/s", with, "without the alerts", without), err
}

const lastWord = "thelastarticle"

func (l *lab) logIdleWork(s stack, alerts int) error {
	const settle, span = 5 * time.Second, 10 * time.Second
	wake.Sleep(l.ctx, settle)
	before, beforeErr := s.cpuSeconds()
	wake.Sleep(l.ctx, span)
	after, afterErr := s.cpuSeconds()
	log.Printf("with %d alerts, the services and MongoDB idle at %.1f%% of a core", alerts, 100*(after-before)/span.Seconds())
	return errors.Join(beforeErr, afterErr)
}

// alertLatency has 1,000 alerts of the workload's queries, each with a webhook of its
// own, while a feed gains ten articles a second. It times each match from when
// MongoDB reports the article's commit until its webhook has it.
func alertLatency(l *lab) (row, error) {
	const count, interval = 400, 100 * time.Millisecond
	site, hooks := harness.NewSite(), harness.NewReceiver()
	defer site.Close()
	defer hooks.Close()
	articles, articlesErr := l.articles(count)
	queries, queriesErr := l.queries(1000)
	s, err := l.startStack()
	if err = errors.Join(articlesErr, queriesErr, err); err != nil {
		return row{}, err
	}
	if err := errors.Join(l.saveAlerts(s, queries, hooks.URL), s.AddFeed(l.ctx, api.Feed{Name: "wire", URL: site.Serve("/", harness.RSS())})); err != nil {
		return row{}, err
	}
	timer, err := l.timeFromCommit(s)
	if err != nil {
		return row{}, err
	}
	ticks := time.Tick(interval)
	for i, a := range articles {
		<-ticks
		site.Serve("/", harness.RSS(harness.Item{Link: fmt.Sprint(site.URL, "/", i), Title: html.EscapeString(a.Title), Content: html.EscapeString(a.Text)}))
		if _, err := s.Refresh(l.ctx, "wire"); err != nil {
			return row{}, err
		}
	}
	wake.Sleep(l.ctx, 2*time.Second)
	for _, post := range hooks.Posts("") {
		m, err := post.Message()
		if err != nil {
			return row{}, err
		}
		for _, a := range m.Articles {
			timer.arrived(a.ID, post.At)
		}
	}
	waits, err := timer.waits(0)
	if err != nil {
		return row{}, err
	}
	log.Printf("%d matches of %d articles: p50 %.0f ms, p99 %.0f ms", len(waits), count, waits[len(waits)/2], waits[len(waits)*99/100])
	return cost("ms", waits[len(waits)*99/100], "the aim", 100), nil
}
