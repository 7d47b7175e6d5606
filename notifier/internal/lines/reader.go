package lines

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"regexp"
	"slices"
	"time"
)

// Some clients send a command with no line end and wait. Silence tells them
// from a line that is still arriving: the more it looks like a whole command
// that was sent in one go, the less silence it takes.
const (
	shortSilence = 700 * time.Millisecond
	longSilence  = 2500 * time.Millisecond
)

var (
	wholeCommand = regexp.MustCompile(`(?i)^\s*(list|(subscribe|unsubscribe|auth)\s+\S+|subscribe\s+\S+\s+\S+|publish\s+\S+\s+[^{\s].*)$`)
	jsonPublish  = regexp.MustCompile(`(?i)^\s*publish\s+\S+\s+\{`)
	// negotiation is what telnet sends of its own accord (RFC 854).
	negotiation = []byte{0xff}
)

// errTooLong is returned once for a line over the limit, whose rest is skipped.
var errTooLong = errors.New("line too long")

// reader splits a connection into commands.
type reader struct {
	conn  net.Conn
	limit int

	buffer    []byte
	searched  int  // how much of the buffer has no line end
	pieces    int  // reads that the unfinished line took
	endsLines bool // the client has sent a line end
	skipping  bool
}

// hasLine reports whether next would return without waiting.
func (r *reader) hasLine() bool { return bytes.IndexByte(r.buffer, '\n') >= 0 }

// next returns a command, which is valid until the following call. With
// errTooLong it returns the line's start.
func (r *reader) next() ([]byte, error) {
	for {
		end := bytes.IndexByte(r.buffer[r.searched:], '\n')
		if end >= 0 {
			end, r.endsLines = end+r.searched, true
		}
		switch r.searched = len(r.buffer); {
		case r.skipping && end >= 0:
			r.take(end + 1)
			r.skipping = false
			continue
		case r.skipping:
			r.take(len(r.buffer))
		case end > r.limit || end < 0 && len(r.buffer) > r.limit:
			r.skipping = true
			return r.take(r.limit), errTooLong
		case end >= 0:
			return r.take(end + 1), nil
		case !r.endsLines && r.isWholeJSON():
			return r.take(len(r.buffer)), nil
		}
		// A line that a dying connection cut short is no command, if others had their end.
		if err := r.fill(); errors.Is(err, os.ErrDeadlineExceeded) || err == io.EOF && len(r.buffer) > 0 && !r.endsLines {
			r.skipping = false
			return r.take(len(r.buffer)), nil
		} else if err != nil {
			return nil, err
		}
	}
}

func (r *reader) take(n int) []byte {
	line := r.buffer[:n]
	if r.buffer, r.searched, r.pieces = r.buffer[n:], 0, 1; len(r.buffer) == 0 {
		r.buffer, r.pieces = nil, 0
	}
	for len(line) >= 3 && bytes.HasPrefix(line, negotiation) && 0xfb <= line[1] && line[1] <= 0xfe {
		line = line[3:]
	}
	return bytes.TrimRight(line, "\r\n")
}

func (r *reader) isWholeJSON() bool {
	if !bytes.HasSuffix(r.buffer, []byte("}")) {
		return false
	}
	start := jsonPublish.Find(r.buffer)
	return start != nil && json.Valid(r.buffer[len(start)-1:])
}

// fill reads more, or fails with a deadline once what it has should count as a command.
func (r *reader) fill() error {
	var deadline time.Time
	switch {
	case r.endsLines:
	case r.pieces == 1 && wholeCommand.Match(r.buffer):
		deadline = time.Now().Add(shortSilence)
	case len(r.buffer) > 0 || r.skipping:
		deadline = time.Now().Add(longSilence)
	}
	if err := r.conn.SetReadDeadline(deadline); err != nil {
		return err
	}
	room := 512 // small while idle, since most connections only listen
	if len(r.buffer) > 0 {
		room = 32 << 10
	}
	r.buffer = slices.Grow(r.buffer, room)
	n, err := r.conn.Read(r.buffer[len(r.buffer):cap(r.buffer)])
	if filled := len(r.buffer)+n == cap(r.buffer); !filled { // a full read was cut by us, not by the client
		r.pieces++
	}
	r.buffer = r.buffer[:len(r.buffer)+n]
	return err
}
