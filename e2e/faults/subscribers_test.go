package faults

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/gorilla/websocket"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/client"
	"github.com/newslett/newslett/pkg/wake"
)

func articleEntry(a api.Article) entry  { return entry{key: a.Title, id: int64(a.ID)} }
func jobEntry(m api.Message) entry      { return entry{key: m.Text(), id: m.ID} }
func chatEntry(m api.ChatMessage) entry { return entry{key: m.Text, id: m.ID} }

// addSubscribers follows each flow by pkg/client's event stream, and by a WebSocket.
func (tr *traffic) addSubscribers() {
	for _, f := range []*flow{tr.ferries, tr.trams, tr.imports} {
		tr.subscribe(f.newReader("event stream", onceInOrder), func(ctx context.Context, since int64, got func(entry)) error {
			return tr.operator.Watch(ctx, f.name, after(since), func(a api.Article) error { got(articleEntry(a)); return nil })
		})
		tr.subscribe(f.newReader("WebSocket", onceInOrder), func(ctx context.Context, since int64, got func(entry)) error {
			command := map[string]any{"op": "subscribe", "id": 1, "query": f.name, "since": since}
			return listen(ctx, tr.operator, "/subscribe", command, func(event api.Event) {
				if event.Article != nil {
					got(articleEntry(*event.Article))
				}
			})
		})
	}

	tr.subscribe(tr.jobs.newReader("event stream", onceInOrder), func(ctx context.Context, since int64, got func(entry)) error {
		return tr.operator.Subscribe(ctx, channel, after(since), func(m api.Message, _ []byte) error { got(jobEntry(m)); return nil })
	})
	tr.subscribe(tr.jobs.newReader("WebSocket", onceInOrder), func(ctx context.Context, since int64, got func(entry)) error {
		return listen(ctx, tr.operator, fmt.Sprint("/channels/", channel, "/ws?since=", since), nil, func(m api.Message) { got(jobEntry(m)) })
	})

	hear := func(event api.ChatEvent, got func(entry)) {
		if event.Message != nil {
			got(chatEntry(*event.Message))
		}
	}
	tr.subscribe(tr.chat.newReader("event stream", onceInOrder), func(ctx context.Context, since int64, got func(entry)) error {
		return tr.members[0].WatchChats(ctx, after(since), func(event api.ChatEvent) error { hear(event, got); return nil })
	})
	tr.subscribe(tr.chat.newReader("WebSocket", onceInOrder), func(ctx context.Context, since int64, got func(entry)) error {
		return listen(ctx, tr.members[1], fmt.Sprint(api.ChatSocketPath, "?since=", since), nil, func(event api.ChatEvent) { hear(event, got) })
	})
}

func after(id int64) client.Stream { return client.Stream{Since: fmt.Sprint(id)} }

// subscribe connects again whenever a connection ends, from the last id that it got.
func (tr *traffic) subscribe(r *reader, connect func(ctx context.Context, since int64, got func(entry)) error) {
	tr.reading = append(tr.reading, func(ctx context.Context) {
		for since := int64(0); wake.Sleep(ctx, 250*time.Millisecond); {
			tr.judge(r.name, connect(ctx, since, func(e entry) {
				since = e.id
				r.receive(e)
			}))
		}
	})
}

// listen sends a command, if there is one, and passes on each frame.
func listen[T any](ctx context.Context, as *client.Client, path string, command any, heard func(T)) error {
	header := http.Header{}
	if as.Token != "" {
		header.Set("Authorization", "Bearer "+as.Token)
	}
	conn, refusal, err := websocket.DefaultDialer.DialContext(ctx, "ws"+as.Server[len("http"):]+path, header)
	if err != nil && refusal != nil {
		return &api.Problem{Status: refusal.StatusCode, Detail: err.Error()}
	} else if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if command != nil {
		if _, _, err = conn.ReadMessage(); err == nil { // the welcome
			err = conn.WriteJSON(command)
		}
	}
	for err == nil {
		var frame T
		if err = conn.ReadJSON(&frame); err == nil {
			heard(frame)
		}
	}
	return err
}
