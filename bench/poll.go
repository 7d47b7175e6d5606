package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/newslett/newslett/e2e/harness"
)

// spread serves the documents from several sites, twenty to each, and returns their URLs.
func (l *lab) spread(documents []string, hanging func(i int) bool) []string {
	var site *harness.Site
	urls := make([]string, len(documents))
	for i, document := range documents {
		if i%20 == 0 {
			site = harness.NewSite()
			l.later(site.Close)
		}
		if urls[i] = site.Serve(fmt.Sprint("/", i), document); hanging(i) {
			site.Hang(fmt.Sprint("/", i))
		}
	}
	return urls
}

// pollingUnchanged measures the CPU time, MongoDB's included, of a round over
// 10,000 feeds that send the same document again and offer no validators.
func pollingUnchanged(l *lab) (row, error) {
	const articlesEach = 10
	documents, err := l.feeds(1000, articlesEach, 60, "https://news.example")
	if err != nil {
		return row{}, err
	}
	round := func(thousands int) (float64, error) {
		defer l.cleanUp()
		urls := l.spread(slices.Repeat(documents, thousands), func(int) bool { return false })
		s, err := l.startStack("NEWSLETT_POLL_CRON=off")
		if err == nil {
			_, err = l.ingest(l.newslettReader(s), urls, len(urls)*articlesEach)
		}
		if err != nil {
			return 0, err
		}
		return median(func() (float64, error) {
			before, beforeErr := s.cpuSeconds()
			result, err := s.Refresh(l.ctx, "")
			after, afterErr := s.cpuSeconds()
			if err == nil && (result.Feeds != len(urls) || result.Failed+result.NewArticles > 0) {
				err = fmt.Errorf("the round gave %+v", result)
			}
			return after - before, errors.Join(beforeErr, err, afterErr)
		})
	}
	small, smallErr := round(1)
	large, largeErr := round(10)
	return cost("CPU-seconds", large, "ten times a round over 1,000 feeds", 10*small), errors.Join(smallErr, largeErr)
}

// pollingHanging compares the time to store 950 feeds with and without 50 more that never answer.
func pollingHanging(l *lab) (row, error) {
	const feeds, articlesEach = 1000, 10
	documents, err := l.feeds(feeds, articlesEach, 380, "https://news.example")
	if err != nil {
		return row{}, err
	}
	hangs := func(i int) bool { return i%20 == 7 }
	measure := func(withHanging bool) (float64, error) {
		return median(func() (float64, error) {
			defer l.cleanUp()
			var urls []string
			for i, url := range l.spread(documents, hangs) {
				if withHanging || !hangs(i) {
					urls = append(urls, url)
				}
			}
			s, err := l.startStack()
			if err != nil {
				return 0, err
			}
			var elapsed time.Duration
			elapsed, err = l.ingest(l.newslettReader(s), urls, feeds*19/20*articlesEach)
			return elapsed.Seconds(), err
		})
	}
	usual, usualErr := measure(false)
	hindered, hinderedErr := measure(true)
	return cost("seconds", hindered, "the same with no feed hanging", usual), errors.Join(usualErr, hinderedErr)
}
