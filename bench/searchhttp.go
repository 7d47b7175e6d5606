package main

import (
	"errors"
	"fmt"
	"log"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/newslett/newslett/e2e/harness"
)

// searchingOverHTTP times a page of 20 matches and their total, on the same
// 50,000 articles. It uses the queries that both products read alike: words and ANDs of words.
func searchingOverHTTP(l *lab) (row, error) {
	const articlesEach = 250
	if l.miniflux == "" {
		return row{}, errNoMiniflux
	}
	articles, articlesErr := l.articles(50_000)
	queries, queriesErr := l.queries(2500)
	if err := errors.Join(articlesErr, queriesErr); err != nil {
		return row{}, err
	}
	notPlain := regexp.MustCompile(`"| OR |NOT `)
	queries = slices.DeleteFunc(queries, notPlain.MatchString)
	for i, q := range queries {
		queries[i] = strings.ReplaceAll(q, " AND ", " ")
	}
	site := harness.NewSite()
	defer site.Close()
	var urls []string
	for chunk := range slices.Chunk(bare(articles), articlesEach) {
		items := make([]harness.Item, len(chunk))
		for i, a := range chunk {
			link := fmt.Sprint(site.URL, "/", a.ID)
			items[i] = harness.Item{GUID: link, Link: link, Title: a.Title, Published: a.Published, Content: a.Text + " " + marker}
		}
		urls = append(urls, site.Serve(fmt.Sprint("/feed/", len(urls)), harness.RSS(items...), "Content-Type", "application/rss+xml"))
	}

	s, ourErr := l.startStack("NEWSLETT_POLL_CRON=off")
	miniflux, theirErr := l.startMiniflux()
	if err := errors.Join(ourErr, theirErr); err != nil {
		return row{}, err
	}
	readers := []reader{l.newslettReader(s), miniflux}
	var totals [2][]int
	for i, r := range readers {
		_, err := l.ingest(r, urls, len(articles))
		if err == nil {
			totals[i], _, err = searchEach(r, queries)
		}
		if err != nil {
			return row{}, err
		}
	}
	// PostgreSQL drops stop words, and stems a few words otherwise.
	var agreed []string
	for i, q := range queries {
		if totals[0][i] == totals[1][i] {
			agreed = append(agreed, q)
		}
	}
	if log.Printf("%d of %d queries have the same total in both, and are timed", len(agreed), len(queries)); len(agreed) < len(queries)*3/4 {
		return row{}, errors.New("too few queries have the same results")
	}
	var rates [2]float64
	for i, r := range readers {
		var err error
		rates[i], err = median(func() (float64, error) {
			_, elapsed, err := searchEach(r, agreed)
			return float64(len(agreed)) / elapsed.Seconds(), err
		})
		if err != nil {
			return row{}, err
		}
	}
	return rate("queries/s", rates[0], "Miniflux on PostgreSQL", rates[1]), nil
}

// searchEach has two clients ask for each query's first page.
func searchEach(r reader, queries []string) (totals []int, elapsed time.Duration, err error) {
	totals = make([]int, len(queries))
	start := time.Now()
	var clients errgroup.Group
	clients.SetLimit(2)
	for i, q := range queries {
		clients.Go(func() (err error) {
			totals[i], err = r.search(q, 20)
			return err
		})
	}
	err = clients.Wait()
	return totals, time.Since(start), err
}
