package main

import (
	"errors"
	"fmt"
	"html"
	"log"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/wake"
)

// marker is a word in every article, so that one search counts them all.
const marker = "everyarticle"

var errNoMiniflux = fmt.Errorf("%w: pass -miniflux with the path of a Miniflux binary", errNoPeer)

// reader is a product that follows feeds and searches them.
type reader struct {
	add func(name, url string) error
	// search fetches a page of so many matches, and returns the total.
	search func(query string, limit int) (int, error)
}

func (l *lab) newslettReader(s stack) reader {
	return reader{
		add: func(name, url string) error { return s.AddFeed(l.ctx, api.Feed{Name: name, URL: url}) },
		search: func(query string, limit int) (int, error) {
			results, err := s.Search(l.ctx, query, limit, "")
			return results.Total, err
		},
	}
}

// feeds returns RSS documents whose articles have about the given number of words.
func (l *lab) feeds(count, articlesEach, words int, site string) ([]string, error) {
	texts, err := l.articles(min(count*articlesEach*4, 60_000))
	if err != nil {
		return nil, err
	}
	documents, next, total := make([]string, count), 0, 0
	for f := range documents {
		items := make([]harness.Item, articlesEach)
		for i := range items {
			first, link := texts[next%len(texts)], fmt.Sprintf("%s/%d/%d", site, f, i)
			items[i] = harness.Item{GUID: link, Link: link, Title: first.Title, Published: first.Published, Content: "<p>" + marker + "</p>"}
			for goal := (f*articlesEach + i + 1) * words; total < goal || items[i].Content == "<p>"+marker+"</p>"; next++ {
				fields := strings.Fields(texts[next%len(texts)].Text)
				fields = fields[:min(len(fields), words)]
				items[i].Content += "<p>" + html.EscapeString(strings.Join(fields, " ")) + "</p>"
				total += len(fields)
			}
		}
		documents[f] = harness.RSS(items...)
	}
	log.Printf("%d feeds of %d articles, of %d words on average", count, articlesEach, total/count/articlesEach)
	return documents, nil
}

// serveFeeds puts feeds of articles of the usual length on a site, and returns their URLs.
func (l *lab) serveFeeds(site *harness.Site, count, articlesEach int) ([]string, error) {
	documents, err := l.feeds(count, articlesEach, 380, site.URL)
	urls := make([]string, len(documents))
	for i, document := range documents {
		urls[i] = site.Serve(fmt.Sprint("/feed/", i), document, "Content-Type", "application/rss+xml")
	}
	return urls, err
}

// ingesting times 200 feeds of 50 articles, from the first request until a search finds them all.
func ingesting(l *lab) (row, error) {
	const feeds, articlesEach = 200, 50
	if l.miniflux == "" {
		return row{}, errNoMiniflux
	}
	site := harness.NewSite()
	defer site.Close()
	urls, err := l.serveFeeds(site, feeds, articlesEach)
	if err != nil {
		return row{}, err
	}
	measure := func(start func() (reader, error)) (float64, error) {
		return median(func() (float64, error) {
			defer l.cleanUp()
			r, err := start()
			if err != nil {
				return 0, err
			}
			elapsed, err := l.ingest(r, urls, feeds*articlesEach)
			return feeds * articlesEach / elapsed.Seconds(), err
		})
	}
	ours, err := measure(func() (reader, error) {
		s, err := l.startStack()
		return l.newslettReader(s), err
	})
	if err != nil {
		return row{}, err
	}
	theirs, err := measure(l.startMiniflux)
	return rate("articles/s", ours, "Miniflux on PostgreSQL", theirs), err
}

// ingest adds the feeds from eight clients, and waits until so many articles are searchable.
func (l *lab) ingest(r reader, urls []string, articles int) (time.Duration, error) {
	start := time.Now()
	var clients errgroup.Group
	clients.SetLimit(8)
	for i, url := range urls {
		clients.Go(func() error { return r.add(fmt.Sprint("feed ", i), url) })
	}
	if err := clients.Wait(); err != nil {
		return 0, err
	}
	for time.Since(start) < 5*time.Minute {
		if found, err := r.search(marker, 1); err != nil || found == articles {
			return time.Since(start), err
		}
		wake.Sleep(l.ctx, 20*time.Millisecond)
	}
	return 0, errors.New("not all articles became searchable")
}
