// Package send puts one message into the form that its destination takes, and
// makes one attempt to deliver it. No error from here holds a secret.
package send

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/newslett/newslett/notifier/internal/channel"
	"github.com/newslett/newslett/notifier/internal/pending"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/names"
	"github.com/newslett/newslett/pkg/problem"
)

// timeout is the longest that one attempt takes.
const timeout = 20 * time.Second

// Sender is safe for concurrent use.
type Sender struct {
	// BaseURL starts links to this server.
	BaseURL   string
	UserAgent string
	Outbound  http.RoundTripper
	Mail      MailConfig
	Accounts  *auth.Accounts
	Channels  *channel.Hub
	Devices   *pending.Board
	Log       *slog.Logger
}

// Refusal is an answer that says no. Any other error means that there was none.
type Refusal struct {
	Reason string
	// Final is set if sending the same again cannot help.
	Final bool
	// OfMessage is set if the destination works, and may take other messages.
	OfMessage bool
	// RetryAfter is how long the destination asked to be left alone, or zero.
	RetryAfter time.Duration
}

func (r *Refusal) Error() string { return r.Reason }

// Send makes one attempt.
func (s *Sender) Send(ctx context.Context, m *Message) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	switch m.To.Type {
	case api.ToWebhook:
		return s.webhook(ctx, m)
	case api.ToSlack:
		return s.slack(ctx, m)
	case api.ToDiscord:
		return s.discord(ctx, m)
	case api.ToNtfy:
		return s.ntfy(ctx, m)
	case api.ToTelegram:
		return s.telegram(ctx, m)
	case api.ToEmail:
		return s.email(ctx, m)
	case api.ToChannel:
		return ownError(s.publish(ctx, m))
	}
	return ownError(s.notify(ctx, m))
}

func (s *Sender) publish(ctx context.Context, m *Message) error {
	target, err := channel.Named(ctx, s.Accounts, auth.Caller{Owner: m.Owner}, auth.Channels, m.To.Channel)
	if err != nil {
		return err
	}
	for room := Room(api.ToChannel); ; room /= 2 {
		content, err := s.Channels.Read(encode(map[string]any{"action": "alert", "body": m.body(room)}), false)
		if err == nil {
			_, err = s.Channels.Publish(ctx, target, content)
			return err
		}
		if room == 0 {
			return err
		}
	}
}

func (s *Sender) notify(ctx context.Context, m *Message) error {
	caller := auth.Caller{Owner: m.Owner}
	member, err := names.Member(ctx, s.Accounts, caller, m.To.Device)
	if err != nil {
		return err
	}
	return s.Devices.Add(ctx, pending.Notification{Device: m.To.Device, Service: m.Sections[0].Alert.ID, Member: member, ByMember: caller.IsMember()})
}

// ownError keeps the store's errors, which are not for members to read, out of the log of deliveries.
func ownError(err error) error {
	if _, forPeople := errors.AsType[*problem.Error](err); err == nil || forPeople {
		return err
	}
	return errors.New("the database did not take it")
}

func encode(value any) []byte {
	encoded, _ := json.Marshal(value) // it holds only strings, numbers and our own times
	return encoded
}
