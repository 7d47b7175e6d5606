package pages

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/client"
)

func listChannels(v *visit) error {
	all, err := v.api.Channels(v.ctx)
	if err != nil {
		return err
	}
	const channelsShown = 100
	page := struct {
		Channels      []string
		More          int
		Open, Example string
	}{all.Channels[:min(len(all.Channels), channelsShown)], max(0, len(all.Channels)-channelsShown), v.field("channel"), v.ownPrefix() + "jobs"}
	if page.Open != "" && !slices.Contains(page.Channels, page.Open) {
		page.Channels = append(page.Channels, page.Open)
	}
	return v.show("channels", page)
}

func publish(v *visit) error {
	var body any = v.field("body")
	if text := v.field("body"); strings.IndexAny(text, "{[") == 0 && json.Valid([]byte(text)) {
		body = json.RawMessage(text)
	}
	if _, err := v.api.Publish(v.ctx, v.field("channel"), v.field("action"), body); err != nil || v.inPlace() {
		return err
	}
	return v.done(v.origin(), "Published.")
}

func tailChannel(v *visit) error {
	return v.live(func(ctx context.Context, stream client.Stream, list liveList) (err error) {
		if stream.Since == "" {
			if stream.Since, err = v.shortlyBeforeNow(ctx, v.field("channel")); err != nil {
				return err
			}
		}
		return v.api.Subscribe(ctx, v.field("channel"), stream, func(m api.Message, _ []byte) error {
			if m.Error != "" { // some of the last few have expired
				return nil
			}
			return list.add("channels", "message", m)
		})
	})
}

// shortlyBeforeNow returns the id that leaves a channel's last few messages to be read.
func (v *visit) shortlyBeforeNow(ctx context.Context, channel string) (since string, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	err = v.api.Subscribe(ctx, channel, client.Stream{Reached: func(id string) {
		latest, _ := strconv.Atoi(id) // a channel's ids are numbers
		since = strconv.Itoa(max(0, latest-pageSize))
		cancel()
	}}, func(api.Message, []byte) error { return nil })
	if since != "" {
		return since, nil
	}
	return "", err
}

type pendingDevice struct {
	Name     string
	Services []string
}

func listNotifications(v *visit) error {
	const devicesPerPage = 25
	listed, err := v.api.Devices(v.ctx, v.number("page")*devicesPerPage, devicesPerPage)
	if err != nil {
		return err
	}
	if len(listed.IDs) == 0 && v.number("page") > 0 { // as after clearing those of the last page
		v.req.Form.Del("page")
		return listNotifications(v)
	}
	page := struct {
		Devices   []pendingDevice
		NewDevice string
		pager
	}{make([]pendingDevice, len(listed.IDs)), v.newDevice(), v.pager("/tools/notifications", devicesPerPage, listed.Total)}
	var polls errgroup.Group
	for i, name := range listed.IDs {
		polls.Go(func() (err error) {
			page.Devices[i].Name = name
			page.Devices[i].Services, _, err = v.api.Pending(v.ctx, name)
			return err
		})
	}
	if err := polls.Wait(); err != nil {
		return err
	}
	return v.show("notifications", page)
}

func changeNotification(v *visit) error {
	outcome, change, service := "The notification is pending.", v.api.Notify, v.field("service")
	if v.has("clear") {
		outcome, change, service = "Cleared.", v.api.ClearNotification, v.req.Form.Get("clear")
	}
	if err := change(v.ctx, v.req.Form.Get("device"), service); err != nil {
		return err
	}
	return v.done(v.origin(), outcome)
}
