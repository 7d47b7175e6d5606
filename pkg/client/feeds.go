package client

import (
	"context"
	"io"
	"strconv"

	"github.com/newslett/newslett/pkg/api"
)

const feedsPath = api.Prefix + "/feed/rss"

// Feeds lists the caller's feeds.
func (c *Client) Feeds(ctx context.Context) ([]api.FeedHealth, error) {
	return call[[]api.FeedHealth](ctx, c, "GET", feedsPath, nil)
}

// BrowseFeeds returns a part of the caller's feeds. With a limit of 0 it only counts.
func (c *Client) BrowseFeeds(ctx context.Context, q api.FeedQuery) (api.FeedPage, error) {
	return call[api.FeedPage](ctx, c, "GET", withQuery(api.Prefix+"/feed/health", "q", q.Text, "name", q.Name, "category", q.Category,
		"show", q.Show, "sort", q.Sort, "offset", strconv.Itoa(q.Offset), "limit", strconv.Itoa(q.Limit)), nil)
}

// AddFeed follows a feed. Its first poll starts at once, but is not waited for.
func (c *Client) AddFeed(ctx context.Context, feed api.Feed) error {
	return c.Call(ctx, "POST", feedsPath, feed, nil)
}

// PreviewFeed shows what a feed's first entries would become, and stores nothing.
func (c *Client) PreviewFeed(ctx context.Context, feed api.Feed) (api.Preview, error) {
	return call[api.Preview](ctx, c, "POST", api.Prefix+"/feed/preview", api.PreviewRequest{
		URL: feed.URL, ContentLocation: feed.ContentLocation, ContentDomSelector: feed.ContentDomSelector, ExternalLink: feed.ExternalLink,
	})
}

// ReplaceFeed replaces the settings of the feed with the same name.
func (c *Client) ReplaceFeed(ctx context.Context, feed api.Feed) error {
	return c.Call(ctx, "PUT", feedsPath, feed, nil)
}

// ChangeFeeds sets the same thing on many feeds.
func (c *Client) ChangeFeeds(ctx context.Context, change api.FeedChange) (api.Changed, error) {
	return call[api.Changed](ctx, c, "PATCH", feedsPath, change)
}

// RemoveFeed stops following a feed, or several.
func (c *Client) RemoveFeed(ctx context.Context, removal api.FeedRemoval) error {
	return c.Call(ctx, "DELETE", feedsPath, removal, nil)
}

// Refresh polls one feed, or all if the name is empty, and waits for the result.
func (c *Client) Refresh(ctx context.Context, name string) (api.Refreshed, error) {
	return call[api.Refreshed](ctx, c, "POST", api.Prefix+"/feed/refresh", api.Refresh{Name: name})
}

// RefreshFeeds is Refresh for several feeds.
func (c *Client) RefreshFeeds(ctx context.Context, names []string) (api.Refreshed, error) {
	return call[api.Refreshed](ctx, c, "POST", api.Prefix+"/feed/refresh", api.Refresh{Names: names})
}

// ImportOPML follows the feeds of an OPML document.
func (c *Client) ImportOPML(ctx context.Context, document io.Reader, contentLocation string) (api.Imported, error) {
	return call[api.Imported](ctx, c, "POST", withQuery(api.Prefix+"/feed/opml", "contentLocation", contentLocation), document)
}

// ExportOPML writes the caller's feeds as OPML.
func (c *Client) ExportOPML(ctx context.Context, to io.Writer) error {
	return c.Call(ctx, "GET", api.Prefix+"/feed/opml", nil, to)
}

// ImportArticles stores JSON Lines as the articles of a feed.
func (c *Client) ImportArticles(ctx context.Context, feed, language string, lines io.Reader) (api.Imported, error) {
	return call[api.Imported](ctx, c, "POST", withQuery(api.Prefix+"/feed/articles", "feed", feed, "language", language), lines)
}
