package routes

import (
	"context"
	"net/http"

	"github.com/newslett/newslett/content-inquiry/internal/alerts"
	"github.com/newslett/newslett/content-inquiry/internal/inbox"
	"github.com/newslett/newslett/pkg/alert"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/server"
)

const alertPath = api.AlertsPath + "/{id}"

// An alert holds its destinations' secrets, so a token that may only read sees its matches and no more.
func (h *Routes) addAlerts(r *server.Router) {
	server.Handle(r, server.Route{Method: "GET", Path: api.AlertsPath, ID: "listAlerts", Needs: auth.Alerts, Summary: "List your alerts"},
		func(ctx context.Context, _ *struct{}) (*server.Body[[]api.SavedAlert], error) {
			return server.Reply(h.Alerts.List(ctx, auth.From(ctx).Owner))
		})
	server.Handle(r, server.Route{Method: "POST", Path: api.AlertsPath, ID: "addAlert", Needs: auth.Alerts, Status: http.StatusCreated, Summary: "Save an alert, which starts at once"},
		func(ctx context.Context, in *server.Body[api.Alert]) (*server.Body[api.SavedAlert], error) {
			return server.Reply(h.Alerts.Save(ctx, auth.From(ctx), "", in.Body))
		})
	server.Handle(r, server.Route{Method: "GET", Path: alertPath, ID: "getAlert", Needs: auth.Alerts, Summary: "Read an alert"},
		onAlert(h, func(ctx context.Context, a *alert.Alert, _ *AlertInput) (api.SavedAlert, error) {
			return h.Alerts.Show(ctx, a)
		}))
	server.Handle(r, server.Route{Method: "PUT", Path: alertPath, ID: "replaceAlert", Needs: auth.Alerts, Summary: "Edit, pause or resume an alert"},
		onAlert(h, func(ctx context.Context, _ *alert.Alert, in *replaceInput) (api.SavedAlert, error) {
			return h.Alerts.Save(ctx, auth.From(ctx), in.ID, in.Body)
		}))
	server.Handle(r, server.Route{Method: "DELETE", Path: alertPath, ID: "removeAlert", Needs: auth.Alerts, Summary: "Delete an alert, with its inbox"},
		func(ctx context.Context, in *AlertInput) (*struct{}, error) {
			return nil, h.Alerts.Remove(ctx, auth.From(ctx).Owner, in.ID)
		})
	server.Handle(r, server.Route{Method: "POST", Path: alertPath + "/atom", ID: "replaceAtomURL", Needs: auth.Alerts, Summary: "Give an alert's Atom feed a new address"},
		func(ctx context.Context, in *AlertInput) (*server.Body[api.SavedAlert], error) {
			return server.Reply(h.Alerts.ReplaceAtom(ctx, auth.From(ctx).Owner, in.ID))
		})
	server.Handle(r, server.Route{Method: "GET", Path: alertPath + "/articles", ID: "alertInbox", Needs: auth.Read, Summary: "List an alert's matches, with the copies of a story folded"},
		onAlert(h, func(ctx context.Context, a *alert.Alert, in *inboxInput) (api.Inbox, error) {
			return h.Alerts.Matches(ctx, a, inbox.Page{After: in.Since, Before: in.Before, LatestFirst: in.Order == "latest", Limit: in.Limit})
		}))
	server.Handle(r, server.Route{Method: "GET", Path: alertPath + "/deliveries", ID: "listDeliveries", Needs: auth.Alerts, Summary: "List an alert's deliveries, latest first"},
		onAlert(h, func(ctx context.Context, a *alert.Alert, in *deliveriesInput) (api.Deliveries, error) {
			return h.Alerts.Deliveries(ctx, a, in.Cursor, in.Limit)
		}))
	server.Handle(r, server.Route{Method: "POST", Path: alertPath + "/deliveries/{delivery}", ID: "redeliver", Needs: auth.Alerts, Status: http.StatusAccepted, Summary: "Send a message again, under the same id"},
		onAlert(h, func(ctx context.Context, a *alert.Alert, in *deliveryInput) (api.Delivery, error) {
			return h.Alerts.Redeliver(ctx, a, in.Delivery)
		}))
	server.Handle(r, server.Route{Method: "POST", Path: alertPath + "/test", ID: "testAlert", Needs: auth.Alerts, Summary: "Send a test message, and say how it went"},
		onAlert(h, func(ctx context.Context, a *alert.Alert, in *testInput) (api.Deliveries, error) {
			if in.Body == nil {
				in.Body = &api.AlertTest{}
			}
			return h.Alerts.Test(ctx, a, *in.Body)
		}))
	r.HandleRaw(server.Route{Method: "GET", Path: alerts.AtomPath + "{secret}", ID: "alertFeed", Needs: auth.Open, Summary: "An alert's latest matches as an Atom feed"},
		server.Raw{Gives: "application/atom+xml"}, h.atom)
}

// AlertInput is exported because only such a struct is read when it is embedded.
type AlertInput struct {
	ID string `path:"id"`
}

func (in AlertInput) id() string { return in.ID }

// onAlert makes a handler of a call on one of the caller's alerts.
func onAlert[I interface{ id() string }, O any](h *Routes, call func(context.Context, *alert.Alert, *I) (O, error)) func(context.Context, *I) (*server.Body[O], error) {
	return func(ctx context.Context, in *I) (*server.Body[O], error) {
		a, err := h.Alerts.Saved.Get(ctx, auth.From(ctx).Owner, (*in).id())
		if err != nil {
			return nil, err
		}
		return server.Reply(call(ctx, a, in))
	}
}

type replaceInput struct {
	AlertInput
	Body api.Alert
}

type inboxInput struct {
	AlertInput
	Since  uint32 `query:"since" doc:"Only matches after this article."`
	Before uint32 `query:"before" doc:"Only matches before this article."`
	Order  string `query:"order" enum:"earliest,latest" default:"earliest"`
	Limit  int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
}

type deliveriesInput struct {
	AlertInput
	Cursor string `query:"cursor" doc:"The value of next on the page before."`
	Limit  int    `query:"limit" default:"50" minimum:"1" maximum:"1000"`
}

type deliveryInput struct {
	AlertInput
	Delivery string `path:"delivery"`
}

type testInput struct {
	AlertInput
	Body *api.AlertTest
}

func (h *Routes) atom(w http.ResponseWriter, req *http.Request) error {
	feed, err := h.Alerts.Atom(req.Context(), req.PathValue("secret"))
	if err != nil {
		return err
	}
	setPrivate(w, "application/atom+xml")
	_ = feed.WriteAtom(w) // fails only if the client has left
	return nil
}

// setPrivate starts an answer that can run nothing, and that no shared cache may keep.
func setPrivate(w http.ResponseWriter, mediaType string) {
	w.Header().Set("Content-Type", mediaType+"; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Referrer-Policy", "same-origin")
	w.Header().Set("Cache-Control", "private, no-cache")
}
