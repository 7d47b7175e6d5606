package main

import (
	"errors"
	"fmt"
	"math/rand/v2"

	"golang.org/x/sync/errgroup"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/index"
)

// searchingAsMember compares a view of 500 sources with one of all 5,000.
func searchingAsMember(l *lab) (row, error) {
	const sources = 5000
	articles, articlesErr := l.articles(200_000)
	queries, queriesErr := l.queries(10_000)
	if err := errors.Join(articlesErr, queriesErr); err != nil {
		return row{}, err
	}
	ix, err := l.index(articles, sources)
	if err != nil {
		return row{}, err
	}
	measure := func(followed int) (float64, error) {
		labels := make([]*index.Labels, sources+1)
		for _, source := range rand.New(rand.NewPCG(uint64(l.seed), 0)).Perm(sources)[:followed] {
			labels[source+1] = &index.Labels{}
		}
		view, counts := index.NewView(labels), make([]int, len(queries))
		pass := func() error {
			_, err := l.searchAll(ix, view, queries, counts)
			return err
		}
		if err := pass(); err != nil {
			return 0, err
		}
		return perSecond(len(queries), pass)
	}
	all, allErr := measure(sources)
	some, someErr := measure(sources / 10)
	return rate("queries/s", some, "the same with all 5,000 sources in view", all), errors.Join(allErr, someErr)
}

// signingIn measures the peak memory of the community service under 100 sign-ins at once.
func signingIn(l *lab) (row, error) {
	s, err := l.startStack()
	if err != nil {
		return row{}, err
	}
	for _, path := range []string{"/accounts", "/sessions"} {
		var all errgroup.Group
		for i := range 100 {
			all.Go(func() error {
				return s.Call(l.ctx, "POST", api.Prefix+path, api.SignUp{UserName: fmt.Sprint("member", i), Password: "benchmark",
					FullName: "Member", Email: "member@news.example", Affiliation: "Desk", Interests: []string{"world", "science"}}, nil)
			})
		}
		if err := all.Wait(); err != nil {
			return row{}, err
		}
	}
	return cost("MB", peakMegabytes(s.services["community"]), "the limit", 512), nil
}
