package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/newslett/newslett/pkg/outbound"
)

// StatusError is an answer that is not a document.
type StatusError struct {
	Code int
	host string // the one that answered, after any redirects
	// RetryAfter is how long the server asked to be left alone, or zero.
	RetryAfter time.Duration
}

func (e *StatusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the server answered %d %s", e.Code, http.StatusText(e.Code)))
}

// PausedError means that the host has said 429, and is being left alone.
type PausedError struct {
	Host  string
	Until time.Time
	// Began is set for the request that got the 429.
	Began bool
}

func (e *PausedError) Error() string {
	return fmt.Sprintf("%s answered 429 Too Many Requests, and is left alone until %s", e.Host, e.Until.UTC().Format(time.RFC3339))
}

// NoAnswerError means that the server was not heard from, which may be the
// fault of this machine's network.
type NoAnswerError struct {
	Cause    error
	TimedOut bool
	// Slept is set if this machine stood still during the request.
	Slept bool
}

func (e *NoAnswerError) Error() string { return e.Cause.Error() }

func (e *NoAnswerError) Unwrap() error { return e.Cause }

// explain puts a failed request in plain words, without its URL, which may hold a secret.
func (c *Client) explain(err error, started time.Time) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if paused, ok := errors.AsType[*PausedError](err); ok {
		return paused
	}
	if refusal, ok := errors.AsType[*outbound.Refusal](err); ok {
		return refusal
	}
	// Round(0) compares wall clocks, which run on while the machine sleeps.
	slept := time.Now().Round(0).Sub(started.Round(0)) > c.config.FetchTimeout+2*time.Second
	if errors.Is(err, context.DeadlineExceeded) {
		return &NoAnswerError{fmt.Errorf("timed out: no complete answer within %s (fetch-timeout)", c.config.FetchTimeout), true, slept}
	}
	if _, ok := errors.AsType[net.Error](err); ok || slept {
		return &NoAnswerError{fmt.Errorf("cannot reach the server: %w", err), false, slept}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return &NoAnswerError{Cause: errors.New("the server closed the connection before it had answered")}
	}
	return err
}

// MaxWait caps how long a server can keep us away, so that a mistake on its
// side cannot silence a feed for good.
const MaxWait = 24 * time.Hour

func retryAfter(header http.Header) time.Duration { return min(outbound.RetryAfter(header), MaxWait) }

// freshFor returns how long an answer says that it will stay the same.
func freshFor(header http.Header) time.Duration {
	var maxAge time.Duration
	for directive := range strings.SplitSeq(strings.ToLower(strings.Join(header.Values("Cache-Control"), ",")), ",") {
		switch name, value, _ := strings.Cut(strings.TrimSpace(directive), "="); name {
		case "no-cache", "no-store":
			return retryAfter(header)
		case "max-age":
			maxAge = seconds(value)
		}
	}
	return max(maxAge-seconds(header.Get("Age")), retryAfter(header))
}

func seconds(value string) time.Duration {
	n, _ := strconv.ParseUint(strings.Trim(value, `" `), 10, 32) // zero if malformed, the most if too large
	return min(time.Duration(n)*time.Second, MaxWait)
}
