package alerts

import (
	"context"
	"strings"

	"github.com/newslett/newslett/pkg/alert"
	"github.com/newslett/newslett/pkg/api"
)

// AtomPath starts the address of an alert's feed.
const AtomPath = api.AlertsPath + "/atom/"

// List returns an owner's alerts, oldest first.
func (as *Alerts) List(ctx context.Context, owner string) ([]api.SavedAlert, error) {
	all, err := as.Saved.List(ctx, owner)
	if err != nil {
		return nil, err
	}
	return as.showAll(ctx, all)
}

// Show returns an alert as its owner sees it.
func (as *Alerts) Show(ctx context.Context, a *alert.Alert) (api.SavedAlert, error) {
	shown, err := as.showAll(ctx, []*alert.Alert{a})
	if err != nil {
		return api.SavedAlert{}, err
	}
	return shown[0], nil
}

func (as *Alerts) showEdit(ctx context.Context, e *edit) (api.SavedAlert, error) {
	a, err := as.submit(ctx, e)
	if err != nil {
		return api.SavedAlert{}, err
	}
	return as.Show(ctx, a)
}

func (as *Alerts) showAll(ctx context.Context, all []*alert.Alert) ([]api.SavedAlert, error) {
	var sending []alert.ID
	for _, a := range all {
		if len(a.To) > 0 {
			sending = append(sending, a.ID)
		}
	}
	outcomes, err := as.outbox.Outcomes(ctx, sending)
	if err != nil {
		return nil, err
	}
	addresses, err := as.Saved.Addresses(ctx, all...)
	if err != nil {
		return nil, err
	}
	shown := make([]api.SavedAlert, len(all))
	for i, a := range all {
		s := api.SavedAlert{ID: a.ID.Hex(), AtomURL: as.baseURL + AtomPath + a.Atom, Created: a.Created.UTC(), Alert: api.Alert{
			Name: a.Name, Query: a.Query, To: []api.Destination{}, Digest: a.Digest, QuietHours: a.QuietHours, TimeZone: a.TimeZone,
			Paused: a.Paused, Backfill: a.Backfill, FeedFailures: a.FeedFailures,
		}}
		var failures []string
		for _, d := range a.To {
			s.To = append(s.To, api.Destination{
				Type: d.Type, URL: d.URL, Secret: d.Secret, Token: d.Token, ChatID: d.ChatID, Address: d.Address, Channel: d.Channel, Device: d.Device,
				Unconfirmed: d.Type == api.ToEmail && addresses[d.Route].Consent != alert.Confirmed,
			})
			if failure := outcomes[a.ID][d.Route].Error; failure != "" {
				failures = append(failures, d.Type+": "+failure)
			}
		}
		for _, outcome := range outcomes[a.ID] {
			if outcome.Delivered.After(s.LastDelivered) {
				s.LastDelivered = outcome.Delivered.UTC()
			}
		}
		s.LastError = strings.Join(failures, "; ")
		shown[i] = s
	}
	return shown, nil
}
