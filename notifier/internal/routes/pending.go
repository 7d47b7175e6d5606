package routes

import (
	"context"
	"net/http"
	"slices"

	"github.com/newslett/newslett/notifier/internal/pending"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/names"
	"github.com/newslett/newslett/pkg/server"
)

var jsonType = []string{"application/json"}

func (h *Routes) poll(w http.ResponseWriter, req *http.Request) error {
	return h.answerPoll(w, req, segment(req, "device"), segment(req, "service"))
}

func (h *Routes) pollDevice(w http.ResponseWriter, req *http.Request, device string) error {
	return h.answerPoll(w, req, device, "")
}

// answerPoll sends no header that it can do without: devices pay for each byte.
func (h *Routes) answerPoll(w http.ResponseWriter, req *http.Request, device, service string) error {
	waiting, found, err := h.Board.Get(req.Context(), device)
	if err != nil {
		return err
	}
	w.Header()["Date"] = nil
	if !found || service != "" && !slices.Contains(waiting.Services, service) {
		w.WriteHeader(http.StatusNotFound)
	} else if service == "" {
		w.Header()["Content-Type"] = jsonType
		_, _ = w.Write(waiting.JSON) // fails only if the device has left
	}
	return nil
}

func (h *Routes) write(change func(context.Context, pending.Notification) error, status int) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, req *http.Request) error {
		caller, device := auth.From(req.Context()), segment(req, "device")
		member, err := names.Member(req.Context(), h.Accounts, caller, device)
		if err == nil {
			err = change(req.Context(), pending.Notification{Device: device, Service: segment(req, "service"), Member: member, ByMember: caller.IsMember()})
		}
		if err == nil {
			w.WriteHeader(status)
		}
		return err
	}
}

type devicesInput struct {
	Offset int `query:"offset" doc:"A negative one counts from the end."`
	Count  int `query:"count" default:"1000" minimum:"0" maximum:"100000"`
}

func (h *Routes) devices(ctx context.Context, in *devicesInput) (*server.Body[api.Devices], error) {
	return server.Reply(h.Board.List(ctx, names.Own(auth.From(ctx)), in.Offset, in.Count))
}
