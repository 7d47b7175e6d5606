package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/wake"
)

// Stream says how to follow a stream of events.
type Stream struct {
	// Since is the id to start after, or "now". Empty is the stream's default.
	Since string
	// Interrupted, if set, is told why the stream is about to be reopened.
	Interrupted func(error)
	// Reached, if set, is told each id to resume from. The first comes as soon as the stream is live.
	Reached func(id string)
}

// silenceLimit is two missed heartbeats, after which a connection is taken for dead.
const silenceLimit = 75 * time.Second

// follow reads server-sent events, and after a break resumes from the last id.
// Only a first connection that fails, or a refusal, is an error.
func (c *Client) follow(ctx context.Context, path func(since string) string, stream Stream, handle func(data []byte) error) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = 200*time.Millisecond, 10*time.Second
	for connected := false; ; {
		var handleErr error
		opened, err := c.readEvents(ctx, path(stream.Since), func(id string, data []byte) bool {
			if len(data) > 0 {
				handleErr = handle(data)
			}
			if stream.Since = cmp.Or(id, stream.Since); id != "" && stream.Reached != nil && handleErr == nil {
				stream.Reached(id)
			}
			return handleErr == nil
		})
		if opened {
			connected = true
			pauses.Reset()
		}
		refusal, refused := errors.AsType[*api.Problem](err)
		if handleErr != nil || ctx.Err() != nil || !connected || refused && refusal.Status < http.StatusInternalServerError {
			return cmp.Or(handleErr, ctx.Err(), err)
		}
		if stream.Interrupted != nil {
			stream.Interrupted(err)
		}
		wake.Sleep(ctx, pauses.NextBackOff())
	}
}

func (c *Client) readEvents(ctx context.Context, path string, handle func(id string, data []byte) bool) (opened bool, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(silenceLimit, cancel)
	defer silence.Stop()
	response, err := c.open(ctx, "GET", path, nil)
	if err != nil {
		return false, err
	}
	defer response.Body.Close()

	var id string
	var data []byte
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		silence.Stop() // the handler may take its time
		switch field, value, _ := bytes.Cut(lines.Bytes(), []byte(": ")); {
		case string(field) == "id":
			id = string(value)
		case string(field) == "data":
			data = append(data, value...)
		case len(lines.Bytes()) == 0: // only now is the event known to be whole
			if !handle(id, data) {
				return true, nil
			}
			id, data = "", data[:0]
		}
		silence.Reset(silenceLimit)
	}
	return true, cmp.Or(lines.Err(), errors.New("the server closed the stream"))
}
