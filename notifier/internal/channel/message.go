package channel

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/names"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/server"
)

// ID is a channel as it is stored. A member's has "~", the member and "/" before
// its name, so it never meets one that the operator used before they signed up.
type ID string

// IDOf returns the id of a member's channel, or with no member, of the operator's.
func IDOf(member, name string) ID {
	if member == "" {
		return ID(name)
	}
	return ID("~" + member + "/" + name)
}

// Named returns the channel that a caller means, if the caller has the scope and may use it.
func Named(ctx context.Context, accounts *auth.Accounts, caller auth.Caller, scope auth.Scope, name string) (ID, error) {
	if err := caller.May(scope); err != nil {
		return "", err
	}
	member, err := names.Channel(ctx, accounts, caller, name)
	return IDOf(member, name), err
}

// member returns "" for a channel of the operator's.
func (id ID) member() string {
	if member, _, found := strings.Cut(string(id[1:]), "/"); found {
		return member
	}
	return ""
}

func (id ID) name() string { return string(id[strings.IndexByte(string(id), '/')+1:]) }

// Content is a message as its publisher gave it: a JSON object on one line.
type Content []byte

// Read takes a JSON object with an action and a body, or else any text.
func (h *Hub) Read(message []byte, isText bool) (Content, error) {
	switch {
	case len(message) > h.limits.MaxMessageBytes:
		return nil, problem.TooLarge.Errorf("the message is larger than the limit of %d bytes (max-message-bytes)", h.limits.MaxMessageBytes)
	case !utf8.Valid(message):
		return nil, problem.Invalid.Errorf("a message must be UTF-8 text")
	case len(bytes.TrimSpace(message)) == 0:
		return nil, problem.Invalid.Errorf(`the message is empty; send text, or {"action":…,"body":…}`)
	}
	message = bytes.TrimPrefix(message, []byte("\ufeff"))
	if isText || !bytes.HasPrefix(bytes.TrimSpace(message), []byte("{")) {
		return compact(map[string]string{"action": "", "body": string(message)}), nil
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(message, &fields); err != nil {
		return nil, problem.Invalid.Errorf("the message starts like JSON but is not valid: %v", err)
	}
	action, body := fields["action"], fields["body"]
	if action == nil || string(action) == "null" {
		action = []byte(`""`)
	}
	if action[0] != '"' {
		return nil, problem.Invalid.Errorf("action must be a string")
	}
	delete(fields, "action")
	if delete(fields, "body"); len(fields) > 0 { // some other object: none of it may be lost
		body = message
	}
	return compact(map[string]json.RawMessage{"action": action, "body": body}), nil
}

func compact(value any) []byte {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // its parts are strings, or came from the decoder
	return bytes.TrimSuffix(b.Bytes(), []byte("\n"))
}

// Format is how messages are framed on a connection.
type Format int

const (
	Lines Format = iota
	WebSocket
	Events
	formats
)

// frame appends one JSON document, after which the subscriber is at an id.
func (f Format) frame(b []byte, id int64, document []byte) []byte {
	const finalText, twoByteLength, eightByteLength = 0x81, 126, 127 // RFC 6455, section 5.2
	switch size := len(document); {
	case f == Lines:
		return append(append(b, document...), '\n')
	case f == Events:
		return server.AppendEvent(b, id, document)
	case size < twoByteLength:
		b = append(b, finalText, byte(size))
	case size < 1<<16:
		b = binary.BigEndian.AppendUint16(append(b, finalText, twoByteLength), uint16(size))
	default:
		b = binary.BigEndian.AppendUint64(append(b, finalText, eightByteLength), uint64(size))
	}
	return append(b, document...)
}

// run is consecutive messages of one channel.
type run struct {
	first    int64
	contents []Content
	// frames and starts hold the run as each format has needed it.
	frames [formats][]byte
	starts [formats][]int
}

func (r *run) last() int64 { return r.first + int64(len(r.contents)) - 1 }

func (r *run) size() (bytes int) {
	for _, content := range r.contents {
		bytes += len(content) + 64
	}
	return bytes
}

// after returns the frames of the messages after an id. Each is encoded once,
// however many subscribers get it.
func (r *run) after(id int64, channel ID, f Format) []byte {
	if r.frames[f] == nil {
		r.frames[f] = make([]byte, 0, r.size()+len(channel)*len(r.contents))
		prefix := []byte(`{"command":"publish","channel":"` + channel.name() + `","id":`)
		document := prefix
		for i, content := range r.contents {
			document = append(append(strconv.AppendInt(document[:len(prefix)], r.first+int64(i), 10), ','), content[1:]...)
			r.starts[f] = append(r.starts[f], len(r.frames[f]))
			r.frames[f] = f.frame(r.frames[f], r.first+int64(i), document)
		}
	}
	return r.frames[f][r.starts[f][max(0, id+1-r.first)]:]
}

func expiryNotice(channel ID, after, through int64, f Format) []byte {
	return f.frame(nil, through, compact(map[string]any{
		"error": "expired", "channel": channel.name(),
		"body": fmt.Sprintf("messages %d to %d are too old and no longer kept; going on from the next", after+1, through),
	}))
}

func restoreNotice(channel ID, after, through int64, f Format) []byte {
	return f.frame(nil, through, compact(map[string]any{
		"error": "restored", "channel": channel.name(),
		"body": fmt.Sprintf("the store was restored from a backup, and any messages from %d to %d are lost; going on from the next", after+1, through),
	}))
}
