package pages

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/newslett/newslett/pkg/client"
	"github.com/newslett/newslett/pkg/server"
	"github.com/newslett/newslett/web/internal/view"
)

// frame is what a <live-list> element is sent.
type frame struct {
	// Since is where to resume. The first one also says that the list is live.
	Since string `json:"since,omitempty"`
	HTML  string `json:"html,omitempty"`
	// Changed says that something else on the page is out of date.
	Changed bool `json:"changed,omitempty"`
	// Ended says why nothing more will come.
	Ended string `json:"ended,omitempty"`
}

// liveList is the server's end of a <live-list>.
type liveList struct{ socket *server.Socket }

func (l liveList) send(f frame) error {
	encoded, _ := json.Marshal(f) // strings always encode
	return l.socket.Write(encoded)
}

// add sends one item, as the page itself would have drawn it.
func (l liveList) add(page, part string, item any) error {
	html, err := view.Part(page, part, item)
	if err != nil {
		return err
	}
	return l.send(frame{HTML: string(html)})
}

// live relays one of the API's streams until it or the browser ends. It uses a
// WebSocket because a browser gives one host six plain connections for all its
// tabs, and event streams would use them up.
func (v *visit) live(follow func(context.Context, client.Stream, liveList) error) error {
	v.router.ServeSocket(v.w, v.req, func(ctx context.Context, socket *server.Socket) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		go func() { // it ends with the socket, at the latest
			defer cancel()
			_, _ = socket.Read(0)
		}()
		list := liveList{socket}
		err := follow(ctx, client.Stream{Since: v.field("since"), Reached: func(id string) { _ = list.send(frame{Since: id}) }}, list)
		// The browser tries again unless it is told that this would not help.
		if status := statusOf(err); status == http.StatusUnauthorized {
			_ = list.send(frame{Ended: "signed out"})
		} else if status/100 == 4 && status != http.StatusTooManyRequests {
			_ = list.send(frame{Ended: view.Sentence(err.Error())})
		}
	})
	return nil
}
