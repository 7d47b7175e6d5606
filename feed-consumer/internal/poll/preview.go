package poll

import (
	"context"
	"errors"
	"fmt"

	"github.com/newslett/newslett/feed-consumer/internal/feed"
	"github.com/newslett/newslett/feed-consumer/internal/fetch"
	"github.com/newslett/newslett/feed-consumer/internal/source"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/outbound"
	"github.com/newslett/newslett/pkg/problem"
)

// Preview reads a source that is not stored, and stores nothing of it.
func (p *Poller) Preview(ctx context.Context, s *source.Source) (api.Preview, error) {
	ctx = outbound.Trusting(ctx, s.NamedHost())
	response, parsed, err := p.find(ctx, s)
	if err == nil && parsed == nil {
		response.Close()
		err = errors.New("the server said that the feed has not changed, and did not send it")
	}
	if err != nil {
		return api.Preview{}, problem.Invalid.Errorf("the feed could not be read: %v", err)
	}
	response.Close()
	articles, err := p.Ingester.Preview(ctx, s, parsed)
	return api.Preview{
		Title: parsed.Title, URL: s.URL(), Entries: len(parsed.Entries), Articles: articles,
		SummariesOnly: s.Settings.ContentLocation == api.FromContent && parsed.CarriesOnlySummaries(),
	}, err
}

// find downloads a source's feed. A site's address stands for its feed's, but
// only until a feed has been read: a login page in its place later must not
// move the subscription.
func (p *Poller) find(ctx context.Context, s *source.Source) (*fetch.Response, *feed.Feed, error) {
	response, parsed, err := p.download(ctx, s, fetch.Request{URL: s.URL(), ETag: s.State.ETag, LastModified: s.State.LastModified})
	if page, ok := errors.AsType[*feed.PageError](err); ok && s.State.Hash == nil {
		for _, address := range page.Feeds[:min(len(page.Feeds), 3)] {
			if response, parsed, err = p.download(ctx, s, fetch.Request{URL: address}); err == nil {
				s.State.MovedTo = address
				break
			}
			err = fmt.Errorf("the page links to a feed that failed: %w", err)
		}
	}
	return response, parsed, err
}
