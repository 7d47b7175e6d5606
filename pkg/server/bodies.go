package server

import (
	"io"
	"net/http"
	"time"
)

// Upload returns a request's body, which may take any time so long as it does not stall.
func Upload(w http.ResponseWriter, req *http.Request) io.ReadCloser {
	return upload{req.Body, http.NewResponseController(w)}
}

type upload struct {
	io.ReadCloser
	control *http.ResponseController
}

func (u upload) Read(p []byte) (int, error) {
	if err := u.control.SetReadDeadline(time.Now().Add(readTimeout)); err != nil {
		return 0, err
	}
	n, err := u.ReadCloser.Read(p)
	if err == io.EOF { // what reads on is net/http, to notice a client that leaves
		_ = u.control.SetReadDeadline(time.Time{}) // fails only if it has
	}
	return n, err
}

// Static returns a handler that always gives the same content.
func Static(contentType string, content []byte) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, _ *http.Request) error {
		w.Header().Set("Content-Type", contentType)
		_, _ = w.Write(content) // fails only if the client has left
		return nil
	}
}
