// Package routes is the notifier's HTTP interface.
package routes

import (
	_ "embed"
	"net/http"
	"net/url"

	"github.com/newslett/newslett/notifier/internal/channel"
	"github.com/newslett/newslett/notifier/internal/pending"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/server"
)

// Routes holds what the handlers need.
type Routes struct {
	Board    *pending.Board
	Hub      *channel.Hub
	Accounts *auth.Accounts
}

//go:embed help.html
var help []byte

// Add puts the routes on a router.
func (h *Routes) Add(r *server.Router) {
	server.Handle(r, server.Route{Method: "GET", Path: "/notifications", ID: "listDevices", Needs: auth.Read,
		Summary: "List the devices that have a notification pending"}, h.devices)
	for _, form := range []struct{ path, id, what string }{
		{"/notifications/{device}", "Device", "a device's notifications"},
		{"/notifications/{device}/{service}", "DeviceService", "one service's notification for a device"},
	} {
		r.HandleRaw(server.Route{Method: "GET", Path: form.path, ID: "poll" + form.id, Needs: auth.Open, Unmetered: true,
			Summary: "Poll " + form.what + "; an empty 404 if there is none"}, server.Raw{Shape: []string{}}, h.poll)
		r.HandleRaw(server.Route{Method: "POST", Path: form.path, ID: "notify" + form.id, Needs: auth.Notifications, Status: http.StatusCreated,
			Summary: "Add to " + form.what}, server.Raw{}, h.write(h.Board.Add, http.StatusCreated))
		r.HandleRaw(server.Route{Method: "DELETE", Path: form.path, ID: "clear" + form.id, Needs: auth.Notifications, Status: http.StatusNoContent,
			Summary: "Clear " + form.what}, server.Raw{}, h.write(h.Board.Remove, http.StatusNoContent))
	}
	r.Shortcut("/notifications/", h.pollDevice)

	since := map[string]string{"since": "The id of the last message received. Without it, from now."}
	server.Handle(r, server.Route{Method: "GET", Path: "/channels", ID: "listChannels", Needs: auth.Read, Summary: "List the channels"}, h.channels)
	r.HandleRaw(server.Route{Method: "POST", Path: "/publish/{channel}", ID: "publish", Needs: auth.Channels, Summary: "Publish text, or JSON with an action and a body"},
		server.Raw{Takes: "*/*", Shape: api.Published{}}, h.publish)
	r.HandleRaw(server.Route{Method: "GET", Path: "/channels/{channel}/ws", ID: "channelSocket", Needs: auth.Read, Stream: true, Status: http.StatusSwitchingProtocols,
		Summary: "Receive a channel's messages over a WebSocket"}, server.Raw{Query: since}, h.subscribe(r, openSocket))
	r.HandleRaw(server.Route{Method: "GET", Path: "/channels/{channel}/sse", ID: "channelEvents", Needs: auth.Read, Stream: true,
		Summary: "Receive a channel's messages as server-sent events"}, server.Raw{Query: since, Gives: "text/event-stream"}, h.subscribe(r, openEvents))

	for path, id := range map[string]string{"/": "home", "/help/notifier": "notifierHelp", "/pending": "pendingHelp"} {
		r.HandleRaw(server.Route{Method: "GET", Path: path, ID: id, Needs: auth.Open, Summary: "Help on pending notifications and channels"},
			server.Raw{Gives: "text/html"}, server.Static("text/html; charset=utf-8", help))
	}
}

// segment returns a part of the path, which chi leaves escaped if it has an escaped slash.
func segment(req *http.Request, name string) string {
	value := req.PathValue(name)
	if req.URL.RawPath != "" {
		value, _ = url.PathUnescape(value) // net/http has checked the escapes
	}
	return value
}
