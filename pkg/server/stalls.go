package server

import (
	"net/http"
	"slices"
	"time"
)

// readTimeout is how long a client may stall in the body of a request.
const readTimeout = time.Minute

// limitStalls drops a client that stops in the middle of its request or of the
// answer. The server's own timeouts would also end those that are merely long.
func limitStalls(w http.ResponseWriter, req *http.Request) http.ResponseWriter {
	if req.ContentLength != 0 { // net/http waits even for a body that no handler reads
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(readTimeout)) // fails only if the client has left
	}
	if req.Header.Get("Upgrade") != "" { // a socket takes the connection over
		return w
	}
	return steadyWriter{w}
}

type steadyWriter struct{ http.ResponseWriter }

func (w steadyWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w steadyWriter) Write(p []byte) (written int, err error) {
	for piece := range slices.Chunk(p, 64<<10) {
		_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(WriteTimeout)) // then the write fails too
		n, err := w.ResponseWriter.Write(piece)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}
