package pages

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/web/internal/view"
)

const feedsPerPage = 50

// feedRow is a feed, and how it is doing.
type feedRow struct{ api.FeedHealth }

// State is one word for it, which the stylesheet has a colour for.
func (f feedRow) State() string {
	switch {
	case f.URL == "":
		return "import"
	case f.Retired:
		return "retired"
	case f.LastError != "":
		return "failing"
	case f.Offline != "":
		return "offline"
	case f.LastChecked.IsZero():
		return "waiting"
	}
	return "healthy"
}

// advice says what the commonest errors mean, by words that they hold.
var advice = [][2]string{
	{"answered 404", "It may have moved: try the site’s own address."},
	{"answered 401", "It wants a password."},
	{"answered 403", "The site turns Newslett away."},
	{"answered 5", "The trouble is the site’s. Newslett keeps trying."},
	{"no such host", "The site’s name is misspelt, or no longer exists."},
	{"certificate", "The site’s HTTPS is set up wrongly."},
	{"connection refused", "The site is down. Newslett keeps trying."},
}

// Advice puts the last error in plainer words, if it can.
func (f feedRow) Advice() string {
	for _, a := range advice {
		if strings.Contains(f.LastError, a[0]) && !strings.HasPrefix(f.LastError, "the page of") { // which is about one article
			return a[1]
		}
	}
	return ""
}

// Due reports whether the next poll will take it.
func (f feedRow) Due() bool { return f.NextCheck.Before(time.Now()) }

// feedViews are the ways to narrow the list, in the order in which they are offered.
var feedViews = [][2]string{
	{api.ShowAll, "All"}, {api.ShowFailing, "Failing"}, {api.ShowSummaries, "Summaries only"},
	{api.ShowQuiet, "Quiet for a month"}, {api.ShowWaiting, "Not checked yet"},
}

func (v *visit) feedQuery() api.FeedQuery {
	return api.FeedQuery{Show: cmp.Or(v.field("show"), api.ShowAll), Text: v.field("q"), Category: v.field("in"), Sort: v.field("sort")}
}

func feedsLink(q api.FeedQuery) string {
	return link("/feeds", "show", q.Show, "q", q.Text, "in", q.Category, "sort", q.Sort)
}

type feedsPage struct {
	api.FeedQuery
	api.FeedPage
	Views []choice
	Rows  []feedRow
	pager
}

func listFeeds(v *visit) (err error) {
	page := feedsPage{FeedQuery: v.feedQuery()}
	page.Offset, page.Limit = v.number("page")*feedsPerPage, feedsPerPage
	if page.FeedPage, err = v.api.BrowseFeeds(v.ctx, page.FeedQuery); err != nil {
		return err
	}
	if page.Offset > 0 && len(page.Feeds) == 0 { // as after removing those of the last page
		v.req.Form.Del("page")
		return listFeeds(v)
	}
	for _, option := range feedViews {
		q := page.FeedQuery
		if q.Show = option[0]; page.Counts[q.Show] > 0 || q.Show == page.Show || q.Show == api.ShowAll {
			page.Views = append(page.Views, choice{option[1], feedsLink(q), page.Counts[q.Show], q.Show == page.Show})
		}
	}
	for _, f := range page.Feeds {
		page.Rows = append(page.Rows, feedRow{f})
	}
	page.pager = v.pager(feedsLink(page.FeedQuery), feedsPerPage, page.Counts[page.Show])
	return v.show("feeds", page)
}

// changeFeeds does one thing to the feeds that are ticked, or to all that the list is narrowed to.
func changeFeeds(v *visit) error {
	names := v.req.Form["name"]
	if v.has("every") {
		q := v.feedQuery()
		q.Limit = math.MaxInt32
		chosen, err := v.api.BrowseFeeds(v.ctx, q)
		if err != nil {
			return err
		}
		names = nil
		for _, f := range chosen.Feeds {
			names = append(names, f.Name)
		}
	}
	if len(names) == 0 {
		return problem.Invalid.Errorf("tick the feeds to change first")
	}
	outcome, err := actOnFeeds(v, names)
	if err != nil {
		return err
	}
	return v.done(ownPath(cmp.Or(v.field("then"), v.origin())), outcome)
}

func actOnFeeds(v *visit, names []string) (outcome string, err error) {
	feeds, change, value := view.Count(len(names), "feed"), api.FeedChange{Names: names}, v.field(v.field("action"))
	switch action := v.field("action"); action {
	case "refresh":
		done, err := v.api.RefreshFeeds(v.ctx, names)
		if outcome = "Checked " + feeds + ": " + view.Count(done.NewArticles, "new article"); done.Failed > 0 {
			outcome += ", and " + strconv.Itoa(done.Failed) + " failed"
		}
		return outcome + ".", err
	case "remove":
		return "Removed " + feeds + ". The articles stay searchable.", v.api.RemoveFeed(v.ctx, api.FeedRemoval{Names: names})
	case "purge":
		return "Removed " + feeds + ", with the articles.", v.api.RemoveFeed(v.ctx, api.FeedRemoval{Names: names, Purge: true})
	case "category":
		change.Category = &value
	case "contentLocation":
		change.ContentLocation = &value
	case "language":
		change.Language = &value
	case "interval":
		change.Interval = &value
	default:
		return "", problem.Invalid.Errorf("choose what to do with the feeds")
	}
	_, err = v.api.ChangeFeeds(v.ctx, change)
	return "Changed " + feeds + ".", err
}

// healthSummary is a list of feeds in numbers.
type healthSummary struct{ Feeds, Failing, Waiting, Articles int }

// Checked counts those that have had their first poll, or need none.
func (h healthSummary) Checked() int { return h.Feeds - h.Waiting }

func (v *visit) healthSummary() (healthSummary, error) {
	var feeds api.FeedPage
	var articles api.Results
	err := together(func() (err error) {
		feeds, err = v.api.BrowseFeeds(v.ctx, api.FeedQuery{})
		return err
	}, func() (err error) {
		articles, err = v.api.Search(v.ctx, "", 1, "")
		return err
	})
	return healthSummary{feeds.Listed, feeds.Counts[api.ShowFailing], feeds.Counts[api.ShowWaiting], articles.Total}, err
}

func feedsHealth(v *visit) error {
	summary, err := v.healthSummary()
	if err != nil {
		return err
	}
	return v.showPart("desk", "health", summary)
}
