package client

import (
	"context"
	"encoding/json"
	"strconv"

	"github.com/newslett/newslett/pkg/api"
)

// Search returns the page after a cursor, or the first if that is empty.
func (c *Client) Search(ctx context.Context, query string, limit int, cursor string) (api.Results, error) {
	return call[api.Results](ctx, c, "GET", withQuery(api.Prefix+"/search", "q", query, "limit", strconv.Itoa(limit), "cursor", cursor), nil)
}

// Explain says how a query is read.
func (c *Client) Explain(ctx context.Context, query string) (api.Explanation, error) {
	return call[api.Explanation](ctx, c, "GET", withQuery(api.Prefix+"/search/explain", "q", query), nil)
}

// Article returns one article with its whole text.
func (c *Client) Article(ctx context.Context, id uint32) (api.FullArticle, error) {
	return call[api.FullArticle](ctx, c, "GET", api.Prefix+"/articles/"+strconv.Itoa(int(id)), nil)
}

// Watch passes each match of a query to found, once and in order, from the
// place that the stream names. It returns when ctx ends or found fails.
func (c *Client) Watch(ctx context.Context, query string, stream Stream, found func(api.Article) error) error {
	path := func(since string) string { return withQuery(api.Prefix+"/search/stream", "q", query, "since", since) }
	return c.follow(ctx, path, stream, func(data []byte) error {
		var event api.Event
		if err := json.Unmarshal(data, &event); err != nil || event.Article == nil {
			return err
		}
		return found(*event.Article)
	})
}
