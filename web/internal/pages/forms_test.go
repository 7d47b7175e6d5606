package pages

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/web/internal/view"
)

func TestTheEditorKeepsAnySchedule(t *testing.T) {
	for cron, words := range map[string]string{
		"": "As it happens", "0 * * * *": "Every hour", "5 7 * * *": "Every day at 07:05", "30 18 * * MON-FRI": "Weekdays at 18:30",
		"0 8 * * SUN": "Sundays at 08:00", "0 8 * * 1": "On the schedule 0 8 * * 1", "@daily": "On the schedule @daily",
	} {
		if s := scheduleOf(cron); s.String() != words || s.cron() != cron {
			t.Errorf("%q is shown as %q, and saved as %q", cron, s, s.cron())
		}
	}
}

func TestTheEditorKeepsAnyQuietHours(t *testing.T) {
	for hours, fields := range map[string]url.Values{
		"":            {"quietFrom": {""}, "quietTo": {""}},
		"22:00-07:00": {"quietFrom": {"22:00"}, "quietTo": {"07:00"}},
		"22-7":        {"quietHours": {"22-7"}},
		"18:00-24:00": {"quietHours": {"18:00-24:00"}},
		"22.30 to 7":  {"quietHours": {"22.30 to 7"}},
	} {
		var head alertHead
		head.QuietHours = hours
		html, err := view.Part("alert", "main", formOf(head))
		for name := range fields {
			if field := `name="` + name + `" value="` + fields.Get(name) + `"`; err != nil || !strings.Contains(string(html), field) {
				t.Errorf("the editor for %q lacks %s: %v", hours, field, err)
			}
		}
		sent := visit{req: &http.Request{Form: fields}}
		if got := sent.alertForm().QuietHours; got != hours {
			t.Errorf("%q is saved as %q", hours, got)
		}
	}
}

func TestFiltersNarrowTheWholeQuery(t *testing.T) {
	for f, want := range map[filter]string{
		{Query: " a OR b "}:                    "a OR b",
		{Query: "a OR b", Feed: "The Post"}:    `(a OR b) feed:"The Post"`,
		{Feed: `The "Post"`}:                   `feed:"The *"`,
		{From: "2026-01-01", To: "2026-01-31"}: "after:2026-01-01 before:2026-02-01",
	} {
		if got := f.text(); got != want {
			t.Errorf("%+v is %q, want %q", f, got, want)
		}
	}
}

func TestACategoryCannotWriteAQuery(t *testing.T) {
	var page articlePage
	page.Categories = []string{`a" OR "b`}
	html, err := view.Part("article", "main", page)
	if want := `href="/search?q=` + url.QueryEscape(`category:"a*"`) + `"`; err != nil || !strings.Contains(string(html), want) {
		t.Errorf("no %s in %s: %v", want, html, err)
	}
}

func TestAFormReturnsToAPageThatOpens(t *testing.T) {
	for referer, want := range map[string]string{
		"http://localhost/feeds?page=2": "/feeds?page=2", "http://localhost/alerts/save": "/alerts", "http://news.example/feeds": "/", "": "/",
	} {
		sent := visit{req: &http.Request{Host: "localhost", Header: http.Header{"Referer": {referer}}}}
		if got := sent.origin(); got != want {
			t.Errorf("from %q it goes to %q, want %q", referer, got, want)
		}
	}
}

func TestAMistakeIsPlacedByCharacters(t *testing.T) {
	got := *explainMistake("été (eth", errors.New("position 5: this bracket is never closed"))
	if want := (queryError{"this bracket is never closed.", 5, "été ", "(", "eth "}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestTheChartCoversTheLatestMatches(t *testing.T) {
	now := time.Date(2026, 6, 30, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		f           filter
		days        []string
		first, last string
		earlier     int
	}{
		{filter{}, []string{"2026-06-28"}, "2026-06-01", "2026-06-30", 0},
		{filter{}, []string{"2020-01-01", "2026-06-28"}, "2026-04-02", "2026-06-30", 1},
		{filter{}, []string{"2020-01-31"}, "2020-01-02", "2020-01-31", 0},
		{filter{To: "2020-01-31"}, []string{"2020-01-31", "2026-06-28"}, "2020-01-02", "2020-01-31", 0},
	} {
		page, counts := searchPage{Filter: c.f}, []api.DayCount{}
		for _, day := range c.days {
			counts = append(counts, api.DayCount{Day: day, Count: 1})
		}
		if page.drawChart(counts, now); page.Chart.First != c.first || page.Chart.Last != c.last || page.Earlier != c.earlier {
			t.Errorf("%+v: from %s to %s, with %d earlier", c, page.Chart.First, page.Chart.Last, page.Earlier)
		}
	}
}
