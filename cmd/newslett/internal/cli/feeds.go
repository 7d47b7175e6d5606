package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/client"
	"github.com/newslett/newslett/pkg/wake"
)

type feedCommands struct {
	Add     addFeed     `cmd:"" help:"Follow a feed, or a site that has one, and wait for its first poll."`
	List    listFeeds   `cmd:"" help:"List the feeds and their health."`
	Remove  removeFeed  `cmd:"" help:"Stop following a feed."`
	Refresh refreshFeed `cmd:"" help:"Poll one feed, or all, now."`
}

type addFeed struct {
	Connection
	Feed            []string `arg:"" name:"[name] url" help:"The feed's address, after its name if it is not to be named after its host."`
	Name            string   `env:"-" help:"The feed's name."`
	Category        string   `env:"-" help:"Its category."`
	ContentLocation string   `env:"-" help:"CONTENT_ENCODED, or LINK or GUID to fetch each article's page."`
	Selector        string   `env:"-" help:"A CSS selector for the text."`
	ExternalLink    string   `env:"-" help:"LINK or GUID."`
	Language        string   `env:"-" help:"A tag such as fr."`
	Interval        string   `env:"-" help:"A fixed time between polls, such as 15m."`
}

func (a *addFeed) Run(ctx context.Context) error {
	address := a.Feed[len(a.Feed)-1]
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	name := cmp.Or(a.Name, strings.Join(a.Feed[:len(a.Feed)-1], " "))
	if u, err := url.Parse(address); name == "" && err == nil {
		name = strings.TrimPrefix(u.Hostname(), "www.")
	}
	c := a.client()
	err := c.AddFeed(ctx, api.Feed{
		Name: name, URL: address, Category: a.Category, ContentLocation: a.ContentLocation,
		ContentDomSelector: a.Selector, ExternalLink: a.ExternalLink, Language: a.Language, Interval: a.Interval,
	})
	if err != nil {
		return err
	}
	feed, err := firstPoll(ctx, c, strings.TrimSpace(name))
	if err == nil {
		fmt.Printf("Added %s: %d articles, %s\n", name, feed.Articles, printable(health(feed)))
	}
	return err
}

// firstPoll waits a while for the poll that adding a feed starts.
func firstPoll(ctx context.Context, c *client.Client, name string) (feed api.FeedHealth, err error) {
	for pause := 10 * time.Millisecond; pause < 15*time.Second && feed.LastChecked.IsZero() && wake.Sleep(ctx, pause); pause += pause / 2 {
		feeds, err := c.Feeds(ctx)
		if err != nil {
			return feed, err
		}
		for _, f := range feeds {
			if f.Name == name {
				feed = f
			}
		}
	}
	return feed, ctx.Err()
}

func health(f api.FeedHealth) string {
	switch {
	case f.LastError != "":
		return "error: " + f.LastError
	case f.Offline != "":
		return "waiting, this machine seems to be offline: " + f.Offline
	case f.URL == "":
		return "imported"
	case f.LastChecked.IsZero():
		return "not polled yet"
	case time.Since(f.PossibleGap) < 7*24*time.Hour:
		return "ok, but entries may have been missed before " + localTime(f.PossibleGap)
	case f.SummariesOnly:
		return "ok, summaries only"
	}
	return "ok"
}

func localTime(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.Local().Format("2006-01-02 15:04")
}

type listFeeds struct {
	Connection
	JSON bool `env:"-" help:"Print JSON."`
}

func (l *listFeeds) Run(ctx context.Context) error {
	feeds, err := l.client().Feeds(ctx)
	if err != nil {
		return err
	}
	if l.JSON {
		return json.NewEncoder(os.Stdout).Encode(feeds)
	}
	rows := [][]string{{"NAME", "ARTICLES", "NEXT CHECK", "URL", "HEALTH"}}
	for _, f := range feeds {
		rows = append(rows, []string{f.Name, strconv.Itoa(f.Articles), localTime(f.NextCheck), f.URL, health(f)})
	}
	return printTable(rows)
}

type removeFeed struct {
	Connection
	Name  string `arg:"" help:"The feed's name."`
	Purge bool   `env:"-" help:"Erase its articles too."`
}

func (r *removeFeed) Run(ctx context.Context) error {
	return r.client().RemoveFeed(ctx, api.FeedRemoval{Name: r.Name, Purge: r.Purge})
}

type refreshFeed struct {
	Connection
	Name string `arg:"" optional:"" help:"The feed's name."`
}

func (r *refreshFeed) Run(ctx context.Context) error {
	result, err := r.client().Refresh(ctx, r.Name)
	if err == nil {
		fmt.Printf("Polled %d feeds: %d new articles, %d failed\n", result.Feeds, result.NewArticles, result.Failed)
	}
	return err
}
