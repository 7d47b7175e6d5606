package alerts

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"net/mail"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/newslett/newslett/pkg/alert"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/names"
	"github.com/newslett/newslett/pkg/outbox"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/query"
)

const (
	maxName         = 200
	maxDestinations = 20
	maxSetting      = 2048
)

// read checks what a caller says of an alert. Its errors never quote a destination, which can be a secret.
func (as *Alerts) read(ctx context.Context, caller auth.Caller, given api.Alert) (*alert.Alert, error) {
	trim := strings.TrimSpace
	a := &alert.Alert{
		Name: trim(given.Name), Query: trim(given.Query), Paused: given.Paused, Backfill: given.Backfill, FeedFailures: given.FeedFailures,
		Timing: alert.Timing{Digest: trim(given.Digest), QuietHours: trim(given.QuietHours), TimeZone: trim(given.TimeZone)},
	}
	switch {
	case a.Name == "" || utf8.RuneCountInString(a.Name) > maxName || strings.ContainsFunc(a.Name, unicode.IsControl):
		return nil, problem.Invalid.Errorf("name must be one line of 1 to %d characters", maxName)
	case len(given.To) > maxDestinations:
		return nil, problem.Invalid.Errorf("an alert can have at most %d destinations", maxDestinations)
	case len(a.Digest)+len(a.QuietHours)+len(a.TimeZone) > maxSetting:
		return nil, problem.Invalid.Errorf("digest, quietHours and timeZone can have at most %d bytes together", maxSetting)
	case a.Query == "" && !a.FeedFailures:
		return nil, problem.Invalid.Errorf("an alert needs a query, or feedFailures")
	case a.FeedFailures && len(given.To) == 0:
		return nil, problem.Invalid.Errorf("feedFailures needs a destination, for the inbox holds only articles")
	case a.Query != "":
		if _, err := query.Parse(given.Query, as.limits); err != nil {
			return nil, err
		}
	}
	if _, err := a.Clock(); err != nil {
		return nil, err
	}
	for i, given := range given.To {
		d, err := as.readDestination(ctx, caller, given)
		if p, ok := errors.AsType[*problem.Error](err); ok {
			return nil, p.Kind.Errorf("to[%d]: %s", i, p.Detail)
		} else if err != nil {
			return nil, err
		}
		a.To = append(a.To, d)
	}
	return a, nil
}

var (
	botToken    = regexp.MustCompile(`^\d+:[\w-]+$`)
	chatID      = regexp.MustCompile(`^(-?\d+|@\w+)$`)
	accessToken = regexp.MustCompile(`^[!-~]*$`)
)

func (as *Alerts) readDestination(ctx context.Context, caller auth.Caller, given api.Destination) (d alert.Destination, err error) {
	for _, field := range []*string{&given.Type, &given.URL, &given.Secret, &given.Token, &given.ChatID, &given.Address, &given.Channel, &given.Device} {
		if *field = strings.TrimSpace(*field); len(*field) > maxSetting {
			return d, problem.Invalid.Errorf("a field can have at most %d bytes", maxSetting)
		}
	}
	switch d.Type = strings.ToLower(given.Type); d.Type {
	case api.ToWebhook:
		if _, err := webhooks.NewWebhook(given.Secret); given.Secret != "" && err != nil {
			return d, problem.Invalid.Errorf("secret must be whsec_ and a key in base64; leave it out to have one made")
		}
		d.URL, d.Secret = given.URL, given.Secret
	case api.ToSlack, api.ToDiscord:
		d.URL = given.URL
	case api.ToNtfy:
		if d.URL, d.Token = given.URL, given.Token; !accessToken.MatchString(d.Token) {
			return d, problem.Invalid.Errorf("token must be an access token, such as tk_…")
		}
	case api.ToTelegram:
		if d.URL, d.Token, d.ChatID = given.URL, given.Token, given.ChatID; !botToken.MatchString(d.Token) || !chatID.MatchString(d.ChatID) {
			return d, problem.Invalid.Errorf("telegram needs token, such as 123456:ABC-DEF, and chatId, a number or @name")
		}
		if d.URL == "" {
			return d, nil
		}
	case api.ToEmail:
		parsed, err := mail.ParseAddress(given.Address)
		if err != nil || strings.ContainsAny(parsed.Address, "\" <>,;") {
			return d, problem.Invalid.Errorf("address must be one e-mail address")
		}
		d.Address = parsed.Address
		return d, nil
	case api.ToChannel:
		d.Channel = given.Channel
		_, err = names.Channel(ctx, as.accounts, caller, d.Channel)
		return d, err
	case api.ToDevice:
		if d.Device = given.Device; names.CheckDevice(d.Device) != nil {
			return d, names.CheckDevice(d.Device)
		}
		_, err = names.Member(ctx, as.accounts, caller, d.Device)
		return d, err
	default:
		return d, problem.Invalid.Errorf("type must be webhook, slack, discord, ntfy, telegram, email, channel or device")
	}
	return d, as.checkURL(caller, d.URL)
}

// checkURL refuses early what would be refused when dialling.
func (as *Alerts) checkURL(caller auth.Caller, address string) error {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return problem.Invalid.Errorf("url must start with https:// or http://, and name a host")
	}
	if literal, err := netip.ParseAddr(u.Hostname()); err == nil {
		if err := as.outbound.Check(literal, !caller.IsMember()); err != nil {
			return problem.Invalid.Errorf("%v", err)
		}
	}
	return nil
}

// connect puts an alert's destinations on their routes, once each, and gives them what they lack. Call it within Edit.
func (as *Alerts) connect(ctx context.Context, a, was *alert.Alert) error {
	var distinct []alert.Destination
	for _, d := range a.To {
		if d.Route = d.RouteFor(a); !slices.ContainsFunc(distinct, func(other alert.Destination) bool { return other.Route == d.Route }) {
			distinct = append(distinct, d)
		}
	}
	a.To = distinct
	asked, err := as.Saved.Enrol(ctx, a)
	if err != nil {
		return err
	}
	for _, d := range asked {
		if err := as.outbox.Send(ctx, outbox.NewDelivery(outbox.Consent, a, d, time.Now())); err != nil {
			return fmt.Errorf("ask for consent: %w", err)
		}
	}
	for i := range a.To {
		if d := &a.To[i]; d.Type == api.ToWebhook && d.Secret == "" {
			if d.Secret, err = as.secretFor(ctx, d.Route, was); err != nil {
				return err
			}
		}
	}
	return nil
}

// secretFor returns the secret that the route has already, so that one receiver needs only one, or else a new one.
func (as *Alerts) secretFor(ctx context.Context, route alert.Route, was *alert.Alert) (string, error) {
	if own := was.Destination(route); own != nil {
		return own.Secret, nil
	}
	if other, err := as.Saved.On(ctx, route); err == nil {
		return other.Destination(route).Secret, nil
	} else if !errors.Is(err, alert.ErrMissing) {
		return "", err
	}
	if as.minted[route] == "" {
		key := make([]byte, 32)
		rand.Read(key)
		as.minted[route] = "whsec_" + base64.StdEncoding.EncodeToString(key)
	}
	return as.minted[route], nil
}
