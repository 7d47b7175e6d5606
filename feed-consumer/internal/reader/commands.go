package reader

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/newslett/newslett/feed-consumer/internal/list"
	"github.com/newslett/newslett/feed-consumer/internal/source"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/server"
	"github.com/newslett/newslett/pkg/wake"
)

func (c *connection) obey(ctx context.Context, m message[json.RawMessage]) {
	ctx, done := c.Store.Attend(ctx)
	defer done()
	switch m.Type {
	case addType, modifyType, removeType:
		var elements []struct{ URL, Name string }
		if json.Unmarshal(m.Content, &elements) != nil || len(elements) == 0 {
			c.answer(ctx, m.Type, problem.Invalid.Errorf("content must be an array of one or more objects, each with a url"))
			return
		}
		for _, e := range elements {
			c.answer(ctx, m.Type, c.edit(ctx, m.Type, strings.TrimSpace(e.URL), e.Name))
		}
	case pushType:
		err := problem.Invalid.Errorf("content must be true or false")
		if on := string(m.Content) == "true"; on || string(m.Content) == "false" {
			err = c.remember(ctx, c.owner, "push", on)
		}
		c.answer(ctx, m.Type, err)
		c.pushes.Raise()
	case updateType:
		var wanted struct{ URLs []string }
		if len(m.Content) > 0 && string(m.Content) != `""` && json.Unmarshal(m.Content, &wanted) != nil {
			c.answer(ctx, errorType, problem.Invalid.Errorf("an update's content must be left out, or be an object with an array of urls"))
		} else if err := c.update(ctx, wanted.URLs); err != nil {
			c.answer(ctx, errorType, err)
		}
	default:
		c.answer(ctx, errorType, problem.Invalid.Errorf("msgType must be %s, %s, %s, %s or %s", updateType, addType, modifyType, removeType, pushType))
	}
}

func (c *connection) edit(ctx context.Context, kind, url, name string) error {
	existing, err := c.List.At(ctx, c.owner, url)
	switch {
	case err != nil:
		return err
	case kind == addType && existing != nil:
		return problem.Conflict.Errorf("that feed is already in the list, as %q", existing.Name)
	case kind == addType:
		return c.List.Add(ctx, c.owner, api.Feed{Name: name, URL: url})
	case existing == nil:
		return errNotListed
	case kind == removeType:
		return c.remove(ctx, existing)
	case strings.TrimSpace(name) == "":
		return problem.Invalid.Errorf("give the feed's new name")
	}
	existing.NewName = name
	return c.List.Update(ctx, c.owner, existing.Feed)
}

// remove also forgets that the member had the feed's document, so an app that adds it again gets that at once.
func (c *connection) remove(ctx context.Context, f *list.Listed) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	latest, err := c.Documents.Latest(ctx, []source.ID{f.Source})
	if err == nil {
		err = c.List.Remove(ctx, c.owner, f.Name, false)
	}
	if version, exists := latest[f.Source]; err == nil && exists {
		delete(c.had, version.Name)
		err = c.remember(ctx, c.owner, "had."+version.Name, "")
	}
	return err
}

var errNotListed = problem.NotFound.Errorf("no feed in the list has that url")

type update struct {
	Name        string `json:"name"`
	URL         string `json:"url"`
	Content     string `json:"content"`
	LastChecked string `json:"lastChecked"`
	Error       string `json:"errorMsg,omitempty"`
}

// update polls the feeds at the URLs, or all, and answers for each as soon as it can.
func (c *connection) update(ctx context.Context, urls []string) error {
	feeds, err := c.List.Polled(ctx, c.owner)
	if err != nil {
		return err
	}
	wanted, listed := map[string]bool{}, map[string]bool{}
	for _, url := range urls {
		wanted[url] = true
	}
	var polls errgroup.Group
	polls.SetLimit(32)
	for _, f := range feeds {
		listed[f.Given], listed[f.URL] = true, true
		if len(urls) == 0 || wanted[f.Given] || wanted[f.URL] {
			polls.Go(func() error { return c.updateOne(ctx, f) })
		}
	}
	for _, url := range urls {
		if !listed[url] {
			c.send(updateType, update{URL: url, Error: errNotListed.Error()})
		}
	}
	return polls.Wait()
}

func (c *connection) updateOne(ctx context.Context, f *list.Listed) error {
	if _, err := c.Poller.Refresh(ctx, []source.ID{f.Source}); err != nil {
		return err
	}
	if err := c.List.Reload(ctx, f); err != nil {
		return err
	}
	c.sending.Lock()
	defer c.sending.Unlock()
	remembered, err := c.load(ctx, c.owner)
	if err != nil {
		return err
	}
	return c.sendNew(ctx, []*list.Listed{f}, remembered.Had, true)
}

// push sends each new document while the member's switch is on.
func (c *connection) push(ctx context.Context) {
	c.listening.Store(c.pushes, nil)
	defer c.listening.Delete(c.pushes)
	for c.pushes.Raise(); c.pushes.Wait(ctx); wake.Sleep(ctx, 200*time.Millisecond) { // documents come in bursts
		if err := c.pushNew(ctx); err != nil {
			server.Problem(ctx, c.Log, err) // which logs it
			wake.Sleep(ctx, time.Second)
			c.pushes.Raise()
		}
	}
}

func (c *connection) pushNew(ctx context.Context) error {
	remembered, err := c.load(ctx, c.owner)
	if err != nil || !remembered.Push {
		return err
	}
	feeds, err := c.List.Polled(ctx, c.owner)
	if err != nil {
		return err
	}
	c.sending.Lock()
	defer c.sending.Unlock()
	return c.sendNew(ctx, feeds, c.had, false)
}

// sendNew sends the documents that are not among those had, and if asked, an empty update for the rest.
func (c *connection) sendNew(ctx context.Context, feeds []*list.Listed, had map[string]string, answerAll bool) error {
	ids := make([]source.ID, len(feeds))
	for i, f := range feeds {
		ids[i] = f.Source
	}
	latest, err := c.Documents.Latest(ctx, ids)
	if err != nil {
		return err
	}
	for _, f := range feeds {
		version, exists := latest[f.Source]
		u := update{Name: f.Name, URL: f.Given, LastChecked: cmp.Or(f.LastChecked, time.Now()).UTC().Format(http.TimeFormat), Error: f.LastError}
		if exists && had[version.Name] != version.Meta.Hash {
			if u.Content, err = c.Documents.Read(ctx, version); err != nil {
				return err
			}
		}
		if (u.Content != "" || answerAll) && c.send(updateType, u) && u.Content != "" {
			c.had[version.Name] = version.Meta.Hash
			if err := c.remember(ctx, c.owner, "had."+version.Name, version.Meta.Hash); err != nil {
				return err
			}
		}
	}
	return nil
}
