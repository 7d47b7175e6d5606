// Package feedconsumer is the service that takes articles in: it keeps the
// lists of feeds, polls them, and writes the article log and its index.
package feedconsumer

import (
	"context"
	"errors"
	"net"

	"github.com/newslett/newslett/feed-consumer/internal/document"
	"github.com/newslett/newslett/feed-consumer/internal/fetch"
	"github.com/newslett/newslett/feed-consumer/internal/ingest"
	"github.com/newslett/newslett/feed-consumer/internal/list"
	"github.com/newslett/newslett/feed-consumer/internal/poll"
	"github.com/newslett/newslett/feed-consumer/internal/reader"
	"github.com/newslett/newslett/feed-consumer/internal/retention"
	"github.com/newslett/newslett/feed-consumer/internal/routes"
	"github.com/newslett/newslett/feed-consumer/internal/source"
	"github.com/newslett/newslett/feed-consumer/internal/websub"
	"github.com/newslett/newslett/pkg/articlelog"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/follow"
	"github.com/newslett/newslett/pkg/index"
	"github.com/newslett/newslett/pkg/server"
	"github.com/newslett/newslett/pkg/store"
)

// Config holds the service's settings.
type Config struct {
	PollCron poll.Schedule `default:"* * * * *" help:"When to poll the feeds that are due: five cron fields, Quartz's six, or off."`
	fetch.Config
	list.Quota
	index.SegmentSize
	RetentionDays uint16 `placeholder:"DAYS" help:"Remove articles this many days after they arrive, unless they are liked or shared. 0 keeps all."`
}

// Service implements server.Service.
type Service struct {
	routes routes.Routes
	store  *store.Store
	loops  []func(context.Context)
}

// New prepares the store and returns the service. It serves reader apps on the
// listener, unless that is nil.
func New(ctx context.Context, env server.Env, config Config, apps net.Listener) (*Service, error) {
	follows, articles := follow.New(env.Store), articlelog.New(env.Store)
	sealer := index.NewSealer(env.Store, config.SegmentArticles, env.Log)
	writer, writerErr := articlelog.NewWriter(ctx, articles, sealer.Nudge)
	sources, sourcesErr := source.Open(ctx, env.Store)
	if err := errors.Join(writerErr, sourcesErr, follows.Prepare(ctx)); err != nil {
		return nil, err
	}
	client := fetch.New(config.Config, env.Outbound, env.Version)
	ingester := ingest.New(writer, client)
	subscriber := websub.New(sources, client, ingester, env.Guard.PublicURL, env.Log)
	poller := poll.New(poll.Options{
		Store: env.Store, Sources: sources, Client: client, Ingester: ingester, Documents: document.New(env.Store),
		Schedule: config.PollCron, FoundHub: subscriber.Nudge, Metrics: env.Metrics, Log: env.Log,
	})
	lists := list.New(env.Store, sources, env.Outbound, config.Quota, list.Hooks{Poll: poller.Soon, Erase: sealer.Nudge})
	readers := &reader.Server{Store: env.Store, Guard: env.Guard, Meter: env.Meter, List: lists, Poller: poller, Documents: document.New(env.Store), Log: env.Log}
	eraser := env.Guard.Accounts.Eraser(auth.FeedConsumer, func(ctx context.Context, owner string) error {
		return errors.Join(lists.Erase(ctx, owner), readers.Erase(ctx, owner))
	})
	s := &Service{
		routes: routes.Routes{
			List: lists, Poller: poller, Ingester: ingester, WebSub: subscriber, MaxFeedBytes: config.MaxFeedBytes,
		},
		store: env.Store,
		loops: []func(context.Context){writer.Run, sealer.Run, poller.Run, subscriber.Run, lists.Run, eraser},
	}
	if config.RetentionDays > 0 {
		expirer := retention.Expirer{Store: env.Store, Days: int(config.RetentionDays), Expired: sealer.Nudge, Log: env.Log}
		s.loops = append(s.loops, expirer.Run)
	}
	if apps != nil {
		s.loops = append(s.loops, readers.Run, func(ctx context.Context) { env.ServeTCP(ctx, apps, readers.Serve) })
	}
	return s, nil
}

// Routes adds the service's routes.
func (s *Service) Routes(r *server.Router) { s.routes.Add(r) }

// Run polls, commits and seals until ctx ends.
func (s *Service) Run(ctx context.Context) { server.RunAll(ctx, s.loops...) }

// Ready reports whether the store answers.
func (s *Service) Ready(ctx context.Context) error { return s.store.Ping(ctx) }
