package api

import "encoding/json"

// Devices is one page of the devices that have a notification pending.
type Devices struct {
	Total int      `json:"total"`
	IDs   []string `json:"ids" doc:"Sorted."`
}

// Published acknowledges a message that is stored.
type Published struct {
	Body string `json:"body"`
	ID   int64  `json:"id" doc:"Each channel counts its messages from 1."`
}

// Channels lists the channels that have been subscribed or published to.
type Channels struct {
	Channels []string `json:"channels" doc:"Sorted."`
}

// Message is what a channel's subscriber receives. If Error is set it is a
// notice instead, and Body explains it.
type Message struct {
	Command string          `json:"command,omitempty"`
	Error   string          `json:"error,omitempty"`
	Channel string          `json:"channel"`
	ID      int64           `json:"id,omitempty"`
	Action  string          `json:"action"`
	Body    json.RawMessage `json:"body"`
}

// Text returns the body itself if it is a string, and else its JSON.
func (m Message) Text() string {
	var text string
	if json.Unmarshal(m.Body, &text) != nil {
		return string(m.Body)
	}
	return text
}
