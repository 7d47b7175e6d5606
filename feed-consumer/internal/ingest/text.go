package ingest

import (
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/newslett/newslett/feed-consumer/internal/fetch"
	"github.com/newslett/newslett/feed-consumer/internal/markup"
	"github.com/newslett/newslett/pkg/api"
)

const (
	pageAttempts = 3
	// pagesAtOnce is for one feed. The client caps them further, by host.
	pagesAtOnce = 64
	// linger is how long finished articles wait for slower ones, to keep their order.
	linger = time.Second
)

// fillText gives the items the text that the settings ask for, and stores them.
// Where that fails, an item keeps the text that the feed gave it.
func (j *job) fillText(ctx context.Context, items []*item, digested func()) error {
	selector, err := markup.Compile(j.source.Settings.Selector)
	if err != nil {
		return err
	}
	if j.source.Settings.ContentLocation != api.FromContent {
		digested()
		return j.storeWithPages(ctx, items, selector)
	}
	for _, it := range items {
		if selector == nil || it.HTML == "" {
			continue
		}
		if text, err := selector.Text(it.HTML); err != nil {
			j.textError = fmt.Errorf("%w in %.80q, so its whole text was stored", err, it.Title)
		} else {
			it.Text = text
		}
	}
	return j.store(ctx, items)
}

// storeWithPages stores each item soon after its page is in, so that a page
// that hangs holds up no other.
func (j *job) storeWithPages(ctx context.Context, items []*item, selector *markup.Selector) error {
	type page struct {
		index int
		text  string
		err   error
	}
	var fetching sync.WaitGroup
	defer fetching.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	pages, started := make(chan page, pagesAtOnce), 0
	fetchNext := func() {
		if index := started; index < len(items) {
			started++
			address := j.address(items[index], j.source.Settings.ContentLocation)
			fetching.Go(func() {
				text, err := j.pageText(ctx, address, selector)
				pages <- page{index, text, err}
			})
		}
	}
	for range pagesAtOnce {
		fetchNext()
	}

	var ready []int
	var due <-chan time.Time
	for left := len(items); left > 0; {
		select {
		case p := <-pages:
			if ctx.Err() != nil { // the page is not at fault; a later poll gets it
				return ctx.Err()
			}
			if j.takePage(items[p.index], p.text, p.err) {
				ready = append(ready, p.index)
			}
			fetchNext()
			if left--; due == nil {
				due = time.After(linger)
			}
			if left > 0 {
				continue
			}
		case <-due:
		}
		slices.Sort(ready)
		batch := make([]*item, len(ready))
		for i, index := range ready {
			batch[i], items[index] = items[index], nil
		}
		if err := j.store(ctx, batch); err != nil {
			return err
		}
		for _, it := range batch {
			it.Text = "" // a long feed need not keep every page in memory
		}
		ready, due = nil, nil
	}
	return nil
}

// takePage reports whether the item is ready to store. One whose page was never
// asked for, because of a 429 to another, is left for a later poll, unless that
// is so far off that the feed may have dropped it by then.
func (j *job) takePage(it *item, text string, err error) bool {
	if paused, ok := errors.AsType[*fetch.PausedError](err); ok && !paused.Began && time.Until(paused.Until) <= time.Hour {
		j.resumeAt = paused.Until
		return false
	}
	if err != nil {
		j.textError = fmt.Errorf("the page of %.80q failed, so its summary was stored: %w", it.Title, err)
	} else {
		it.Text = text
	}
	return true
}

func (j *job) pageText(ctx context.Context, address string, selector *markup.Selector) (_ string, err error) {
	defer func() { // a page that trips a parser must not end the process
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the page could not be read: %v", cause)
		}
	}()
	if address == "" {
		return "", errors.New("the entry has no link")
	}
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier = 250*time.Millisecond, 3
	response, err := backoff.Retry(ctx, func() (*fetch.Response, error) {
		response, err := j.pages.Do(ctx, fetch.Request{URL: address, Page: true})
		if paused, ok := errors.AsType[*fetch.PausedError](err); ok && time.Until(paused.Until) < 10*time.Second {
			return nil, errors.Join(err, &backoff.RetryAfterError{Duration: time.Until(paused.Until)})
		}
		if err != nil && !mayPass(err) {
			err = backoff.Permanent(err)
		}
		return response, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(pageAttempts))
	if paused, ok := errors.AsType[*fetch.PausedError](err); ok {
		return "", paused
	} else if err != nil {
		return "", err
	}
	defer response.Close()

	contentType := response.Header.Get("Content-Type")
	if kind, _, _ := mime.ParseMediaType(contentType); kind != "" && !strings.HasPrefix(kind, "text/") && !strings.Contains(kind, "xml") {
		return "", fmt.Errorf("the page is %s, not HTML", kind)
	}
	source, err := markup.Decode(response.Body, contentType)
	switch {
	case err != nil:
		return "", err
	case selector != nil:
		return selector.Text(source)
	}
	return markup.MainText(source, response.URL)
}

// mayPass reports whether another try is worth it. One that timed out has had its time.
func mayPass(err error) bool {
	if status, ok := errors.AsType[*fetch.StatusError](err); ok {
		return status.Code >= http.StatusInternalServerError || status.Code == http.StatusRequestTimeout
	}
	silence, ok := errors.AsType[*fetch.NoAnswerError](err)
	return ok && (!silence.TimedOut || silence.Slept)
}
