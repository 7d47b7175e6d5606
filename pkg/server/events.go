package server

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"
)

// EventHeartbeat is a comment, which clients ignore.
const EventHeartbeat = ": heartbeat\n\n"

// EventStream sends server-sent events. Any goroutine may use it.
type EventStream struct {
	mu      sync.Mutex
	w       http.ResponseWriter
	control *http.ResponseController
}

// ServeEvents starts the stream and calls serve, whose context ends when the
// client leaves or the server stops. It sends heartbeats meanwhile.
func (r *Router) ServeEvents(w http.ResponseWriter, req *http.Request, serve func(context.Context, *EventStream)) {
	ctx, cancel := context.WithCancel(req.Context())
	defer cancel()
	defer context.AfterFunc(r.Stopping, cancel)()
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	s := &EventStream{w: w, control: http.NewResponseController(w)}
	beat := func() {
		if s.Write([]byte(EventHeartbeat)) != nil || s.Flush() != nil {
			cancel()
		}
	}
	beat()
	defer Every(Heartbeat, beat)()
	serve(ctx, s)
}

// Since returns where a client wants to resume. A browser that reconnects
// repeats its old address, so the header counts for more than the parameter.
func Since(req *http.Request) string {
	if id := req.Header.Get("Last-Event-ID"); id != "" {
		return id
	}
	return req.URL.Query().Get("since")
}

// AppendEvent encodes an event whose data is one line.
func AppendEvent(b []byte, id int64, data []byte) []byte {
	return fmt.Appendf(b, "id: %d\ndata: %s\n\n", id, data)
}

// Write queues encoded events until Flush.
func (s *EventStream) Write(events []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.control.SetWriteDeadline(time.Now().Add(WriteTimeout)); err != nil {
		return err
	}
	_, err := s.w.Write(events)
	return err
}

// Flush sends what is queued.
func (s *EventStream) Flush() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.control.Flush()
}
