package alerts

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"slices"

	"github.com/gorilla/feeds"

	"github.com/newslett/newslett/content-inquiry/internal/inbox"
	"github.com/newslett/newslett/pkg/alert"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/article"
)

// Matches returns a page of an alert's inbox.
func (as *Alerts) Matches(ctx context.Context, a *alert.Alert, page inbox.Page) (shown api.Inbox, err error) {
	firsts, copies, more, err := as.inbox.Read(ctx, a.ID, page)
	if err == nil {
		err = as.archive.CatchUp(ctx)
	}
	if err == nil {
		err = as.archive.CheckCursor(page.After)
	}
	if err != nil {
		return shown, err
	}
	if more {
		shown.Next = new(firsts[len(firsts)-1])
	}
	view := as.archive.View(a.Owner)
	var visible []article.ID
	for _, first := range firsts { // if a story's first feed was purged, its next copy stands for it
		left := slices.DeleteFunc(append([]article.ID{first}, copies[first]...), func(id article.ID) bool { return !as.archive.Index.Sees(id, view) })
		if len(left) > 0 {
			visible, copies[left[0]] = append(visible, left[0]), left[1:]
		}
	}
	shown.Articles, err = as.archive.Present(ctx, view, a.Highlighted(), visible, copies)
	return shown, err
}

const atomEntries = 100

// Atom returns the latest matches of the alert that has the secret, as a feed.
func (as *Alerts) Atom(ctx context.Context, secret string) (*feeds.Feed, error) {
	a, err := as.Saved.WithAtom(ctx, secret)
	if err != nil {
		return nil, err
	}
	if disabled, err := as.accounts.DisabledAmong(ctx, []string{a.Owner}); err != nil || len(disabled) > 0 {
		return nil, cmp.Or(err, alert.ErrMissing)
	}
	latest, err := as.Matches(ctx, a, inbox.Page{LatestFirst: true, Limit: atomEntries})
	feed := &feeds.Feed{Title: a.Name, Description: a.Query, Link: &feeds.Link{Href: as.baseURL + "/alerts/" + a.ID.Hex()}, Updated: a.Created.UTC()}
	for _, match := range latest.Articles {
		feed.Add(&feeds.Item{
			Id: fmt.Sprintf("urn:newslett:%s:%d", a.ID.Hex(), match.ID), Title: match.Title, Link: &feeds.Link{Href: article.LinkOut(match.Link, as.baseURL, match.ID)}, Author: &feeds.Author{Name: match.Feed},
			Description: html.EscapeString(match.Snippet), Created: match.Published, // the library calls every summary HTML
		})
		if match.Published.After(feed.Updated) {
			feed.Updated = match.Published
		}
	}
	return feed, err
}
