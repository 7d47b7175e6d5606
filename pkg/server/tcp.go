package server

import (
	"context"
	"io"
	"net"
	"sync"
	"time"

	"github.com/newslett/newslett/pkg/wake"
)

// LoginTime is how long a TCP client that must sign in has to do so.
const LoginTime = time.Minute

// ServeTCP serves each connection until ctx ends, and then closes them all.
func (e Env) ServeTCP(ctx context.Context, listener net.Listener, serve func(context.Context, net.Conn)) {
	var connections sync.WaitGroup
	defer connections.Wait()
	context.AfterFunc(ctx, func() { listener.Close() })
	for ctx.Err() == nil {
		conn, err := listener.Accept()
		if err == nil {
			connections.Go(func() {
				defer conn.Close()
				defer context.AfterFunc(ctx, func() { conn.Close() })()
				client := PeerOf(conn)
				defer e.Meter.connect(client, -1)
				if e.Meter.connect(client, 1) {
					serve(ctx, conn)
				}
			})
		} else if ctx.Err() == nil { // out of file descriptors, most likely
			e.Log.WarnContext(ctx, "accept a connection", "err", err)
			wake.Sleep(ctx, time.Second)
		}
	}
}

// HangUp lets a client read its last reply. Closing with input unread would
// reset the connection, and could lose that.
func HangUp(conn net.Conn) {
	if half, ok := conn.(interface{ CloseWrite() error }); ok && half.CloseWrite() == nil && conn.SetReadDeadline(time.Now().Add(time.Second)) == nil {
		_, _ = io.Copy(io.Discard, conn)
	}
}
