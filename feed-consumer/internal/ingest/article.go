package ingest

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/newslett/newslett/feed-consumer/internal/markup"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/article"
)

const (
	// MaxText is the most text that an article can have: some 170,000 words.
	MaxText  = 1 << 20
	maxTitle = 4 << 10
	maxLabel = 512
)

func (j *job) article(it *item) article.Article {
	now := time.Now().UTC()
	a := article.Article{
		Title: cut(it.Title, maxTitle), Text: cut(it.Text, MaxText), Authors: cutEach(it.Authors), Categories: cutEach(it.Categories),
		Link:      cmp.Or(j.address(it, j.source.Settings.ExternalLink), it.Enclosure, j.feed.Home),
		Language:  cut(cmp.Or(j.source.Settings.Language, it.Language, j.feed.Language), maxLabel),
		Published: it.Published, Arrived: now, Public: j.source.Trusted, Backfill: j.imported || j.source.IsBackfill(it.Published, now),
	}
	if a.Published.IsZero() {
		a.Published = now
	}
	if len(it.Text) > MaxText {
		j.textError = fmt.Errorf("the text of %.80q was cut at the limit of 1 MiB", it.Title)
	}
	return a
}

// address returns the entry's link or its GUID, or the other if that is no URL.
func (j *job) address(it *item, from string) string {
	if from != api.FromGUID && it.Link != "" {
		return it.Link
	}
	return cmp.Or(markup.Link(nil, it.GUID), it.Link)
}

func cut(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "")
}

func cutEach(names []string) []string {
	for i, name := range names {
		names[i] = cut(name, maxLabel)
	}
	return names
}
