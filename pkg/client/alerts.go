package client

import (
	"context"
	"io"
	"net/url"
	"strconv"

	"github.com/newslett/newslett/pkg/api"
)

func alertPath(id string) string { return api.AlertsPath + "/" + url.PathEscape(id) }

// Alerts lists the caller's alerts, oldest first.
func (c *Client) Alerts(ctx context.Context) ([]api.SavedAlert, error) {
	return call[[]api.SavedAlert](ctx, c, "GET", api.AlertsPath, nil)
}

// Alert returns one alert.
func (c *Client) Alert(ctx context.Context, id string) (api.SavedAlert, error) {
	return call[api.SavedAlert](ctx, c, "GET", alertPath(id), nil)
}

// AddAlert saves an alert, which starts at once.
func (c *Client) AddAlert(ctx context.Context, alert api.Alert) (api.SavedAlert, error) {
	return call[api.SavedAlert](ctx, c, "POST", api.AlertsPath, alert)
}

// ReplaceAlert edits, pauses or resumes an alert.
func (c *Client) ReplaceAlert(ctx context.Context, id string, alert api.Alert) (api.SavedAlert, error) {
	return call[api.SavedAlert](ctx, c, "PUT", alertPath(id), alert)
}

// RemoveAlert deletes an alert, with its inbox and whatever it had yet to send.
func (c *Client) RemoveAlert(ctx context.Context, id string) error {
	return c.Call(ctx, "DELETE", alertPath(id), nil, nil)
}

// ReplaceAtomURL gives an alert's Atom feed a new address, and ends the old one.
func (c *Client) ReplaceAtomURL(ctx context.Context, id string) (api.SavedAlert, error) {
	return call[api.SavedAlert](ctx, c, "POST", alertPath(id)+"/atom", nil)
}

// Inbox returns an alert's matches after an id, earliest first.
func (c *Client) Inbox(ctx context.Context, id string, since uint32, limit int) (api.Inbox, error) {
	return call[api.Inbox](ctx, c, "GET", withQuery(alertPath(id)+"/articles", "since", strconv.Itoa(int(since)), "limit", strconv.Itoa(limit)), nil)
}

// LatestMatches returns an alert's matches before an id, latest first. Zero asks for the very latest.
func (c *Client) LatestMatches(ctx context.Context, id string, before uint32, limit int) (api.Inbox, error) {
	return call[api.Inbox](ctx, c, "GET", withQuery(alertPath(id)+"/articles", "order", "latest", "before", strconv.Itoa(int(before)), "limit", strconv.Itoa(limit)), nil)
}

// Deliveries returns the page of an alert's delivery log after a cursor, or the first if that is empty.
func (c *Client) Deliveries(ctx context.Context, id, cursor string) (api.Deliveries, error) {
	return call[api.Deliveries](ctx, c, "GET", withQuery(alertPath(id)+"/deliveries", "cursor", cursor), nil)
}

// Redeliver sends a message again, under the same id.
func (c *Client) Redeliver(ctx context.Context, id, delivery string) (api.Delivery, error) {
	return call[api.Delivery](ctx, c, "POST", alertPath(id)+"/deliveries/"+url.PathEscape(delivery), nil)
}

// TestAlert sends a test message, and returns how each destination took it.
func (c *Client) TestAlert(ctx context.Context, id string, test api.AlertTest) (api.Deliveries, error) {
	return call[api.Deliveries](ctx, c, "POST", alertPath(id)+"/test", test)
}

// Report counts the matches of an alert's query from one day to another, such
// as 2026-01-31. Without them it covers the last 30 days.
func (c *Client) Report(ctx context.Context, id, from, to string) (api.Report, error) {
	return call[api.Report](ctx, c, "GET", withQuery(alertPath(id)+"/report", "from", from, "to", to), nil)
}

// WriteReport is Report as a file, in the format csv or html.
func (c *Client) WriteReport(ctx context.Context, w io.Writer, id, from, to, format string) error {
	return c.Call(ctx, "GET", withQuery(alertPath(id)+"/report", "from", from, "to", to, "format", format), nil, w)
}

// Forecast reports on the last 30 days for a query that is not saved yet.
func (c *Client) Forecast(ctx context.Context, query, timeZone string) (api.Report, error) {
	return call[api.Report](ctx, c, "GET", withQuery(api.Prefix+"/search/report", "q", query, "timeZone", timeZone), nil)
}

// SearchStories is Search with the copies of each story folded into one.
func (c *Client) SearchStories(ctx context.Context, query string, limit int, cursor string) (api.Results, error) {
	return call[api.Results](ctx, c, "GET", withQuery(api.Prefix+"/search", "q", query, "limit", strconv.Itoa(limit), "cursor", cursor, "collapse", "true"), nil)
}
