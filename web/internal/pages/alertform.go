package pages

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/web/internal/view"
)

type alertForm struct {
	api.Alert
	// Head has no id if the alert is new.
	Head               alertHead
	Schedule           schedule
	QuietFrom, QuietTo string
	// QuietAsText is set for hours such as "22 to 7", which time fields would empty.
	QuietAsText bool
	Forecast    forecast
	Error       string
	// Added is the place of a destination that was added just now, or else -1.
	Added int
}

// forecast is how a query would have done, or else why that cannot be said.
type forecast struct {
	Report  *report
	Mistake *queryError
}

// destinationKind is a type of destination, as the editor offers it.
type destinationKind struct{ Type, Label string }

// Kinds lists those that can be added.
func (alertForm) Kinds() []destinationKind {
	return []destinationKind{
		{api.ToEmail, "E-mail"}, {api.ToSlack, "Slack"}, {api.ToDiscord, "Discord"}, {api.ToTelegram, "Telegram"},
		{api.ToNtfy, "ntfy"}, {api.ToWebhook, "Webhook"}, {api.ToChannel, "Channel"}, {api.ToDevice, "Device"},
	}
}

var twoTimes = regexp.MustCompile(`^((?:[01]\d|2[0-3]):\d\d)-((?:[01]\d|2[0-3]):\d\d)$`)

func formOf(head alertHead) alertForm {
	form := alertForm{Alert: head.Alert, Head: head, Schedule: scheduleOf(head.Digest), Added: -1}
	if times := twoTimes.FindStringSubmatch(head.QuietHours); times != nil {
		form.QuietFrom, form.QuietTo = times[1], times[2]
	} else {
		form.QuietAsText = head.QuietHours != ""
	}
	return form
}

func (v *visit) alertForm() alertForm {
	form := alertForm{
		Schedule:  schedule{Every: v.field("every"), At: v.field("at"), Day: v.field("day"), Cron: v.field("cron")},
		QuietFrom: v.field("quietFrom"), QuietTo: v.field("quietTo"), QuietAsText: v.has("quietHours"), Added: -1,
	}
	form.Alert = api.Alert{
		Name: v.field("name"), Query: v.written("query"), Digest: form.Schedule.cron(), TimeZone: v.field("timeZone"),
		QuietHours: v.field("quietHours"), Backfill: v.has("backfill"), FeedFailures: v.has("feedFailures"),
	}
	if form.QuietFrom+form.QuietTo != "" {
		form.QuietHours = form.QuietFrom + "-" + form.QuietTo
	}
	for i := 0; v.has(fmt.Sprint("to.", i, ".type")); i++ {
		part := func(name string) string { return v.field(fmt.Sprint("to.", i, ".", name)) }
		form.To = append(form.To, api.Destination{
			Type: part("type"), URL: part("url"), Secret: part("secret"), Token: part("token"), ChatID: part("chatId"),
			Address: part("address"), Channel: part("channel"), Device: part("device"),
		})
	}
	return form
}

func newAlert(v *visit) error {
	form := formOf(alertHead{})
	form.Query = v.field("q")
	return showAlertForm(v, form)
}

func editAlert(v *visit) error {
	var head alertHead
	if err := v.alertHead(&head, "edit")(); err != nil {
		return err
	}
	return showAlertForm(v, formOf(head))
}

func showAlertForm(v *visit, form alertForm) (err error) {
	if !v.inPlace() {
		if form.Forecast, err = v.forecast(form.Query, form.Head.TimeZone); err != nil {
			return err
		}
	}
	return v.show("alert", form)
}

func (v *visit) forecast(query, timeZone string) (forecast, error) {
	if strings.TrimSpace(query) == "" {
		return forecast{}, nil
	}
	counted, err := v.api.Forecast(v.ctx, query, timeZone)
	if statusOf(err) == http.StatusBadRequest {
		return forecast{Mistake: explainMistake(query, err)}, nil
	}
	const feedsShown = 5
	return forecast{Report: new(drawReport(counted, feedsShown))}, err
}

func forecastAlert(v *visit) error {
	outlook, err := v.forecast(v.req.Form.Get("query"), v.field("timeZone"))
	if err != nil {
		return err
	}
	return v.showPart("alert", "forecast", outlook)
}

// saveAlert takes every button of the editor: adding or removing a destination only redraws it.
func saveAlert(v *visit) (err error) {
	form := v.alertForm()
	if id := v.field("id"); id != "" {
		form.Head.Tab = "edit"
		if form.Head.SavedAlert, err = v.api.Alert(v.ctx, id); err != nil {
			return err
		}
		form.Paused = form.Head.Paused // which may have changed since the editor was opened
	}
	switch {
	case v.has("add"):
		form.Added, form.To = len(form.To), append(form.To, v.newDestination(v.field("add")))
		return showAlertForm(v, form)
	case v.has("remove") && v.number("remove") < len(form.To):
		form.To = slices.Delete(form.To, v.number("remove"), v.number("remove")+1)
		return showAlertForm(v, form)
	}

	var saved api.SavedAlert
	if form.Head.ID == "" {
		saved, err = v.api.AddAlert(v.ctx, form.Alert)
	} else {
		saved, err = v.api.ReplaceAlert(v.ctx, form.Head.ID, form.Alert)
	}
	if err != nil {
		form.Error = v.refusal(err)
		return showAlertForm(v, form)
	}
	if v.has("test") && len(saved.To) < len(form.To) { // the rest have moved up, so a test could go to the wrong one
		return v.done("/alerts/"+saved.ID+"/edit#destinations", "Saved, with each destination once. No test was sent.")
	}
	if v.has("test") {
		return v.tell("/alerts/"+saved.ID+"/edit#destinations", v.testDestination(saved.ID, v.number("test")))
	}
	return v.done("/alerts/"+saved.ID, "Alert saved.")
}

func (v *visit) testDestination(id string, place int) view.Notice {
	tested, err := v.api.TestAlert(v.ctx, id, api.AlertTest{Destination: &place})
	if err != nil {
		return view.Notice{Text: "Saved, but not tested. " + view.Sentence(v.problem(err).Detail), Failed: true}
	}
	for _, d := range tested.Deliveries {
		if d.State != api.DeliveryDelivered {
			return view.Notice{Text: "Saved, but the test did not reach " + d.To + ". " + view.Sentence(d.LastError), Failed: true}
		}
	}
	return view.Notice{Text: "Saved, and the test message was delivered."}
}

func (v *visit) newDestination(kind string) api.Destination {
	switch kind {
	case api.ToEmail:
		return api.Destination{Type: kind, Address: v.me.Email}
	case api.ToChannel:
		return api.Destination{Type: kind, Channel: v.ownPrefix() + "alerts"}
	case api.ToDevice:
		return api.Destination{Type: kind, Device: v.newDevice()}
	}
	return api.Destination{Type: kind}
}

// ownPrefix starts the name of each channel and device that the caller may use.
func (v *visit) ownPrefix() string {
	if v.me.Operator {
		return ""
	}
	return strings.ToLower(v.me.UserName) + "."
}

// newDevice makes a name that cannot be guessed, since anybody who knows it can poll it.
func (v *visit) newDevice() string { return v.ownPrefix() + strings.ToLower(rand.Text()) }
