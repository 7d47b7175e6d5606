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

// searching returns the row for a search with its exact count, or without. One run gives both.
func searching(counted bool) func(*lab) (row, error) {
	return func(l *lab) (_ row, err error) {
		if l.searches == nil {
			l.searches, err = l.timeSearches()
		}
		return l.searches[counted], err
	}
}

// timeSearches times the way from a query's text to its 20 latest ids, by whether it is counted too.
func (l *lab) timeSearches() (map[bool]row, error) {
	articles, articlesErr := l.articles(200_000)
	queries, queriesErr := l.queries(10_000)
	if err := errors.Join(articlesErr, queriesErr); err != nil {
		return nil, err
	}
	ix, err := l.index(articles, 1)
	if err != nil {
		return nil, err
	}
	var countedSum, topSum int
	view, counts := index.NewView([]*index.Labels{1: {}}), make([]int, len(queries))
	counted := func() (err error) {
		countedSum, err = l.searchAll(ix, view, queries, counts)
		return err
	}
	top := func() (err error) {
		topSum, err = l.searchAllTops(ix, view, queries)
		return err
	}
	start := time.Now()
	warmErr := counted()
	log.Printf("the first pass, which reads each word's postings from MongoDB, ran %.0f queries/s", float64(len(queries))/time.Since(start).Seconds())
	countedRate, countedErr := perSecond(len(queries), counted)
	topRate, topErr := perSecond(len(queries), top)
	l.cleanUp()

	articles, view = bare(articles), index.NewView([]*index.Labels{1: {}})
	if ix, err = l.index(articles, 1); err == nil {
		err = errors.Join(counted(), top())
	}
	l.cleanUp()
	if err := errors.Join(warmErr, countedErr, topErr, err); err != nil {
		return nil, err
	}
	report, err := l.runLucene("archive", articles, queries)
	if err == nil {
		err = sameCounts(queries, counts, report.counts)
	}
	if err == nil && (countedSum != report.TopIDSum || topSum != report.TopIDSum) {
		err = fmt.Errorf("the ids of the top 20 add up to %d, and uncounted to %d, but in Lucene to %d", countedSum, topSum, report.TopIDSum)
	}
	return map[bool]row{true: rate("queries/s", countedRate, report.Peer, report.Searched), false: rate("queries/s", topRate, report.Peer, report.SearchedTop)}, err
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
