package cli

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/client"
	"github.com/newslett/newslett/pkg/sheet"
)

type search struct {
	Connection
	Query    []string `arg:"" optional:"" help:"The query. Put -- before one that starts with a minus."`
	Limit    int      `env:"-" default:"20" help:"How many articles; 0 for all."`
	JSON     bool     `env:"-" xor:"format" help:"Print JSON."`
	CSV      bool     `env:"-" xor:"format" help:"Print CSV."`
	Collapse bool     `env:"-" help:"List each story once, however many feeds have it."`
	Explain  bool     `env:"-" xor:"format" help:"Show how the query is read, and what each word finds."`
}

func (s *search) Run(ctx context.Context) error {
	query := strings.Join(s.Query, " ")
	if s.Explain {
		return explain(ctx, s.client(), query)
	}
	results, err := s.collect(ctx, query)
	switch {
	case err != nil:
		return err
	case s.JSON:
		return json.NewEncoder(os.Stdout).Encode(results)
	case s.CSV:
		rows := [][]string{{"id", "published", "feed", "title", "link", "snippet"}}
		for _, a := range results.Articles {
			rows = append(rows, []string{strconv.Itoa(int(a.ID)), a.Published.Format(time.RFC3339),
				sheet.Text(a.Feed), sheet.Text(a.Title), sheet.Text(a.Link), sheet.Text(a.Snippet)})
		}
		return csv.NewWriter(os.Stdout).WriteAll(rows)
	}
	rows := [][]string{{"PUBLISHED", "FEED", "TITLE", "LINK"}}
	for _, a := range results.Articles {
		rows = append(rows, []string{localTime(a.Published), clip(a.Feed, 24), clip(headline(a), 72), a.Link})
	}
	defer fmt.Fprintf(os.Stderr, "%d of %d matches\n", len(results.Articles), results.Total)
	return printTable(rows)
}

// collect reads as many pages as the limit asks for.
func (s *search) collect(ctx context.Context, query string) (all api.Results, err error) {
	const largestPage = 1000
	search := s.client().Search
	if s.Collapse {
		search = s.client().SearchStories
	}
	all = api.Results{Next: new(""), Articles: []api.Article{}}
	for all.Next != nil && (s.Limit == 0 || len(all.Articles) != s.Limit) {
		size := largestPage
		if s.Limit != 0 {
			size = min(size, s.Limit-len(all.Articles))
		}
		page, err := search(ctx, query, size, *all.Next)
		if err != nil {
			return all, err
		}
		all = api.Results{Total: page.Total, Next: page.Next, Articles: append(all.Articles, page.Articles...)}
	}
	return all, nil
}

func explain(ctx context.Context, c *client.Client, query string) error {
	e, err := c.Explain(ctx, query)
	if err != nil {
		return err
	}
	fmt.Printf("%s\n%d matches\n", printable(e.Query), e.Total)
	if e.Warning != "" {
		fmt.Println("Warning:", printable(e.Warning))
	}
	rows := [][]string{{"TERM", "STEM", "ARTICLES"}}
	for _, term := range e.Terms {
		rows = append(rows, []string{term.Term, term.Stem, strconv.Itoa(term.Count)})
	}
	return printTable(rows)
}

func headline(a api.Article) string {
	if a.Title == "" {
		return a.Snippet
	}
	return a.Title
}

func clip(s string, width int) string {
	if runes := []rune(s); len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return s
}

type watch struct {
	Connection
	Query []string `arg:"" help:"The query. Put -- before one that starts with a minus."`
	Since string   `env:"-" help:"Start after this article id, or from now. By default, from the first article."`
	JSON  bool     `env:"-" help:"Print each article as a line of JSON."`
}

func (w *watch) Run(ctx context.Context) error {
	stream := client.Stream{Since: w.Since, Interrupted: reportInterruption}
	return w.client().Watch(ctx, strings.Join(w.Query, " "), stream, func(a api.Article) error {
		if w.JSON {
			return json.NewEncoder(os.Stdout).Encode(a)
		}
		_, err := fmt.Println(printable(strings.Join([]string{localTime(a.Published), a.Feed, headline(a), a.Link}, "  ")))
		return err
	})
}

func reportInterruption(err error) { fmt.Fprintf(os.Stderr, "reconnecting: %v\n", err) }
