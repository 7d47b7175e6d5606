package pages

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/client"
	"github.com/newslett/newslett/web/internal/view"
)

const (
	pageSize = 20
	topFeeds = 8
	// The chart shows between these many days.
	fewestDays, mostDays = 30, 90
)

type searchPage struct {
	Filter  filter
	Mistake *queryError
	Reading api.Explanation
	Results api.Results
	Matches []match
	// Articles counts the copies too.
	Articles int
	Chart    view.Chart
	// Earlier is the number of matches before the chart's first day, which EarlierLink finds.
	Earlier     int
	EarlierLink string
	Feeds       []api.FeedCount
	Periods     []choice
	// Live is empty where new matches would not belong, and Older on the last page.
	Live, Older string
	IsFirst     bool
}

// match is a result with its heart, which is nil for the operator.
type match struct {
	Article api.Article
	Like    *api.Story
}

func (v *visit) matchOf(a api.Article, liked bool) match {
	if v.me.Operator {
		return match{Article: a}
	}
	return match{a, &api.Story{ID: a.ID, Liked: liked}}
}

func (v *visit) matches(articles []api.Article) (matches []match, err error) {
	var liked map[uint32]bool
	if !v.me.Operator {
		ids := make([]uint32, len(articles))
		for i, a := range articles {
			ids[i] = a.ID
		}
		liked, err = v.api.Liked(v.ctx, ids...)
	}
	for _, a := range articles {
		matches = append(matches, v.matchOf(a, liked[a.ID]))
	}
	return matches, err
}

func search(v *visit) error {
	f, err := v.filter()
	if err != nil {
		return err
	}
	page := searchPage{Filter: f, IsFirst: !v.has("cursor")}
	// Each kind of filter is offered from the matches that the other kind leaves.
	explain := explainer(v)
	reading, byDay, byFeed := explain(f.Query), explain(f.WithDays("", "").text()), explain(f.WithFeed("").text())
	var days, feeds api.Explanation
	err = together(
		func() (err error) {
			if page.Results, err = v.api.SearchStories(v.ctx, f.text(), pageSize, v.field("cursor")); err == nil {
				page.Matches, err = v.matches(page.Results.Articles)
			}
			return err
		},
		func() (err error) { page.Reading, err = reading(); return err },
		func() (err error) { days, err = byDay(); return err },
		func() (err error) { feeds, err = byFeed(); return err },
	)
	if _, mistake := reading(); statusOf(mistake) == http.StatusBadRequest {
		page.Mistake, v.status = explainMistake(f.Query, mistake), http.StatusBadRequest
		if v.req.Header.Get("HX-Target") == "results" { // a query half typed leaves the last results in place
			v.w.Header().Set("HX-Retarget", "#reading")
			return v.showPart("search", "reading", page)
		}
	} else if err != nil {
		return err
	} else {
		page.arrange(days.ByDay, feeds, time.Now().UTC())
	}
	return v.show("search", page)
}

// explainer returns calls that ask about each query only once.
func explainer(v *visit) func(query string) func() (api.Explanation, error) {
	calls := map[string]func() (api.Explanation, error){}
	return func(query string) func() (api.Explanation, error) {
		key := strings.TrimSpace(query)
		if calls[key] == nil {
			calls[key] = sync.OnceValues(func() (api.Explanation, error) { return v.api.Explain(v.ctx, query) })
		}
		return calls[key]
	}
}

func (p *searchPage) arrange(days []api.DayCount, feeds api.Explanation, now time.Time) {
	f := p.Filter
	p.Articles, p.Feeds = feeds.Total, slices.Clone(feeds.ByFeed[:min(len(feeds.ByFeed), topFeeds)])
	if f.Feed != "" {
		chosen := api.FeedCount{Feed: f.Feed}
		if at := slices.IndexFunc(feeds.ByFeed, func(c api.FeedCount) bool { return c.Feed == f.Feed }); at >= 0 {
			chosen = feeds.ByFeed[at]
		}
		if p.Articles = chosen.Count; !slices.Contains(p.Feeds, chosen) {
			p.Feeds = append(p.Feeds, chosen)
		}
	}
	p.Periods = []choice{{Label: "Any time", Link: f.WithDays("", "").Link(), Current: f.From+f.To == ""}}
	for _, period := range []choice{{Label: "Today", Count: 1}, {Label: "Past 7 days", Count: 7}, {Label: "Past 30 days", Count: 30}} {
		from := now.AddDate(0, 0, 1-period.Count).Format(time.DateOnly)
		p.Periods = append(p.Periods, choice{Label: period.Label, Link: f.WithDays(from, "").Link(), Current: f.From == from && f.To == ""})
	}
	if p.Results.Next != nil {
		p.Older = link(f.Link(), "cursor", *p.Results.Next)
	}
	if p.IsFirst && (f.To == "" || f.To >= now.Format(time.DateOnly)) {
		p.Live = link("/search/live", "q", f.text(), "since", fmt.Sprint(p.Results.Head))
	}
	if len(days) > 0 {
		p.drawChart(days, now)
	}
}

// drawChart ends the chart today, unless the matches, or the days chosen, are long past.
func (p *searchPage) drawChart(days []api.DayCount, now time.Time) {
	f, day := p.Filter, func(t time.Time) string { return t.Format(time.DateOnly) }
	last := now
	if latest := min(days[len(days)-1].Day, cmp.Or(f.To, day(now))); latest < day(now.AddDate(0, 0, -mostDays)) || f.To == "" && latest < day(now.AddDate(0, 0, -fewestDays)) {
		last, _ = time.Parse(time.DateOnly, latest) // the API's own spelling, or a checked one
	}
	counts := make(map[string]int, len(days))
	for _, d := range days {
		counts[d.Day] = d.Count
	}
	var run []api.DayCount
	for back := range mostDays {
		if date := day(last.AddDate(0, 0, -back)); back < fewestDays || date >= days[0].Day {
			run = append(run, api.DayCount{Day: date, Count: counts[date]})
		}
	}
	slices.Reverse(run)
	p.Chart = view.NewChart(run, "match", "matches")
	for i, bar := range p.Chart.Bars {
		p.Chart.Bars[i].Link = f.WithDays(bar.Day, bar.Day).Link()
		p.Chart.Bars[i].Faded = bar.Day < f.From || f.To != "" && bar.Day > f.To
	}
	for _, d := range days {
		if d.Day < p.Chart.First {
			p.Earlier, p.EarlierLink = p.Earlier+d.Count, d.Day
		}
	}
	p.EarlierLink = f.WithDays("", p.EarlierLink).Link()
}

func liveMatches(v *visit) error {
	return v.live(func(ctx context.Context, stream client.Stream, list liveList) error {
		return v.api.Watch(ctx, v.field("q"), stream, func(a api.Article) error { return list.add("search", "match", v.matchOf(a, false)) })
	})
}

// saveSearch leaves out the days, since an alert is about what is still to come.
func saveSearch(v *visit) error {
	f := filter{Query: v.field("q"), Feed: v.field("feed")}
	if f.text() == "" {
		return v.goTo("/alerts/new")
	}
	saved, err := v.api.AddAlert(v.ctx, api.Alert{Name: shortName(f.Query + " " + f.Feed), Query: f.text(), TimeZone: v.field("timeZone")})
	if err != nil {
		return err
	}
	return v.done("/alerts/"+saved.ID, "Alert saved. New matches will collect here.")
}
