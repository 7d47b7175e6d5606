// Package notifier is the service that gets word to people, devices and programs:
// pending notifications that they poll for, channels that they subscribe to,
// and the messages of alerts.
package notifier

import (
	"context"
	"errors"
	"net"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/newslett/newslett/notifier/internal/channel"
	"github.com/newslett/newslett/notifier/internal/dispatch"
	"github.com/newslett/newslett/notifier/internal/lines"
	"github.com/newslett/newslett/notifier/internal/pending"
	"github.com/newslett/newslett/notifier/internal/routes"
	"github.com/newslett/newslett/notifier/internal/send"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/server"
	"github.com/newslett/newslett/pkg/store"
)

// Config holds the service's settings.
type Config struct {
	Channels          channel.Limits  `embed:""`
	MaxSocketChannels int             `default:"1000" help:"Most channels that one TCP connection can subscribe to."`
	Pending           pending.Limits  `embed:""`
	Alerts            dispatch.Config `embed:""`
}

// Service implements server.Service.
type Service struct {
	routes routes.Routes
	store  *store.Store
	loops  []func(context.Context)
}

// New prepares the store and returns the service. It takes commands from the
// listener, unless that is nil.
func New(ctx context.Context, env server.Env, config Config, commands net.Listener) (*Service, error) {
	board, boardErr := pending.Open(ctx, env.Store, config.Pending)
	hub, hubErr := channel.Open(ctx, env.Store, config.Channels, env.Log)
	dispatcher := dispatch.New(env.Store, &send.Sender{
		BaseURL: env.BaseURL, UserAgent: "Newslett/" + env.Version, Outbound: env.Outbound, Mail: config.Alerts.MailConfig,
		Accounts: env.Guard.Accounts, Channels: hub, Devices: board, Log: env.Log,
	}, config.Alerts.AlertPace)
	env.CountSubscribers("channel", hub.Subscribers)
	env.Gauge(prometheus.GaugeOpts{Name: "newslett_outbox_oldest_seconds", Help: "How long the oldest undelivered message has been tried."}, dispatcher.Outbox.Age)
	eraser := env.Guard.Accounts.Eraser(auth.Notifier, func(ctx context.Context, member string) error {
		return errors.Join(board.Erase(ctx, member), hub.Erase(ctx, member))
	})
	s := &Service{routes.Routes{Board: board, Hub: hub, Accounts: env.Guard.Accounts}, env.Store, []func(context.Context){board.Run, hub.Run, dispatcher.Run, eraser}}
	if commands != nil {
		tcp := &lines.Server{Store: env.Store, Hub: hub, Guard: env.Guard, Meter: env.Meter, MaxChannels: config.MaxSocketChannels, Log: env.Log}
		s.loops = append(s.loops, func(ctx context.Context) { env.ServeTCP(ctx, commands, tcp.Serve) })
	}
	return s, errors.Join(boardErr, hubErr, config.Alerts.Check(), dispatcher.Outbox.Prepare(ctx))
}

// Routes adds the service's routes.
func (s *Service) Routes(r *server.Router) { s.routes.Add(r) }

// Run commits, follows the store and serves TCP until ctx ends.
func (s *Service) Run(ctx context.Context) { server.RunAll(ctx, s.loops...) }

// Ready reports whether the store answers, and the devices are loaded.
func (s *Service) Ready(ctx context.Context) error {
	if err := s.store.Ping(ctx); err != nil || s.routes.Board.InMemory() {
		return err
	}
	return problem.Unavailable.Errorf("the pending notifications are being loaded; try again shortly")
}
