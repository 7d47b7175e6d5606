package reader

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net"
	"sync"
	"time"

	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/server"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/wake"
)

const (
	tokenType  = "_#TOKEN#_"
	loginType  = "_#LOGIN#_"
	updateType = "_#UPDATE#_"
	addType    = "_#ADD#_"
	modifyType = "_#MODIFY#_"
	removeType = "_#REMOVE#_"
	pushType   = "_#PUSH#_"
	// errorType answers what has no type that we know.
	errorType = "_#ERROR#_"

	maxMessage = 1 << 20
)

type message[T any] struct {
	Type    string `json:"msgType"`
	Content T      `json:"content"`
}

type outcome struct {
	Result bool   `json:"result"`
	Error  string `json:"errorMsg"`
}

type connection struct {
	*Server
	conn    net.Conn
	budget  *io.LimitedReader
	in      *json.Decoder
	writing sync.Mutex

	owner  string
	pushes wake.Signal
	// sending orders the documents, and guards had.
	sending sync.Mutex
	// had is like state.Had, for this connection alone, so that each of a member's apps gets its push.
	had map[string]string
}

// Serve speaks to one app.
func (s *Server) Serve(ctx context.Context, conn net.Conn) {
	c := &connection{Server: s, conn: conn, budget: &io.LimitedReader{R: conn}, pushes: wake.NewSignal()}
	c.in = json.NewDecoder(c.budget)
	defer server.HangUp(conn)
	caller, err := c.login(ctx)
	if err != nil {
		c.send(loginType, false)
		return
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), store.Patience)
		defer cancel()
		_ = s.Guard.Credentials.SignOut(ctx, caller) // its secret was never told, so leaving it is harmless
	}()
	remembered, loadErr := s.load(ctx, caller.Owner)
	held, release, err := s.Guard.Streams.Hold(ctx, caller)
	if err == nil {
		defer release()
	}
	if c.send(loginType, err == nil && loadErr == nil); err != nil || loadErr != nil {
		return
	}
	c.owner, c.had = caller.Owner, map[string]string{}
	maps.Copy(c.had, remembered.Had)
	defer context.AfterFunc(held, func() { conn.Close() })()

	var pushing sync.WaitGroup
	defer pushing.Wait()
	ctx, cancel := context.WithCancel(held)
	defer cancel()
	pushing.Go(func() { c.push(ctx) })
	for {
		m, err := c.receive()
		if _, explained := errors.AsType[*problem.Error](err); explained {
			c.answer(ctx, errorType, err)
		}
		if err != nil {
			return
		}
		if c.Meter.Allow(server.PeerOf(conn)) {
			c.obey(ctx, m)
		} else {
			c.answer(ctx, errorType, server.ErrRate)
		}
	}
}

func (c *connection) login(ctx context.Context) (auth.Caller, error) {
	random := make([]byte, 128)
	rand.Read(random)
	token := base64.StdEncoding.EncodeToString(random)
	deadlineErr := c.conn.SetReadDeadline(time.Now().Add(server.LoginTime))
	c.send(tokenType, token)

	var login struct{ UserName, Password string }
	m, err := c.receive()
	if err := errors.Join(deadlineErr, err, json.Unmarshal(m.Content, &login), c.conn.SetReadDeadline(time.Time{})); err != nil || m.Type != loginType {
		return auth.Caller{}, errors.Join(err, errors.New("not a login"))
	}
	caller, _, err := c.Guard.Accounts.SignIn(ctx, login.UserName, decrypt(token, login.Password), server.PeerOf(c.conn), auth.Connection)
	return caller, err
}

func (c *connection) receive() (m message[json.RawMessage], err error) {
	c.budget.N = maxMessage
	err = c.in.Decode(&m)
	_, malformed := errors.AsType[*json.SyntaxError](err)
	switch _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); {
	case mistyped: // the stream is still in step
		return message[json.RawMessage]{}, nil
	case malformed:
		return m, problem.Invalid.Errorf("that is not JSON: %v", err)
	case err != nil && c.budget.N == 0:
		return m, problem.TooLarge.Errorf("the message is larger than the limit of 1 MiB")
	}
	return m, err
}

// send reports whether the message was written. If not, the connection is closed.
func (c *connection) send(kind string, content any) bool {
	c.writing.Lock()
	defer c.writing.Unlock()
	encoder := json.NewEncoder(c.conn)
	encoder.SetEscapeHTML(false)
	if errors.Join(c.conn.SetWriteDeadline(time.Now().Add(5*server.WriteTimeout)), encoder.Encode(message[any]{kind, content})) != nil {
		c.conn.Close()
		return false
	}
	return true
}

func (c *connection) answer(ctx context.Context, kind string, err error) {
	if err == nil {
		c.send(kind, outcome{Result: true})
	} else {
		c.send(kind, outcome{Error: server.Problem(ctx, c.Log, err).Detail})
	}
}
