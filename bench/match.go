package main

import (
	"errors"
	"fmt"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/index"
	"github.com/newslett/newslett/pkg/match"
	"github.com/newslett/newslett/pkg/query"
)

// matching times the way from an article's text to the standing queries that it
// matches. Both sides learn from the first half of the articles, and are timed on the second.
func matching(l *lab, standing int) (row, error) {
	articles, articlesErr := l.articles(10_000)
	queries, queriesErr := l.queries(standing)
	if err := errors.Join(articlesErr, queriesErr); err != nil {
		return row{}, err
	}
	matcher, labels := match.New[int32](), &index.Labels{}
	labels.Add("bench")
	for i, text := range queries {
		q, err := query.Parse(text, query.DefaultLimits)
		if err != nil {
			return row{}, err
		}
		matcher.Add(q, int32(i))
	}
	counts := make([]int, len(queries))
	screen := func(articles []article.Article) error {
		clear(counts)
		var matched []int32
		for i := range articles {
			matched = matcher.Match(matched[:0], labels.Apply(articles[i].Analyze()))
			for _, query := range matched {
				counts[query]++
			}
		}
		return l.ctx.Err()
	}
	half := len(articles) / 2
	learnErr := screen(articles[:half])
	ours, timeErr := perSecond(half, func() error { return screen(articles[half:]) })
	stripped := bare(articles)
	if err := errors.Join(learnErr, timeErr, screen(stripped[half:])); err != nil {
		return row{}, err
	}

	var best row
	for _, batch := range []int{1000, 5000} { // smaller batches are slower by far
		report, err := l.runLucene("match", stripped, queries, fmt.Sprint("batch=", batch))
		if err == nil {
			err = sameCounts(queries, counts, report.counts)
		}
		if err != nil {
			return row{}, err
		}
		if report.Matched > best.Theirs {
			best = rate("articles/s", ours, fmt.Sprintf("%s Monitor, batches of %d", report.Peer, batch), report.Matched)
		}
	}
	return best, nil
}
