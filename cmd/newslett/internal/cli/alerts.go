package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/client"
)

type alertCommands struct {
	Add    alertAdd    `cmd:"" help:"Save an alert, which starts at once."`
	List   alertList   `cmd:"" help:"List the alerts."`
	Remove alertRemove `cmd:"" help:"Delete an alert, with its inbox."`
	Test   alertTest   `cmd:"" help:"Send a test message to each of an alert's destinations."`
}

type alertAdd struct {
	Connection
	Name  string   `arg:"" help:"What to call it."`
	Query []string `arg:"" optional:"" help:"The query. Put -- before one that starts with a minus."`

	Webhook  []string `env:"-" sep:"none" placeholder:"URL" group:"Destinations (each can be repeated)" help:"A signed POST."`
	Slack    []string `env:"-" sep:"none" placeholder:"URL" group:"Destinations (each can be repeated)" help:"A Slack incoming webhook."`
	Discord  []string `env:"-" sep:"none" placeholder:"URL" group:"Destinations (each can be repeated)" help:"A Discord webhook."`
	Ntfy     []string `env:"-" sep:"none" placeholder:"URL" group:"Destinations (each can be repeated)" help:"An ntfy topic."`
	Telegram []string `env:"-" sep:"none" placeholder:"TOKEN/CHAT" group:"Destinations (each can be repeated)" help:"A Telegram bot's token and a chat's id."`
	Email    []string `env:"-" sep:"none" placeholder:"ADDRESS" group:"Destinations (each can be repeated)" help:"An e-mail address."`
	Channel  []string `env:"-" sep:"none" placeholder:"NAME" group:"Destinations (each can be repeated)" help:"A channel."`
	Device   []string `env:"-" sep:"none" placeholder:"NAME" group:"Destinations (each can be repeated)" help:"A device's pending notification."`

	Digest       string `env:"-" placeholder:"CRON" help:"Send on this schedule, such as '0 8 * * *', and not at once."`
	QuietHours   string `env:"-" placeholder:"FROM-TO" help:"Hold messages in these hours, such as 22:00-07:00."`
	TimeZone     string `env:"-" placeholder:"ZONE" help:"The zone of those times, such as Europe/Paris. UTC by default."`
	Backfill     bool   `env:"-" help:"Also match a new feed's back catalogue, and imports."`
	FeedFailures bool   `env:"-" help:"Also tell of a feed that has failed for a day."`
}

func (a *alertAdd) destinations() (to []api.Destination) {
	add := func(values []string, destination func(string) api.Destination) {
		for _, value := range values {
			to = append(to, destination(value))
		}
	}
	at := func(kind string) func(string) api.Destination {
		return func(url string) api.Destination { return api.Destination{Type: kind, URL: url} }
	}
	add(a.Webhook, at(api.ToWebhook))
	add(a.Slack, at(api.ToSlack))
	add(a.Discord, at(api.ToDiscord))
	add(a.Ntfy, at(api.ToNtfy))
	add(a.Telegram, func(both string) api.Destination {
		token, chat, _ := strings.Cut(both, "/")
		return api.Destination{Type: api.ToTelegram, Token: token, ChatID: chat}
	})
	add(a.Email, func(address string) api.Destination { return api.Destination{Type: api.ToEmail, Address: address} })
	add(a.Channel, func(name string) api.Destination { return api.Destination{Type: api.ToChannel, Channel: name} })
	add(a.Device, func(name string) api.Destination { return api.Destination{Type: api.ToDevice, Device: name} })
	return to
}

func (a *alertAdd) Run(ctx context.Context) error {
	saved, err := a.client().AddAlert(ctx, api.Alert{
		Name: a.Name, Query: strings.Join(a.Query, " "), To: a.destinations(),
		Digest: a.Digest, QuietHours: a.QuietHours, TimeZone: a.TimeZone, Backfill: a.Backfill, FeedFailures: a.FeedFailures,
	})
	if err != nil {
		return err
	}
	rows := [][]string{{"id", saved.ID}, {"atom feed", saved.AtomURL}}
	for _, d := range saved.To {
		if d.Secret != "" {
			rows = append(rows, []string{"signing secret", d.Secret})
		} else if d.Unconfirmed {
			rows = append(rows, []string{"unconfirmed", d.Address + " gets nothing until the link that was mailed to it is followed"})
		}
	}
	return printTable(rows)
}

type alertList struct {
	Connection
	JSON bool `env:"-" help:"Print JSON, with the destinations' secrets."`
}

func (l *alertList) Run(ctx context.Context) error {
	alerts, err := l.client().Alerts(ctx)
	if err != nil {
		return err
	}
	if l.JSON {
		return json.NewEncoder(os.Stdout).Encode(alerts)
	}
	rows := [][]string{{"ID", "NAME", "QUERY", "TO", "DELIVERED", "STATE"}}
	for _, a := range alerts {
		var to []string
		state := cmp.Or(a.LastError, "ok")
		for _, d := range a.To {
			if to = append(to, d.Type); d.Unconfirmed {
				state = d.Address + " is not confirmed, or has unsubscribed"
			}
		}
		if a.Paused {
			state = "paused"
		}
		rows = append(rows, []string{a.ID, clip(a.Name, 32), clip(a.Query, 48), cmp.Or(strings.Join(to, ","), "inbox"), localTime(a.LastDelivered), state})
	}
	return printTable(rows)
}

// NamedAlert is the argument of the commands that act on one alert.
type NamedAlert struct {
	Connection
	Alert string `arg:"" help:"The alert's name or id."`
}

func (n NamedAlert) find(ctx context.Context) (c *client.Client, id string, err error) {
	c = n.client()
	if a, err := c.Alert(ctx, n.Alert); err == nil && a.ID != "" {
		return c, a.ID, nil
	}
	alerts, err := c.Alerts(ctx)
	if err != nil {
		return nil, "", err
	}
	var ids []string
	for _, a := range alerts {
		if a.Name == n.Alert {
			ids = append(ids, a.ID)
		}
	}
	switch len(ids) {
	case 0:
		return nil, "", fmt.Errorf("there is no alert with the name or id %q", n.Alert)
	case 1:
		return c, ids[0], nil
	}
	return nil, "", fmt.Errorf("%d alerts are named %q; give one of their ids: %s", len(ids), n.Alert, strings.Join(ids, " "))
}

type alertRemove struct{ NamedAlert }

func (r *alertRemove) Run(ctx context.Context) error {
	c, id, err := r.find(ctx)
	if err != nil {
		return err
	}
	return c.RemoveAlert(ctx, id)
}

type alertTest struct{ NamedAlert }

func (t *alertTest) Run(ctx context.Context) error {
	c, id, err := t.find(ctx)
	if err != nil {
		return err
	}
	outcome, err := c.TestAlert(ctx, id, api.AlertTest{})
	var rows [][]string
	for _, d := range outcome.Deliveries {
		if rows = append(rows, []string{d.Type, d.To, d.State, d.LastError}); d.State != api.DeliveryDelivered {
			err = errors.New("not every destination took the test")
		}
	}
	return errors.Join(printTable(rows), err)
}

type report struct {
	NamedAlert
	From string `env:"-" placeholder:"DAY" help:"The first day, such as 2026-01-31. By default, 29 days before the last."`
	To   string `env:"-" placeholder:"DAY" help:"The last day. By default, today."`
	HTML bool   `env:"-" help:"Print a page, and not CSV."`
}

func (r *report) Run(ctx context.Context) error {
	c, id, err := r.find(ctx)
	if err != nil {
		return err
	}
	format := "csv"
	if r.HTML {
		format = "html"
	}
	return c.WriteReport(ctx, os.Stdout, id, r.From, r.To, format)
}
