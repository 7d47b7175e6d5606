// Package report counts a query's articles and distinct stories, by day and by feed.
package report

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/csv"
	"html/template"
	"io"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/newslett/newslett/content-inquiry/internal/archive"
	"github.com/newslett/newslett/pkg/alert"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/query"
	"github.com/newslett/newslett/pkg/sheet"
)

const (
	defaultDays = 30
	maxDays     = 36_600
)

// Period is some days in a time zone, as a caller gave them. Any part may be empty.
type Period struct{ From, To, TimeZone string }

// midnights returns the start of each day, and the end of the last.
func (p Period) midnights(now time.Time) (days []string, starts []int64, err error) {
	clock, err := alert.Timing{TimeZone: p.TimeZone}.Clock()
	if err != nil {
		return nil, nil, err
	}
	last, lastErr := time.Parse(time.DateOnly, cmp.Or(p.To, now.In(clock.Zone).Format(time.DateOnly)))
	first, firstErr := time.Parse(time.DateOnly, cmp.Or(p.From, last.AddDate(0, 0, 1-defaultDays).Format(time.DateOnly)))
	switch {
	case firstErr != nil || lastErr != nil:
		return nil, nil, problem.Invalid.Errorf("from and to must be days such as 2026-01-31")
	case first.After(last) || last.After(first.AddDate(0, 0, maxDays)):
		return nil, nil, problem.Invalid.Errorf("from must not be after to, nor more than %d days before it", maxDays)
	}
	for day := first; !day.After(last.AddDate(0, 0, 1)); day = day.AddDate(0, 0, 1) {
		days, starts = append(days, day.Format(time.DateOnly)), append(starts, clock.Instant(day).Unix())
	}
	return days[:len(days)-1], starts, nil
}

// Of counts what an owner's query finds in a period. By day, a story counts where its first match is.
func Of(ctx context.Context, a *archive.Archive, owner string, q *query.Query, period Period) (api.Report, error) {
	days, starts, err := period.midnights(time.Now())
	if err == nil {
		err = a.CatchUp(ctx)
	}
	if err != nil {
		return api.Report{}, err
	}
	view := a.View(owner)
	hits, err := a.Index.Find(ctx, q, view)
	if err != nil {
		return api.Report{}, err
	}
	defer hits.Release()

	r := api.Report{Query: q.String(), From: days[0], To: days[len(days)-1], TimeZone: cmp.Or(period.TimeZone, "UTC"), ByFeed: []api.ReportRow{}}
	for _, day := range days {
		r.ByDay = append(r.ByDay, api.ReportRow{Day: day})
	}
	type telling struct {
		story article.ID
		feed  int // a place in ByFeed, or -1 for any
	}
	told, feeds := map[telling]bool{}, map[string]int{}
	isNew := func(t telling) (count int) {
		if !told[t] {
			told[t], count = true, 1
		}
		return count
	}
	for hit := range hits.All {
		day := sort.Search(len(starts), func(i int) bool { return starts[i] > hit.Date }) - 1
		if day < 0 || day == len(days) {
			continue
		}
		name, story := view.Labels(hit.Source, hit.ID).Name, hits.Story(hit.ID, view)
		feed, listed := feeds[name]
		if !listed {
			feed, feeds[name], r.ByFeed = len(feeds), len(feeds), append(r.ByFeed, api.ReportRow{Feed: name})
		}
		first := isNew(telling{story, -1})
		r.Articles, r.Stories = r.Articles+1, r.Stories+first
		r.ByDay[day].Articles, r.ByDay[day].Stories = r.ByDay[day].Articles+1, r.ByDay[day].Stories+first
		r.ByFeed[feed].Articles, r.ByFeed[feed].Stories = r.ByFeed[feed].Articles+1, r.ByFeed[feed].Stories+isNew(telling{story, feed})
	}
	slices.SortFunc(r.ByFeed, func(a, b api.ReportRow) int { return cmp.Or(b.Articles-a.Articles, strings.Compare(a.Feed, b.Feed)) })
	return r, nil
}

// WriteCSV writes one table, whose first column says what each row counts.
func WriteCSV(w io.Writer, r api.Report) error {
	rows := [][]string{{"by", "day", "feed", "articles", "stories"}}
	add := func(by string, counts ...api.ReportRow) {
		for _, c := range counts {
			rows = append(rows, []string{by, c.Day, sheet.Text(c.Feed), strconv.Itoa(c.Articles), strconv.Itoa(c.Stories)})
		}
	}
	add("day", r.ByDay...)
	add("feed", r.ByFeed...)
	add("total", api.ReportRow{Articles: r.Articles, Stories: r.Stories})
	return csv.NewWriter(w).WriteAll(rows)
}

var (
	//go:embed report.html
	pageText string
	page     = template.Must(template.New("").Parse(pageText))
)

// WriteHTML writes a page that needs no other file.
func WriteHTML(w io.Writer, r api.Report) error {
	most := 1
	for _, row := range r.ByDay {
		most = max(most, row.Articles)
	}
	return page.Execute(w, struct {
		api.Report
		Most int
	}{r, most})
}
