package pages

import (
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/web/internal/view"
)

// alertHead tops each of an alert's pages.
type alertHead struct {
	api.SavedAlert
	Tab string
}

// Schedule says in words when its messages go.
func (a alertHead) Schedule() string { return scheduleOf(a.Digest).String() }

func (v *visit) alertHead(head *alertHead, tab string) func() error {
	return func() (err error) {
		head.Tab = tab
		head.SavedAlert, err = v.api.Alert(v.ctx, v.req.PathValue("id"))
		return err
	}
}

func listAlerts(v *visit) error {
	alerts, err := v.api.Alerts(v.ctx)
	if err != nil {
		return err
	}
	var page struct {
		Rows []alertHead
		pager
	}
	const alertsPerPage = 50
	page.pager = v.pager("/alerts", alertsPerPage, len(alerts))
	for i := page.From; i <= page.To; i++ { // the latest first
		page.Rows = append(page.Rows, alertHead{SavedAlert: alerts[len(alerts)-i]})
	}
	return v.show("alerts", page)
}

func alertInbox(v *visit) error {
	var page struct {
		Head alertHead
		api.Inbox
		IsFirst bool
	}
	page.IsFirst = !v.has("before")
	err := together(v.alertHead(&page.Head, "inbox"), func() (err error) {
		page.Inbox, err = v.api.LatestMatches(v.ctx, v.req.PathValue("id"), uint32(v.number("before")), pageSize)
		return err
	})
	if err != nil {
		return err
	}
	return v.show("inbox", page)
}

func alertDeliveries(v *visit) error {
	var page struct {
		Head alertHead
		Log  api.Deliveries
	}
	err := together(v.alertHead(&page.Head, "deliveries"), func() (err error) {
		page.Log, err = v.api.Deliveries(v.ctx, v.req.PathValue("id"), v.field("cursor"))
		return err
	})
	if err != nil {
		return err
	}
	return v.show("deliveries", page)
}

// report is the API's, with its days drawn and only its first feeds.
type report struct {
	api.Report
	Chart view.Chart
	Feeds int
}

func drawReport(r api.Report, feedsShown int) report {
	days := make([]api.DayCount, len(r.ByDay))
	for i, row := range r.ByDay {
		days[i] = api.DayCount{Day: row.Day, Count: row.Stories}
	}
	feeds := len(r.ByFeed)
	r.ByFeed = r.ByFeed[:min(feeds, feedsShown)]
	return report{r, view.NewChart(days, "story", "stories"), feeds}
}

func alertReport(v *visit) error {
	var page struct {
		Head alertHead
		report
		Error string
	}
	if err := v.alertHead(&page.Head, "report")(); err != nil {
		return err
	}
	counted, err := v.api.Report(v.ctx, page.Head.ID, v.field("from"), v.field("to"))
	if err != nil {
		page.Error, counted = v.refusal(err), api.Report{From: v.field("from"), To: v.field("to")}
	}
	const feedsShown = 25
	page.report = drawReport(counted, feedsShown)
	return v.show("report", page)
}

// changeAlert does what one of the buttons outside the editor says.
func changeAlert(v *visit) (err error) {
	id, then, outcome := v.req.PathValue("id"), v.origin(), ""
	switch action := v.field("action"); action {
	case "pause", "resume":
		var saved api.SavedAlert
		if saved, err = v.api.Alert(v.ctx, id); err == nil {
			saved.Paused, outcome = action == "pause", "Alert "+action+"d."
			_, err = v.api.ReplaceAlert(v.ctx, id, saved.Alert)
		}
	case "delete":
		then, outcome, err = "/alerts", "Alert deleted.", v.api.RemoveAlert(v.ctx, id)
	case "atom":
		outcome = "The Atom feed has a new address. The old one no longer works."
		_, err = v.api.ReplaceAtomURL(v.ctx, id)
	case "redeliver":
		outcome = "The message is being sent again."
		_, err = v.api.Redeliver(v.ctx, id, v.field("delivery"))
	default:
		err = problem.Invalid.Errorf("%q is nothing that can be done to an alert", action)
	}
	if err != nil {
		return err
	}
	return v.done(then, outcome)
}
