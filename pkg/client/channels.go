package client

import (
	"context"
	"encoding/json"
	"net/url"

	"github.com/newslett/newslett/pkg/api"
)

// Channels lists the caller's channels.
func (c *Client) Channels(ctx context.Context) (api.Channels, error) {
	return call[api.Channels](ctx, c, "GET", "/channels", nil)
}

// Publish stores a message on a channel. Its body can be any JSON value.
func (c *Client) Publish(ctx context.Context, channel, action string, body any) (api.Published, error) {
	return call[api.Published](ctx, c, "POST", "/publish/"+url.PathEscape(channel), map[string]any{"action": action, "body": body})
}

// Subscribe passes each message of a channel to received, once and in order,
// together with its JSON. It returns when ctx ends or received fails.
func (c *Client) Subscribe(ctx context.Context, channel string, stream Stream, received func(m api.Message, raw []byte) error) error {
	path := func(since string) string {
		return withQuery("/channels/"+url.PathEscape(channel)+"/sse", "since", since)
	}
	return c.follow(ctx, path, stream, func(data []byte) error {
		var m api.Message
		if err := json.Unmarshal(data, &m); err != nil {
			return err
		}
		return received(m, data)
	})
}
