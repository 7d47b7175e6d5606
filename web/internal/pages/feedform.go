package pages

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/server"
	"github.com/newslett/newslett/web/internal/view"
)

type feedForm struct {
	api.Feed
	// Was is the name of the feed that is being edited, and Health how it is doing.
	Was          string
	Health       *feedRow
	Categories   []string
	Error        string
	Preview      *api.Preview
	PreviewError string
}

// SearchLink finds the feed's articles.
func (f feedForm) SearchLink() string { return filter{Feed: f.Was}.Link() }

// EditLink leads back to the form.
func (f feedForm) EditLink() string { return link("/feeds/edit", "name", f.Was) }

func (v *visit) feedForm() feedForm {
	address := v.field("rssUrl")
	if address != "" && !strings.Contains(address, "://") && !strings.HasPrefix(address, "feed:") { // as an address bar shows it
		address = "https://" + address
	}
	return feedForm{Was: v.field("was"), Feed: api.Feed{
		Name: v.field("name"), URL: address, ContentLocation: v.field("contentLocation"), ContentDomSelector: v.field("contentDomSelector"),
		ExternalLink: v.field("externalLink"), Category: v.field("category"), Language: v.field("language"), Interval: v.field("interval"),
	}}
}

func newFeed(v *visit) error { return v.show("feed", v.feedForm()) }

func editFeed(v *visit) error {
	found, err := v.api.BrowseFeeds(v.ctx, api.FeedQuery{Name: v.field("name"), Limit: 1})
	if err != nil {
		return err
	}
	if len(found.Feeds) == 0 || found.Feeds[0].Name != v.field("name") {
		return problem.NotFound.Errorf("you have no feed named %q", v.field("name"))
	}
	f := found.Feeds[0]
	return v.show("feed", feedForm{Feed: f.Feed, Was: f.Name, Health: &feedRow{f}, Categories: found.Categories})
}

func previewFeed(v *visit) error {
	form := v.feedForm()
	if form.URL == "" {
		return v.show("feed", form)
	}
	if preview, err := v.api.PreviewFeed(v.ctx, form.Feed); err != nil {
		form.PreviewError = v.refusal(err)
	} else {
		form.Preview = &preview
	}
	return v.show("feed", form)
}

func saveFeed(v *visit) (err error) {
	form := v.feedForm()
	name := form.Name
	if form.Was == "" {
		name, err = v.addFeed(form.Feed)
	} else {
		feed := form.Feed
		feed.Name, feed.NewName = form.Was, form.Name
		err = v.api.ReplaceFeed(v.ctx, feed)
	}
	if err != nil {
		form.Error = v.refusal(err)
		return v.show("feed", form)
	}
	return v.done(feedForm{Was: cmp.Or(name, form.Was)}.EditLink(), "Feed saved.")
}

// addFeed gives a feed without a name its own title, and returns the name.
func (v *visit) addFeed(feed api.Feed) (name string, err error) {
	if feed.Name == "" {
		if feed.Name, err = v.nameFor(feed.URL); err != nil {
			return "", err
		}
	}
	return feed.Name, v.api.AddFeed(v.ctx, feed)
}

func (v *visit) nameFor(address string) (string, error) {
	preview, err := v.api.PreviewFeed(v.ctx, api.Feed{URL: address})
	if err != nil {
		return "", err
	}
	title := shortName(cmp.Or(preview.Title, view.Host(preview.URL)))
	for name, n := title, 2; ; name, n = fmt.Sprintf("%s (%d)", title, n), n+1 {
		namesakes, err := v.api.BrowseFeeds(v.ctx, api.FeedQuery{Name: name, Limit: 1})
		if err != nil || len(namesakes.Feeds) == 0 {
			return name, err
		}
		if namesakes.Feeds[0].URL == preview.URL {
			return "", problem.Conflict.Errorf("you follow this feed already, as %q", name)
		}
	}
}

// shortName makes a name of any text.
func shortName(text string) string {
	return strings.TrimSpace(fmt.Sprintf("%.80s", strings.Join(strings.Fields(text), " ")))
}

func importPage(v *visit) error { return v.show("import", nil) }

// importFeeds takes the file itself as its body.
func importFeeds(v *visit) error {
	imported, err := v.api.ImportOPML(v.ctx, server.Upload(v.w, v.req), v.field("contentLocation"))
	if err != nil {
		return err
	}
	const reasonsShown = 100
	imported.Reasons = imported.Reasons[:min(len(imported.Reasons), reasonsShown)]
	return v.showPart("import", "imported", imported)
}

func importProgress(v *visit) error {
	summary, err := v.healthSummary()
	if err != nil {
		return err
	}
	if summary.Waiting == 0 {
		v.w.Header().Set("HX-Trigger", "feeds-checked")
	}
	return v.showPart("import", "first-checks", summary)
}
