// Package serve runs any set of Newslett's services in one process.
package serve

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/net/http/httpproxy"

	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/format"
	"github.com/newslett/newslett/pkg/outbound"
	"github.com/newslett/newslett/pkg/roster"
	"github.com/newslett/newslett/pkg/server"
	"github.com/newslett/newslett/pkg/store"
)

// drainTime is how long requests under way may take once a stop is asked for.
const drainTime = 5 * time.Second

// Command is `newslett serve`.
type Command struct {
	Services []string `arg:"" optional:"" enum:"feed-consumer,content-inquiry,notifier,community,web" help:"feed-consumer, content-inquiry, notifier, community or web."`
	Settings
}

// Run serves until ctx ends, then finishes the requests under way, stops the
// services and, last, the store.
func (c *Command) Run(ctx context.Context, version Version) error {
	log, kinds := c.Logger(), slices.DeleteFunc(slices.Clone(Kinds), func(kind Kind) bool {
		return len(c.Services) > 0 && !slices.Contains(c.Services, kind.Name)
	})
	paceCollector(int64(c.Inquiry.IndexMemoryMB) << 20)
	open, err := c.listen(kinds)
	if err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	front := c.serveHTTP(ctx, open[APIPort], log, fail)
	fronts := []*httpPort{front}

	db, closeStore, err := c.open(ctx, log)
	if err != nil {
		return err
	}
	defer closeStore()
	var running sync.WaitGroup
	defer running.Wait()
	work, stopWork := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWork()

	running.Go(func() { db.Monitor(work) })
	running.Go(func() { format.Watch(work, db, fail) })

	measured, err := newMetrics(ctx, db, c.process(version), log)
	if err != nil {
		return err
	}
	running.Go(func() { measured.Run(work) })
	env, err := c.env(ctx, db, version, measured)
	if err != nil {
		return err
	}
	running.Go(func() { env.Guard.Streams.Run(work) })
	voucher, err := server.OpenVoucher(ctx, db)
	if err != nil {
		return err
	}
	options := server.Options{
		Store: db, Guard: env.Guard, Log: log, Version: env.Version, MaxBodyBytes: c.MaxBodyBytes, Stopping: ctx, Meter: env.Meter,
		Proxies: server.Proxies{Trusted: prefixes(c.TrustedProxies), Voucher: voucher},
	}
	services := []server.Service{measured}
	for _, kind := range kinds {
		env.Log = log.With("service", kind.Name)
		service, err := kind.start(ctx, env, &c.Settings, open)
		if err != nil {
			return fmt.Errorf("start %s: %w", kind.Name, err)
		}
		services = append(services, service)
		running.Go(func() { service.Run(work) })
		if listener := open[kind.ownHTTP]; listener != nil {
			own := c.serveHTTP(ctx, listener, log, fail)
			own.route(routerFor(options, service))
			fronts = append(fronts, own)
		}
	}
	options.Proxies.Own = c.BehindNginx // on this port only: the others are reached directly
	front.route(routerFor(options, services...))
	log.InfoContext(ctx, "serving", "url", "http://"+open[APIPort].Addr().String(), "version", version, "public", c.publicURL != nil)

	<-ctx.Done()
	log.InfoContext(ctx, "stopping")
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	for _, port := range fronts {
		if port.Shutdown(draining) != nil {
			port.Close() // what is cut off was never acknowledged
		}
	}
	return context.Cause(ctx)
}

// listen opens every port first, so that a busy one is named before anything else happens.
func (c *Command) listen(kinds []Kind) (open listeners, err error) {
	open = listeners{}
	for setting, address := range c.Ports() {
		if setting == APIPort || slices.ContainsFunc(kinds, func(kind Kind) bool { return slices.Contains(kind.ports, setting) }) {
			if open[setting], err = Listen(setting, address); err != nil {
				return nil, err
			}
			if c.ProxyProtocol && setting != APIPort {
				open[setting] = proxiedListener{open[setting]}
			}
			if c.TLSCert != "" && (setting == pubsubPort || setting == readerPort) {
				open[setting] = tls.NewListener(open[setting], &tls.Config{GetCertificate: c.certificate})
			}
		}
	}
	return open, nil
}

// process describes this one to the others.
func (c *Command) process(version Version) roster.Process {
	host, _ := os.Hostname() // without one, the address must do
	return roster.Process{Name: host + "/" + c.Listen, Services: cmp.Or(strings.Join(c.Services, ","), "all"), Version: string(version)}
}

// baseURL is the address under which people reach the server.
func (c *Command) baseURL() string {
	switch {
	case c.publicURL != nil:
		return strings.TrimSuffix(c.publicURL.String(), "/")
	case c.LocalURL != "":
		return strings.TrimSuffix(c.LocalURL, "/")
	}
	return "http://" + c.Listen
}

func (c *Command) env(ctx context.Context, db *store.Store, version Version, metrics prometheus.Registerer) (server.Env, error) {
	guard, err := openGuard(ctx, db, c.SessionIdle)
	if err != nil {
		return server.Env{}, err
	}
	guard.PublicURL, guard.AllowOrigins, guard.Streams = c.publicURL, c.AllowOrigins, auth.NewStreams(guard.Credentials, c.MaxMemberStreams)
	var meter *server.Meter
	if c.publicURL != nil {
		meter = server.NewMeter(c.MaxRequestRate, c.MaxClientConnections)
	}
	return server.Env{
		BaseURL: c.baseURL(),
		Store:   db, Meter: meter, Metrics: metrics, Stdout: os.Stdout, Version: string(version), Guard: guard,
		Outbound: outbound.NewGuard(prefixes(c.AllowNetworks), httpproxy.FromEnvironment()),
	}, nil
}
