// Package fetch downloads feeds and pages politely and within bounds: few
// requests to a host at once, a pause after 429, and limits on time and size.
package fetch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/newslett/newslett/pkg/outbound"
)

// Config holds the limits of fetching.
type Config struct {
	FetchTimeout   time.Duration `default:"30s" help:"Longest time for one feed or page."`
	MaxFeedBytes   int64         `default:"33554432" help:"Largest feed, after decompression."`
	MaxPageBytes   int64         `default:"8388608" help:"Largest article page, after decompression."`
	MaxFetches     int           `default:"32" help:"Most feeds and pages being fetched or read at once."`
	MaxHostFetches int           `default:"4" help:"Most requests to one host at once."`
}

const (
	maxRedirects = 10
	defaultPause = 10 * time.Minute
)

// Client is safe for concurrent use.
type Client struct {
	config    Config
	transport *outbound.Guard
	userAgent string
	all       *gate

	mu    sync.Mutex
	hosts *lru.Cache[string, *host]
}

type host struct {
	*gate
	pausedUntil atomic.Int64 // Unix nanoseconds
}

// New returns a client that sends its requests through the guard.
func New(config Config, guard *outbound.Guard, version string) *Client {
	hosts, _ := lru.New[string, *host](1 << 16) // fails only for a size below 1
	return &Client{
		config: config, transport: guard, all: newGate(config.MaxFetches), hosts: hosts,
		userAgent: "Newslett/" + version + " (feed reader; +https://github.com/newslett/newslett)",
	}
}

// Request says what to fetch.
type Request struct {
	URL string
	// Page is set for an article's page, which has its own limit.
	Page               bool
	ETag, LastModified string
	// Form makes the request a POST.
	Form url.Values
}

// Response is a document, or word that it has not changed.
type Response struct {
	// URL is where the document was found, after all redirects.
	URL *url.URL
	// MovedTo is the end of the permanent redirects that came first, if any.
	MovedTo     string
	NotModified bool
	Header      http.Header
	Body        []byte
	FreshFor    time.Duration
	// Close must be called when the caller has digested the body. Until then
	// it counts against the limit, which bounds the bodies held in memory.
	Close func()
}

// Do makes a request, once it is its turn.
func (c *Client) Do(ctx context.Context, request Request) (*Response, error) {
	req, err := c.newRequest(ctx, request)
	if err != nil {
		return nil, err
	}
	// The host's place comes first: waiting for a busy host must not hold up others.
	atHost, err := c.host(req.URL.Host).enter(ctx)
	if err != nil {
		return nil, err
	}
	defer atHost.leave()
	if err := c.checkPause(req.URL.Host); err != nil {
		return nil, err
	}
	overall, err := c.all.enter(ctx)
	if err != nil {
		return nil, err
	}
	atHost.start()
	overall.start()
	response, err := c.exchange(req, request.Page)
	atHost.finish(err == nil)
	overall.finish(err == nil)
	if err != nil {
		overall.leave()
		if status, ok := err.(*StatusError); ok && status.Code == http.StatusTooManyRequests {
			until := time.Now().Add(cmp.Or(status.RetryAfter, defaultPause))
			c.host(status.host).pausedUntil.Store(until.UnixNano())
			return nil, &PausedError{Host: status.host, Until: until, Began: true}
		}
		return nil, err
	}
	response.Close = overall.leave
	return response, nil
}

// Answers reports whether a server is heard from at all. It waits for no turn.
func (c *Client) Answers(ctx context.Context, request Request) bool {
	req, err := c.newRequest(ctx, request)
	if err == nil {
		_, err = c.exchange(req, request.Page)
	}
	_, silent := errors.AsType[*NoAnswerError](err)
	return !silent && ctx.Err() == nil
}

func (c *Client) checkPause(host string) error {
	if until := time.Unix(0, c.host(host).pausedUntil.Load()); until.After(time.Now()) {
		return &PausedError{Host: host, Until: until}
	}
	return nil
}

func (c *Client) host(name string) *host {
	name = strings.ToLower(name)
	c.mu.Lock()
	defer c.mu.Unlock()
	h, ok := c.hosts.Get(name)
	if !ok {
		h = &host{gate: newGate(c.config.MaxHostFetches)}
		c.hosts.Add(name, h)
	}
	return h
}

func (c *Client) newRequest(ctx context.Context, request Request) (*http.Request, error) {
	method, body := http.MethodGet, io.Reader(nil)
	headers := map[string]string{
		"User-Agent":        c.userAgent,
		"Accept":            "application/rss+xml, application/atom+xml, application/feed+json, application/xml;q=0.9, */*;q=0.8",
		"If-None-Match":     request.ETag,
		"If-Modified-Since": request.LastModified,
	}
	if request.Page {
		headers["Accept"] = "text/html, application/xhtml+xml, */*;q=0.5"
	}
	if request.Form != nil {
		method, body, headers["Content-Type"] = http.MethodPost, strings.NewReader(request.Form.Encode()), "application/x-www-form-urlencoded"
	}
	req, err := http.NewRequestWithContext(ctx, method, request.URL, body)
	if err != nil {
		return nil, c.explain(err, time.Now())
	}
	for name, value := range headers {
		if value != "" {
			req.Header.Set(name, value)
		}
	}
	return req, nil
}

func (c *Client) exchange(req *http.Request, page bool) (*Response, error) {
	ctx, cancel := context.WithTimeout(req.Context(), c.config.FetchTimeout)
	defer cancel()
	response, permanent, started := &Response{}, true, time.Now()
	client := http.Client{Transport: c.transport, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects {
			return fmt.Errorf("a redirect loop: still redirected after %d redirects", maxRedirects)
		}
		next.Header.Del("Referer") // the address before may hold a secret
		status := next.Response.StatusCode
		if permanent = permanent && (status == http.StatusMovedPermanently || status == http.StatusPermanentRedirect); permanent {
			response.MovedTo = next.URL.String()
		}
		return c.checkPause(next.URL.Host)
	}}
	answer, err := client.Do(req.WithContext(ctx))
	if err != nil {
		return nil, c.explain(err, started)
	}
	defer answer.Body.Close()
	response.URL, response.Header, response.FreshFor = answer.Request.URL, answer.Header, freshFor(answer.Header)
	if response.NotModified = answer.StatusCode == http.StatusNotModified; response.NotModified {
		return response, nil
	}
	if answer.StatusCode/100 != 2 {
		return nil, &StatusError{answer.StatusCode, answer.Request.URL.Host, retryAfter(answer.Header)}
	}

	limit, kind := c.config.MaxFeedBytes, "feed"
	if page {
		limit, kind = c.config.MaxPageBytes, "page"
	}
	var body bytes.Buffer
	if answer.ContentLength <= limit {
		body.Grow(int(min(answer.ContentLength, 1<<20)) + bytes.MinRead + 1)
		if _, err := body.ReadFrom(io.LimitReader(answer.Body, limit+1)); err != nil {
			return nil, c.explain(err, started)
		}
	}
	if max(answer.ContentLength, int64(body.Len())) > limit {
		return nil, fmt.Errorf("the %s is too large: the limit is %s (max-%[1]s-bytes)", kind, spellBytes(limit))
	}
	response.Body = body.Bytes()
	return response, nil
}

func spellBytes(n int64) string {
	if n%(1<<20) == 0 {
		return fmt.Sprintf("%d MiB", n>>20)
	}
	return fmt.Sprintf("%d bytes", n)
}
