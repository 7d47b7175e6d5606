// Package client calls Newslett's HTTP API.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/newslett/newslett/pkg/api"
)

// Client talks to one server. An error that the server sent is an *api.Problem.
type Client struct {
	// Server is a base URL, such as http://localhost:3003.
	Server string
	// Token may be empty in local mode.
	Token string
	// Header is added to each request. It can set the Host.
	Header http.Header
	// HTTP makes the requests. Nil is http.DefaultClient.
	HTTP *http.Client
}

// Ready returns nil if the server can answer correctly.
func (c *Client) Ready(ctx context.Context) error { return c.Call(ctx, "GET", "/status", nil, nil) }

// Call makes any call. The body is sent as it is if it is an io.Reader, and
// else as JSON; the answer is copied to an io.Writer, and else decoded. Either may be nil.
func (c *Client) Call(ctx context.Context, method, path string, body, answer any) error {
	response, err := c.open(ctx, method, path, body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch answer := answer.(type) {
	case nil:
		_, err = io.Copy(io.Discard, response.Body)
	case io.Writer:
		_, err = io.Copy(answer, response.Body)
	default:
		err = json.NewDecoder(response.Body).Decode(answer)
	}
	return err
}

func call[T any](ctx context.Context, c *Client, method, path string, body any) (answer T, err error) {
	err = c.Call(ctx, method, path, body, &answer)
	return answer, err
}

func (c *Client) open(ctx context.Context, method, path string, body any) (*http.Response, error) {
	reader, isReader := body.(io.Reader)
	if !isReader && body != nil {
		encoded, err := json.Marshal(body)
		if err != nil {
			return nil, err
		}
		reader = bytes.NewReader(encoded)
	}
	req, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.Server, "/")+path, reader)
	if err != nil {
		return nil, err
	}
	req.Header = c.header()
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	response, err := cmp.Or(c.HTTP, http.DefaultClient).Do(req)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("no answer from Newslett at %s: %w", c.Server, wrapped.Err)
	}
	if response.StatusCode/100 == 2 {
		return response, nil
	}
	return nil, refusalIn(response)
}

func (c *Client) header() http.Header {
	header := http.Header{}
	maps.Copy(header, c.Header)
	if c.Token != "" {
		header.Set("Authorization", "Bearer "+c.Token)
	}
	return header
}

func refusalIn(response *http.Response) *api.Problem {
	defer response.Body.Close()
	p := &api.Problem{Status: response.StatusCode, Detail: "the server answered " + response.Status}
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(p) // a proxy's error page is not JSON
	return p
}

// withQuery adds those of the parameters, in pairs of name and value, that have a value.
func withQuery(path string, pairs ...string) string {
	values := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			values.Set(pairs[i], pairs[i+1])
		}
	}
	return path + "?" + values.Encode()
}
