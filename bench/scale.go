package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"log"
	"slices"
	"strings"
	"time"

	"github.com/newslett/newslett/e2e/harness"
)

// holdingAMillion imports 1,000,000 articles. At a tenth of the way and at the end, it
// restarts content-inquiry, puts 10,000 queries to it, and times every other way to read.
func holdingAMillion(l *lab) (row, error) {
	const total, tenth = 1_000_000, 100_000
	file, articlesErr := l.workload("articles", total)
	queries, queriesErr := l.queries(10_000)
	s, err := l.startStack()
	if err := errors.Join(articlesErr, queriesErr, err); err != nil {
		return row{}, err
	}
	var peak float64
	for i, lines := range slices.Collect(slices.Chunk(slices.Collect(bytes.Lines(file)), tenth)) {
		body, start := bytes.Join(lines, nil), time.Now()
		if _, err := s.ImportArticles(l.ctx, "archive", "", bytes.NewReader(body)); err != nil {
			return row{}, err
		}
		log.Printf("articles %d to %d: imported %.0f a second", i*tenth, (i+1)*tenth, tenth/time.Since(start).Seconds())
		if i == 0 || (i+1)*tenth == total {
			if peak, err = l.examine(s, queries); err != nil {
				return row{}, err
			}
		}
	}
	return cost("MB", peak, "the limit", 1000), nil
}

// examine returns the most memory that content-inquiry has taken, before or after its restart.
func (l *lab) examine(s stack, queries []string) (peak float64, err error) {
	peak = peakMegabytes(s.services["content-inquiry"])
	ready, err := l.restart(s, "content-inquiry")
	if err != nil {
		return 0, err
	}
	totals, cold, coldErr := searchEach(l.newslettReader(s), queries)
	_, warm, warmErr := searchEach(l.newslettReader(s), queries)
	if err := cmp.Or(coldErr, warmErr, l.timeReads(s, queries)); err != nil {
		return 0, err
	}
	searching := peakMegabytes(s.services["content-inquiry"])
	log.Printf("content-inquiry: %.0f MB while importing, ready %.1f s after a restart, %.0f searches a second cold and %.0f warm, in %.0f MB",
		peak, ready.Seconds(), float64(len(queries))/cold.Seconds(), float64(len(queries))/warm.Seconds(), searching)

	if _, err := l.restart(s, "content-inquiry", "NEWSLETT_INDEX_MEMORY_MB=4"); err != nil {
		return 0, err
	}
	cramped, _, err := searchEach(l.newslettReader(s), queries[:1000])
	if err == nil && !slices.Equal(cramped, totals[:1000]) {
		err = errors.New("totals differ under a budget of 4 MiB")
	}
	if err == nil {
		log.Print("1,000 queries have the same totals under a budget of 4 MiB")
		_, err = l.restart(s, "content-inquiry")
	}
	return max(peak, searching), err
}

// restart returns how long a service took to be ready again. Its settings are its first ones, and those given.
func (l *lab) restart(s stack, name string, settings ...string) (time.Duration, error) {
	var address string
	for _, setting := range s.services[name].Cmd.Env {
		if value, found := strings.CutPrefix(setting, "NEWSLETT_LISTEN="); found {
			address = value
		}
	}
	var p *harness.Process
	err := s.services[name].Stop()
	start := time.Now()
	if err == nil {
		p, err = l.startService(name, s.uri, address, settings...)
	}
	if err != nil {
		return 0, fmt.Errorf("restart %s: %w", name, err)
	}
	s.services[name] = p
	err = p.AwaitReady(address)
	return time.Since(start), err
}
