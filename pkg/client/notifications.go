package client

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"github.com/newslett/newslett/pkg/api"
)

func notificationPath(device, service string) string {
	path := "/notifications/" + url.PathEscape(device)
	if service != "" {
		path += "/" + url.PathEscape(service)
	}
	return path
}

// Devices lists some of the caller's devices that have a notification pending.
func (c *Client) Devices(ctx context.Context, offset, count int) (api.Devices, error) {
	return call[api.Devices](ctx, c, "GET", withQuery("/notifications", "offset", strconv.Itoa(offset), "count", strconv.Itoa(count)), nil)
}

// Pending returns the services that wait for a device, and whether anything does.
func (c *Client) Pending(ctx context.Context, device string) (services []string, waiting bool, err error) {
	services, err = call[[]string](ctx, c, "GET", notificationPath(device, ""), nil)
	if p, ok := errors.AsType[*api.Problem](err); ok && p.Status == http.StatusNotFound {
		return nil, false, nil
	}
	return services, err == nil, err
}

// Notify leaves a notification for a device. The service may be empty.
func (c *Client) Notify(ctx context.Context, device, service string) error {
	return c.Call(ctx, "POST", notificationPath(device, service), nil, nil)
}

// ClearNotification removes one service's notification, or with no service, all.
func (c *Client) ClearNotification(ctx context.Context, device, service string) error {
	return c.Call(ctx, "DELETE", notificationPath(device, service), nil, nil)
}
