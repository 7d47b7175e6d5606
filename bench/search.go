package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/articlelog"
	"github.com/newslett/newslett/pkg/index"
	"github.com/newslett/newslett/pkg/query"
	"github.com/newslett/newslett/pkg/store"
)

// searching times the way from a query's text to its 20 latest ids, with or without its exact count.
func searching(l *lab, counted bool) (row, error) {
	articles, articlesErr := l.articles(200_000)
	queries, queriesErr := l.queries(10_000)
	if err := errors.Join(articlesErr, queriesErr); err != nil {
		return row{}, err
	}
	counts, idSum := make([]int, len(queries)), 0
	view := func() *index.View { return index.NewView([]*index.Labels{1: {}}) }
	pass := func(ix *index.Index, view *index.View) (err error) {
		if counted {
			idSum, err = l.searchAll(ix, view, queries, counts)
		} else {
			idSum, err = l.searchAllTops(ix, view, queries)
		}
		return err
	}

	ix, err := l.index(articles, 1)
	if err != nil {
		return row{}, err
	}
	everything, start := view(), time.Now()
	warmErr := pass(ix, everything)
	log.Printf("the first pass, which reads each word's postings from MongoDB, ran %.0f queries/s", float64(len(queries))/time.Since(start).Seconds())
	ours, timeErr := perSecond(len(queries), func() error { return pass(ix, everything) })
	l.cleanUp()

	articles = bare(articles)
	if ix, err = l.index(articles, 1); err == nil {
		err = pass(ix, view())
	}
	l.cleanUp()
	if err := errors.Join(warmErr, timeErr, err); err != nil {
		return row{}, err
	}
	report, err := l.runLucene("archive", articles, queries)
	theirs := report.SearchedTop
	if err == nil && counted {
		theirs, err = report.Searched, sameCounts(queries, counts, report.counts)
	}
	if err == nil && idSum != report.TopIDSum {
		err = fmt.Errorf("the ids of the top 20 add up to %d, but in Lucene to %d", idSum, report.TopIDSum)
	}
	return rate("queries/s", ours, report.Peer, theirs), err
}

// searchAll fills in each query's count, and adds up the ids of each one's latest 20.
func (l *lab) searchAll(ix *index.Index, view *index.View, queries []string, counts []int) (idSum int, err error) {
	for i, text := range queries {
		q, err := query.Parse(text, query.DefaultLimits)
		if err != nil {
			return 0, err
		}
		hits, err := ix.Find(l.ctx, q, view)
		if err != nil {
			return 0, err
		}
		counts[i] = hits.Count()
		for _, hit := range hits.Latest(20, index.Top) {
			idSum += int(hit.ID)
		}
		hits.Release()
	}
	return idSum, nil
}

// searchAllTops adds up the ids of each query's latest 20, and counts nothing.
func (l *lab) searchAllTops(ix *index.Index, view *index.View, queries []string) (idSum int, err error) {
	for _, text := range queries {
		q, err := query.Parse(text, query.DefaultLimits)
		if err != nil {
			return 0, err
		}
		page, _, err := ix.FindLatest(l.ctx, q, view, 20, index.Top)
		if err != nil {
			return 0, err
		}
		for _, hit := range page {
			idSum += int(hit.ID)
		}
	}
	return idSum, nil
}

// index shares articles out among some sources, stores and seals them as
// feed-consumer does, and opens them as content-inquiry does.
func (l *lab) index(articles []article.Article, sources int) (*index.Index, error) {
	const segmentArticles, budget = 8192, 512 << 20 // the default settings
	uri, _, err := l.startMongo()
	if err != nil {
		return nil, err
	}
	db, err := store.Open(l.ctx, uri, "bench", slog.Default())
	if err != nil {
		return nil, err
	}
	l.later(db.Close)
	writer, err := articlelog.NewWriter(l.ctx, articlelog.New(db), func() {})
	if err != nil {
		return nil, err
	}
	writing, stop := context.WithCancel(l.ctx)
	defer stop()
	go writer.Run(writing)
	entries := make([]*articlelog.Entry, len(articles))
	for i, a := range articles {
		entries[i] = &articlelog.Entry{Article: a}
	}
	var appending errgroup.Group
	appending.SetLimit(16)
	for source, share := range slices.Collect(slices.Chunk(entries, len(entries)/sources)) {
		appending.Go(func() error {
			_, err := writer.Append(l.ctx, article.SourceID(source+1), 0, share)
			return err
		})
	}
	if err := appending.Wait(); err != nil {
		return nil, err
	}
	if err := index.NewSealer(db, segmentArticles, slog.Default()).Seal(l.ctx); err != nil {
		return nil, err
	}
	counters, err := db.Counters(l.ctx)
	if err != nil {
		return nil, err
	}
	ix := index.New(db, budget, func(article.ID, []*article.Document) {})
	return ix, ix.Advance(l.ctx, counters)
}
