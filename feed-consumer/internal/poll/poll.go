package poll

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"regexp"
	"runtime/debug"
	"strings"
	"time"

	"github.com/newslett/newslett/feed-consumer/internal/feed"
	"github.com/newslett/newslett/feed-consumer/internal/fetch"
	"github.com/newslett/newslett/feed-consumer/internal/markup"
	"github.com/newslett/newslett/feed-consumer/internal/source"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/articlelog"
	"github.com/newslett/newslett/pkg/outbound"
)

// storeError marks a failure that is ours, not the feed's.
type storeError struct{ error }

// poll reads a claimed source, records the outcome and frees the claim.
func (p *Poller) poll(ctx context.Context, s *source.Source, round time.Time) (added int, worked bool, err error) {
	before := s.State
	added, feedErr := p.read(outbound.Trusting(ctx, s.NamedHost()), s, round)
	if ours, ok := errors.AsType[storeError](feedErr); ok || ctx.Err() != nil {
		if errors.Is(ours.error, articlelog.ErrPurged) {
			return added, true, nil
		}
		return added, false, cmp.Or(ctx.Err(), ours.error)
	}
	if feedErr != nil {
		s.State = before
		if err := p.blame(ctx, s, feedErr); err != nil {
			return added, false, err
		}
	}
	err = p.outcomes.Submit(ctx, s)
	if s.State.Hub != before.Hub || s.State.Topic != before.Topic {
		p.FoundHub()
	}
	return added, feedErr == nil, err
}

// read fetches and stores the feed, and brings s.State up to date. The state is
// saved only afterwards, so an ETag never runs ahead of the articles.
func (p *Poller) read(ctx context.Context, s *source.Source, round time.Time) (added int, err error) {
	defer func() { // a document that trips a parser must not take the other feeds with it
		if cause := recover(); cause != nil {
			p.Log.ErrorContext(ctx, "a feed caused a panic", "source", s.ID, "cause", cause, "stack", string(debug.Stack()))
			err = errors.New("the document could not be read; the server's log has the cause")
		}
	}()
	state := &s.State
	response, parsed, err := p.find(ctx, s)
	if err != nil {
		return 0, err
	}
	defer response.Close()

	now, unfinished := time.Now(), time.Time{}
	if parsed != nil {
		result, err := p.Ingester.Feed(ctx, s, parsed, response.Close)
		if added = result.Added; err != nil {
			return added, storeError{err}
		}
		if added > 0 || state.LastChanged.IsZero() {
			state.LastChanged, state.TextError = now, ""
		}
		if result.TextError != nil {
			state.TextError = result.TextError.Error()
		}
		if result.Gap && !state.LastChecked.IsZero() {
			state.PossibleGap = now
		}
		unfinished, state.TTL = result.ResumeAt, parsed.TTL
		state.SummariesOnly = s.Settings.ContentLocation == api.FromContent && parsed.CarriesOnlySummaries()
		state.Hub = cmp.Or(headerLink(response, "hub"), parsed.Hub)
		if state.Topic = ""; state.Hub != "" {
			state.Topic = cmp.Or(headerLink(response, "self"), parsed.Self, response.URL.String())
		}
	}
	if !response.NotModified {
		state.ETag, state.LastModified = response.Header.Get("ETag"), response.Header.Get("Last-Modified")
	}
	state.MovedTo = cmp.Or(response.MovedTo, state.MovedTo)
	state.LastChecked, state.Failures, state.LastError, state.Offline, state.Retired = now, 0, "", "", false
	state.LastWorked, state.FailingSince, state.Reported = now, time.Time{}, false
	state.Primed = state.Primed || unfinished.IsZero()
	state.NextCheck = afterSuccess(s, round, response.FreshFor)
	if !unfinished.IsZero() { // the same document must be read again
		state.Forget()
		state.NextCheck = unfinished
	}
	return added, nil
}

// download returns no document if it is the one that was read last time.
func (p *Poller) download(ctx context.Context, s *source.Source, request fetch.Request) (_ *fetch.Response, parsed *feed.Feed, err error) {
	response, err := p.Client.Do(ctx, request)
	if err != nil {
		return nil, nil, err
	}
	hash := sha256.Sum256(response.Body)
	if response.NotModified || bytes.Equal(hash[:], s.State.Hash) {
		return response, nil, nil
	}
	defer func() {
		if parsed == nil {
			response.Close()
		}
	}()
	if parsed, err = feed.Parse(response.Body, response.Header.Get("Content-Type"), response.URL); err != nil {
		return nil, nil, err
	}
	if s.Kept {
		if err := p.Documents.Put(ctx, s.ID, hex.EncodeToString(hash[:]), parsed.Text); err != nil {
			return nil, nil, storeError{err}
		}
	}
	s.State.Hash, response.Body = hash[:], nil
	return response, parsed, nil
}

// blame records a failed poll, unless the fault was not the feed's.
func (p *Poller) blame(ctx context.Context, s *source.Source, cause error) error {
	now, state := time.Now(), &s.State
	if silence, ok := errors.AsType[*fetch.NoAnswerError](cause); ok && (silence.Slept || p.network.isDown(ctx, s, silence)) {
		state.Offline = cause.Error()
		return nil // it stays due, with all the others
	}
	state.Offline = ""
	if paused, ok := errors.AsType[*fetch.PausedError](cause); ok {
		if state.NextCheck = now.Add(late(paused.Until.Sub(now).Abs())); !paused.Began {
			return nil
		}
		state.LastChecked, state.LastError = now, cause.Error()
		// The pause is stored for other replicas, and for after a restart.
		return errors.Join(p.Sources.Postpone(ctx, paused.Host, paused.Until), p.reportFailure(ctx, s, now))
	}

	var retryAfter time.Duration
	state.LastChecked, state.LastError = now, strings.ToValidUTF8(cause.Error(), "")
	if status, ok := errors.AsType[*fetch.StatusError](cause); ok {
		retryAfter = status.RetryAfter
		if status == cause && status.Code == http.StatusGone {
			state.Retired, state.NextCheck = true, time.Time{}
			state.LastError += ", so the feed is retired; refresh it by name to try again"
			return p.reportFailure(ctx, s, now)
		}
	}
	if state.Failures++; state.Failures == 1 {
		p.Log.WarnContext(ctx, "a feed failed", "source", s.ID, "err", cause)
	}
	state.Retired, state.NextCheck = false, afterFailure(s, now, retryAfter)
	return p.reportFailure(ctx, s, now)
}

var linkHeader = regexp.MustCompile(`<([^>]*)>[^<]*?rel="?([\w ]+)`)

func headerLink(response *fetch.Response, rel string) string {
	for _, found := range linkHeader.FindAllStringSubmatch(strings.Join(response.Header.Values("Link"), ","), -1) {
		if strings.Contains(" "+found[2]+" ", " "+rel+" ") {
			return markup.Link(response.URL, found[1])
		}
	}
	return ""
}
