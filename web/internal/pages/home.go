package pages

import (
	"net/http"

	"github.com/newslett/newslett/pkg/api"
)

func home(v *visit) error {
	if !v.me.Operator {
		return timeline(v)
	}
	alerts, err := v.api.Alerts(v.ctx)
	if err != nil {
		return err
	}
	if len(alerts) == 0 {
		return firstRun(v)
	}
	return desk(v, alerts)
}

// deskPage is the operator's home: what the alerts found, and what has just come in.
type deskPage struct {
	Alerts []alertMatches
	Total  int
	Latest api.Results
}

type alertMatches struct {
	api.SavedAlert
	api.Inbox
}

func desk(v *visit, alerts []api.SavedAlert) error {
	const alertsShown, matchesShown, latestShown = 6, 3, 8
	page := deskPage{Alerts: make([]alertMatches, min(len(alerts), alertsShown)), Total: len(alerts)}
	calls := []func() error{func() (err error) {
		page.Latest, err = v.api.SearchStories(v.ctx, "", latestShown, "")
		return err
	}}
	for i := range page.Alerts {
		shown := &page.Alerts[i]
		shown.SavedAlert = alerts[len(alerts)-1-i]
		calls = append(calls, func() (err error) {
			shown.Inbox, err = v.api.LatestMatches(v.ctx, shown.ID, 0, matchesShown)
			return err
		})
	}
	if err := together(calls...); err != nil {
		return err
	}
	return v.show("desk", page)
}

// startPage leads from a first feed to a first alert.
type startPage struct {
	Health         healthSummary
	Address, Error string
	Query          string
	Mistake        *queryError
	Results        api.Results
}

func firstRun(v *visit) error { return showStart(v, startPage{}) }

func showStart(v *visit, page startPage) (err error) {
	const storiesShown = 2
	page.Query = v.req.Form.Get("q")
	if page.Results, err = v.api.SearchStories(v.ctx, page.Query, storiesShown, ""); statusOf(err) == http.StatusBadRequest {
		page.Mistake = explainMistake(page.Query, err)
	} else if err != nil {
		return err
	}
	if !v.inPlace() {
		if page.Health, err = v.healthSummary(); err != nil {
			return err
		}
	}
	return v.show("start", page)
}

func addFirstFeed(v *visit) error {
	name, err := v.addFeed(v.feedForm().Feed)
	if err == nil { // so that the next step has something to find
		_, err = v.api.Refresh(v.ctx, name)
	}
	if err != nil {
		return showStart(v, startPage{Address: v.field("rssUrl"), Error: v.refusal(err)})
	}
	return v.done("/start", "Added "+name+".")
}
