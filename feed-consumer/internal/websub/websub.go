// Package websub has hubs push feeds to us (https://www.w3.org/TR/websub/). It
// needs an address that a hub can reach, and so runs only in public mode.
package websub

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash"
	"log/slog"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/newslett/newslett/feed-consumer/internal/feed"
	"github.com/newslett/newslett/feed-consumer/internal/fetch"
	"github.com/newslett/newslett/feed-consumer/internal/ingest"
	"github.com/newslett/newslett/feed-consumer/internal/source"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/outbound"
	"github.com/newslett/newslett/pkg/problem"

	"github.com/newslett/newslett/pkg/wake"
)

// Path is where callbacks start.
const Path = api.Prefix + "/feed/websub/"

// wantedLease is also the longest that we believe, so a forgotten one lapses.
const wantedLease = 10 * 24 * time.Hour

// Subscriber keeps a subscription for every feed that names a hub.
type Subscriber struct {
	sources  *source.Store
	client   *fetch.Client
	ingester *ingest.Ingester
	public   *url.URL
	log      *slog.Logger
	nudged   wake.Signal
}

// New returns a subscriber that hubs reach at a public URL. With none, it does nothing.
func New(sources *source.Store, client *fetch.Client, ingester *ingest.Ingester, public *url.URL, log *slog.Logger) *Subscriber {
	return &Subscriber{sources, client, ingester, public, log, wake.NewSignal()}
}

// Nudge says that a subscription may need attention sooner than was thought.
func (s *Subscriber) Nudge() { s.nudged.Raise() }

// Run subscribes and renews until ctx ends.
func (s *Subscriber) Run(ctx context.Context) {
	if s.public == nil {
		return
	}
	var requests sync.WaitGroup
	defer requests.Wait()
	for {
		next, err := s.renewDue(ctx, &requests)
		if err != nil && ctx.Err() == nil {
			s.log.ErrorContext(ctx, "renew WebSub subscriptions", "err", err)
		}
		if !wake.Sleep(ctx, 100*time.Millisecond) || !s.nudged.WaitAtMost(ctx, time.Until(next)) { // nudges come in bursts
			return
		}
	}
}

func (s *Subscriber) renewDue(ctx context.Context, requests *sync.WaitGroup) (next time.Time, err error) {
	now := time.Now()
	next = now.Add(time.Minute)
	sources, err := s.sources.WithHub(ctx)
	for _, src := range sources {
		push := src.Push
		if push.Hub != src.State.Hub || push.Topic != src.State.Topic {
			push = source.Push{Hub: src.State.Hub, Topic: src.State.Topic, Callback: rand.Text(), Secret: rand.Text()}
		}
		if push.Renew.After(now) {
			if push.Renew.Before(next) {
				next = push.Renew
			}
			continue
		}
		// Stored first: the hub may verify before it has answered, and only one replica should ask.
		push.Renew, push.Unanswered = now.Add(time.Minute<<min(push.Unanswered, 10)), push.Unanswered+1
		if ours, err := s.sources.SetPush(ctx, src, push); err != nil {
			return next, err
		} else if ours {
			requests.Go(func() { s.subscribe(ctx, src, push) })
		}
	}
	return next, err
}

func (s *Subscriber) subscribe(ctx context.Context, src *source.Source, push source.Push) {
	response, err := s.client.Do(outbound.Trusting(ctx, src.NamedHost()), fetch.Request{URL: push.Hub, Form: url.Values{
		"hub.mode":          {"subscribe"},
		"hub.topic":         {push.Topic},
		"hub.callback":      {s.public.JoinPath(Path, push.Callback).String()},
		"hub.secret":        {push.Secret},
		"hub.lease_seconds": {strconv.Itoa(int(wantedLease.Seconds()))},
	}})
	if err != nil {
		s.log.WarnContext(ctx, "a WebSub hub did not take a subscription", "source", src.ID, "err", err)
		return
	}
	response.Close()
}

var errUnwanted = problem.NotFound.Errorf("no such subscription is wanted")

// Find returns the source that a callback belongs to.
func (s *Subscriber) Find(ctx context.Context, callback string) (*source.Source, error) {
	src, err := s.sources.ByCallback(ctx, callback)
	if err == nil && src == nil {
		err = errUnwanted
	}
	return src, err
}

// Verify answers a hub that asks whether we want a subscription, or says that it refuses one.
func (s *Subscriber) Verify(ctx context.Context, src *source.Source, question url.Values) (challenge string, err error) {
	push, now := src.Push, time.Now()
	switch mode := question.Get("hub.mode"); {
	case question.Get("hub.topic") != push.Topic:
		return "", errUnwanted
	case mode == "denied":
		push.Until = time.Time{}
	case mode == "subscribe":
		lease := wantedLease
		if seconds, err := strconv.ParseUint(question.Get("hub.lease_seconds"), 10, 32); err == nil {
			lease = min(max(time.Duration(seconds)*time.Second, time.Second), lease)
		}
		push.Until, push.Renew, push.Unanswered = now.Add(lease), now.Add(lease*3/4), 0
	default:
		return "", errUnwanted
	}
	defer s.Nudge()
	_, err = s.sources.SetPush(ctx, src, push)
	return question.Get("hub.challenge"), err
}

var digests = map[string]func() hash.Hash{"sha1": sha1.New, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New}

// Receive stores a pushed document. One with a wrong signature is dropped with
// no error, as the standard advises, so that a forger learns nothing.
func (s *Subscriber) Receive(ctx context.Context, src *source.Source, body []byte, contentType, signature string) error {
	if !signed(body, src.Push.Secret, signature) {
		s.log.WarnContext(ctx, "dropped a WebSub push with a wrong signature", "source", src.ID)
		return nil
	}
	address, err := url.Parse(src.URL())
	if err != nil {
		return err
	}
	document, err := feed.Parse(body, contentType, address)
	if err != nil {
		return problem.Invalid.Errorf("%v", err)
	}
	_, err = s.ingester.Feed(outbound.Trusting(ctx, src.NamedHost()), src, document, func() {})
	return err
}

func signed(body []byte, secret, signature string) bool {
	method, digest, _ := strings.Cut(signature, "=")
	claimed, err := hex.DecodeString(digest)
	if err != nil || digests[method] == nil {
		return false
	}
	mac := hmac.New(digests[method], []byte(secret))
	mac.Write(body)
	return hmac.Equal(mac.Sum(nil), claimed)
}
