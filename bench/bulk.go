package main

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"time"
)

// command times a run of the command line against a stack.
func (l *lab) command(s stack, arguments ...string) (seconds float64, err error) {
	start := time.Now()
	p, err := l.start([]string{"NEWSLETT_SERVER=" + s.Server, "NEWSLETT_MONGO_URI=" + s.uri}, l.binary, arguments...)
	if err == nil && p.Wait() != nil {
		err = fmt.Errorf("newslett %s: %s", arguments[0], p.Stderr.String())
	}
	return time.Since(start).Seconds(), err
}

// growth compares the time of a job with ten times that of a tenth of it.
func growth(l *lab, job func(tenths int) (seconds float64, err error)) (row, error) {
	small, err := job(1)
	if err != nil {
		return row{}, err
	}
	l.cleanUp()
	large, err := job(10)
	return cost("s", large, "ten times a tenth of it", 10*small), err
}

// importingOPML times a file of 5,000 feeds, until all their articles can be found.
func importingOPML(l *lab) (row, error) {
	const articlesEach = 10
	documents, err := l.feeds(5000, articlesEach, 380, "https://news.example")
	if err != nil {
		return row{}, err
	}
	return growth(l, func(tenths int) (float64, error) {
		var outlines strings.Builder
		urls, file := l.spread(documents[:500*tenths], func(int) bool { return false }), l.scratch()+".opml"
		for i, url := range urls {
			fmt.Fprintf(&outlines, "<outline text='feed %d' xmlUrl='%s'/>\n", i, url)
		}
		s, err := l.startStack()
		if err := errors.Join(err, os.WriteFile(file, []byte("<opml><body>"+outlines.String()+"</body></opml>"), 0o600)); err != nil {
			return 0, err
		}
		imported, importErr := l.command(s, "import", file)
		polled, pollErr := l.ingest(l.newslettReader(s), nil, len(urls)*articlesEach)
		exported, exportErr := l.command(s, "export")
		listed, listErr := l.command(s, "feed", "list")
		log.Printf("%d feeds: imported in %.2f s, searchable %.1f s later, exported in %.2f s, listed in %.2f s", len(urls), imported, polled.Seconds(), exported, listed)
		return imported + polled.Seconds(), errors.Join(importErr, pollErr, exportErr, listErr)
	})
}

// importingAGigabyte times one file of articles, and then the upkeep of the store that it makes.
func importingAGigabyte(l *lab) (row, error) {
	articles, err := l.workload("articles", 1_200_000)
	if err != nil {
		return row{}, err
	}
	return growth(l, func(tenths int) (float64, error) {
		lines, file := articles[:min(len(articles), tenths*100e6)], l.scratch()
		lines = lines[:bytes.LastIndexByte(lines, '\n')+1]
		s, err := l.startStack()
		if err := errors.Join(err, os.WriteFile(file, lines, 0o600)); err != nil {
			return 0, err
		}
		imported, importErr := l.command(s, "import", file)
		peak := peakMegabytes(s.services["feed-consumer"])
		reindexed, reindexErr := l.command(s, "reindex")
		saved, backupErr := l.command(s, "backup", l.scratch())
		found, err := s.Search(l.ctx, "", 1, "")
		if want := bytes.Count(lines, []byte("\n")); err == nil && found.Total != want {
			err = fmt.Errorf("%d articles of %d are there", found.Total, want)
		}
		log.Printf("%d MB, %d articles: imported in %.1f s with %.0f MB resident, reindexed in %.1f s, backed up in %.1f s", len(lines)/1e6, found.Total, imported, peak, reindexed, saved)
		return imported, errors.Join(importErr, reindexErr, backupErr, err)
	})
}
