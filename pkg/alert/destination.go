package alert

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"strings"

	"github.com/newslett/newslett/pkg/api"
)

// Route stands for one owner's use of one destination, by however many alerts.
// It is what a story goes down only once, and what waits when a send fails.
type Route string

// RouteLength is that of every Route.
const RouteLength = 24

// Destination is where an alert's messages go. api.Destination explains its fields.
type Destination struct {
	Route   Route  `bson:"route"`
	Type    string `bson:"type"`
	URL     string `bson:"url,omitempty"`
	Secret  string `bson:"secret,omitempty"`
	Token   string `bson:"token,omitempty"`
	ChatID  string `bson:"chatId,omitempty"`
	Address string `bson:"address,omitempty"`
	Channel string `bson:"channel,omitempty"`
	Device  string `bson:"device,omitempty"`
}

// RouteFor returns the route that the destination is on, in an alert.
func (d *Destination) RouteFor(a *Alert) Route {
	parts := []string{a.Owner, d.Type, d.URL, d.ChatID, strings.ToLower(d.Address), d.Channel, d.Device}
	switch d.Type {
	case api.ToDevice: // each alert is a service of its own there
		parts = append(parts, a.ID.Hex())
	case api.ToTelegram: // a chat is a person, who has another with each bot
		bot, _, _ := strings.Cut(d.Token, ":")
		parts = append(parts, bot)
	}
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return Route(hex.EncodeToString(sum[:RouteLength/2]))
}

// IsForPeople reports whether a person reads the messages, and not a program.
func (d *Destination) IsForPeople() bool {
	return d.Type != api.ToWebhook && d.Type != api.ToChannel && d.Type != api.ToDevice
}

// String names the destination without its secrets. All of a URL but its host may be one.
func (d *Destination) String() string {
	var host string
	if u, err := url.Parse(d.URL); err == nil {
		host = u.Host
	}
	return cmp.Or(d.Address, d.Channel, d.Device, d.ChatID, host)
}
