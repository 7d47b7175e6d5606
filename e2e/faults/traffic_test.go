package faults

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/client"
	"github.com/newslett/newslett/pkg/storetest"
	"github.com/newslett/newslett/pkg/wake"
)

// traffic is everybody who uses the cluster, through nginx.
type traffic struct {
	*cluster
	operator *client.Client

	ferries, trams, imports, jobs, chat, devices *flow

	feeds   []*feed
	alerts  map[*flow]string
	members []*client.Client
	chatID  string
	cleared sync.Map // by device, whether its clearing was acknowledged

	writing, reading []func(context.Context)
	stopWriting      func()
}

const channel = "jobs"

func newTraffic(c *cluster) *traffic {
	tr := &traffic{
		cluster: c, operator: clientOf(c.front.Listen, ""), alerts: map[*flow]string{},
		ferries: newFlow("ferry"), trams: newFlow("tram"), imports: newFlow("import"), jobs: newFlow("job"), chat: newFlow("chat"), devices: newFlow("device"),
	}
	tr.addFeeds()
	tr.addAlerts()
	tr.addImports()
	tr.addPublishers()
	tr.addChat()
	tr.addDevices()
	tr.addSubscribers()
	tr.addVisitors()
	together(c.t, tr.reading)
	tr.stopWriting = together(c.t, tr.writing)
	return tr
}

func together(t *testing.T, loops []func(context.Context)) (stop func()) {
	return storetest.Go(t, func(ctx context.Context) {
		var running sync.WaitGroup
		for _, loop := range loops {
			running.Go(func() { loop(ctx) })
		}
		running.Wait()
	})
}

func (tr *traffic) flows() []*flow {
	return []*flow{tr.ferries, tr.trams, tr.imports, tr.jobs, tr.chat, tr.devices}
}

// repeat makes one call after another. They may get no answer, or a 503, but no other refusal.
func (tr *traffic) repeat(what string, call func(context.Context) error) {
	tr.writing = append(tr.writing, func(ctx context.Context) {
		for wake.Sleep(ctx, tr.writeEvery) {
			brief, cancel := context.WithTimeout(ctx, 10*time.Second)
			tr.judge(what, call(brief))
			cancel()
		}
	})
}

func (tr *traffic) judge(what string, err error) {
	if p, ok := errors.AsType[*api.Problem](err); ok && p.Status != http.StatusServiceUnavailable {
		tr.t.Errorf("%s %s: %d %s", time.Now().Format(time.TimeOnly), what, p.Status, p.Detail)
	}
}

// write adds a writer to a flow.
func (tr *traffic) write(f *flow, store func(ctx context.Context, key string) (id int64, err error)) {
	writer := f.newWriter()
	tr.repeat(writer, func(ctx context.Context) error {
		key := f.send(writer)
		id, err := store(ctx, key)
		if err == nil {
			f.acknowledge(key, id)
		}
		return err
	})
}

func (tr *traffic) addImports() {
	tr.write(tr.imports, func(ctx context.Context, key string) (int64, error) {
		line := fmt.Sprintf(`{"title":%q,"text":"import %s"}`, key, prose())
		if _, err := tr.operator.ImportArticles(ctx, "imports", "", strings.NewReader(line)); err != nil {
			return 0, err
		}
		found, err := tr.operator.Search(ctx, key, 2, "")
		if tr.judge("search", err); err == nil && found.Total != 1 {
			tr.t.Errorf("a search after the import of %s found it %d times", key, found.Total)
		}
		return 0, nil
	})
}

func (tr *traffic) addPublishers() {
	for range 2 {
		tr.write(tr.jobs, func(ctx context.Context, key string) (int64, error) {
			published, err := tr.operator.Publish(ctx, channel, "run", key)
			return published.ID, err
		})
	}
}

func (tr *traffic) addChat() {
	ctx, names := tr.t.Context(), []string{"a", "b"}
	for _, name := range names {
		session := must(tr.operator.SignUp(ctx, api.SignUp{
			UserName: name, Password: "a long enough password", FullName: "Test " + name, Email: name + "@news.example", Affiliation: "Desk", Interests: []string{"science", "world"},
		}))
		tr.members = append(tr.members, clientOf(tr.front.Listen, session.Token))
	}
	for i, m := range tr.members {
		must(m.Befriend(ctx, names[1-i]))
		tr.write(tr.chat, func(ctx context.Context, key string) (int64, error) {
			message, err := m.SendChatMessage(ctx, tr.chatID, key)
			return message.ID, err
		})
	}
	tr.chatID = must(tr.members[1].AcceptChat(ctx, must(tr.members[0].InviteToChat(ctx, api.ChatInvite{UserName: names[1]})).ID)).ID
}

// addDevices notifies one new device after another, and clears every other one that has polled.
func (tr *traffic) addDevices() {
	tr.write(tr.devices, func(ctx context.Context, key string) (int64, error) { return 0, tr.operator.Notify(ctx, key, "news") })
	poll := tr.devices.newReader("poll", sampled)
	tr.repeat("poll", func(ctx context.Context) error {
		notified := tr.devices.acknowledged()
		if len(notified) == 0 {
			return nil
		}
		device := notified[len(notified)-1]
		_, waiting, err := tr.operator.Pending(ctx, device.key)
		if waiting {
			if poll.receive(device); len(notified)%2 == 0 {
				err = tr.operator.ClearNotification(ctx, device.key, "news")
				tr.cleared.Store(device.key, err == nil)
			}
		}
		return err
	})
}

// addVisitors adds those who come and go, and must leave nothing behind.
func (tr *traffic) addVisitors() {
	tr.repeat("a page", func(ctx context.Context) error { return tr.operator.Call(ctx, "GET", "/", nil, nil) })
	tr.repeat("a brief stream", func(ctx context.Context) error {
		ctx, leave := context.WithCancel(ctx)
		defer leave()
		return tr.operator.Watch(ctx, prose()[:30], client.Stream{Since: "now", Reached: func(string) { leave() }}, func(api.Article) error { return nil })
	})
}
