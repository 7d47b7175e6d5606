package server

import (
	"context"
	"errors"
	"io"
	"net/http"
	"runtime/debug"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/problem"
)

const (
	// Heartbeat is how often an idle stream shows that it is alive.
	Heartbeat = 30 * time.Second
	// WriteTimeout is how long a client may refuse to read before it is dropped.
	WriteTimeout = time.Minute
)

// Socket is a WebSocket. One goroutine may read it, and any may write.
type Socket struct {
	conn    *websocket.Conn
	writing sync.Mutex
}

var writeBuffers sync.Pool

// Upgrade turns a request into a WebSocket, or else answers it with an error.
func Upgrade(w http.ResponseWriter, req *http.Request) (*websocket.Conn, error) {
	upgrader := websocket.Upgrader{
		ReadBufferSize:  512,
		WriteBufferPool: &writeBuffers,
		CheckOrigin:     func(*http.Request) bool { return true }, // the guard has seen to that
		Error: func(w http.ResponseWriter, _ *http.Request, status int, _ error) {
			WriteProblem(w, newProblem(status, "this address takes a WebSocket connection"))
		},
	}
	return upgrader.Upgrade(w, req, nil)
}

// HandleSocket adds a route that is ServeSocket and no more. Its request ends
// at once, so an idle connection keeps none of net/http's buffers or stack.
func (r *Router) HandleSocket(route Route, serve func(context.Context, *Socket)) {
	route.Method, route.Status, route.Stream, route.outlivesRequest = http.MethodGet, http.StatusSwitchingProtocols, true, true
	r.HandleRaw(route, Raw{}, func(w http.ResponseWriter, req *http.Request) error {
		caller := auth.From(req.Context())
		ctx, release, err := r.Guard.Streams.Hold(auth.With(context.Background(), caller), caller)
		if err != nil {
			return err
		}
		conn, err := Upgrade(w, req)
		if err != nil {
			release()
			return nil
		}
		go func() {
			defer release()
			defer r.survivePanic()
			r.runSocket(ctx, conn, serve)
		}()
		return nil
	})
}

// survivePanic does for a goroutine what net/http does for a handler.
func (r *Router) survivePanic() {
	if cause := recover(); cause != nil {
		r.Log.Error("a socket caused a panic", "cause", cause, "stack", string(debug.Stack()))
	}
}

// ServeSocket upgrades the request and calls serve, whose context ends when the
// connection fails or the server stops. It pings the client meanwhile.
func (r *Router) ServeSocket(w http.ResponseWriter, req *http.Request, serve func(context.Context, *Socket)) {
	if conn, err := Upgrade(w, req); err == nil {
		r.runSocket(req.Context(), conn, serve)
	}
}

func (r *Router) runSocket(signedIn context.Context, conn *websocket.Conn, serve func(context.Context, *Socket)) {
	s := &Socket{conn: conn}
	defer conn.Close()
	ctx, cancel := context.WithCancel(signedIn)
	defer cancel()
	defer context.AfterFunc(r.Stopping, func() { s.Close(websocket.CloseGoingAway, "the server is stopping") })()
	defer context.AfterFunc(signedIn, func() { s.Close(websocket.ClosePolicyViolation, "signed out") })()
	defer Every(Heartbeat, func() {
		if conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(WriteTimeout)) != nil {
			conn.Close()
		}
	})()
	serve(ctx, s)
}

// Read returns the next message. One over the limit is skipped with a
// problem.Error, after which the socket is still usable.
func (s *Socket) Read(limit int64) ([]byte, error) {
	_, reader, err := s.conn.NextReader()
	if err != nil {
		return nil, err
	}
	message, err := io.ReadAll(io.LimitReader(reader, limit+1))
	if int64(len(message)) > limit {
		return nil, errors.Join(err, problem.TooLarge.Errorf("the frame is larger than the limit of %d bytes (max-body-bytes)", limit))
	}
	return message, err
}

// Write sends a text message.
func (s *Socket) Write(message []byte) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	_ = s.conn.SetWriteDeadline(time.Now().Add(WriteTimeout)) // only stores the time
	return s.conn.WriteMessage(websocket.TextMessage, message)
}

// Close tells the client why, if it still listens, and makes Read fail.
func (s *Socket) Close(code int, reason string) {
	_ = s.conn.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(code, reason), time.Now().Add(time.Second))
	s.conn.Close()
}

// Every calls beat at intervals until stop. Between beats it needs no goroutine.
func Every(interval time.Duration, beat func()) (stop func()) {
	var mu sync.Mutex
	var timer *time.Timer
	mu.Lock()
	defer mu.Unlock()
	timer = time.AfterFunc(interval, func() {
		mu.Lock()
		defer mu.Unlock()
		if timer != nil {
			beat()
			timer.Reset(interval)
		}
	})
	return func() {
		mu.Lock()
		defer mu.Unlock()
		timer.Stop()
		timer = nil
	}
}
