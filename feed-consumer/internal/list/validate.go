package list

import (
	"cmp"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/newslett/newslett/feed-consumer/internal/markup"
	"github.com/newslett/newslett/feed-consumer/internal/source"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/problem"
)

const (
	maxName     = 200 // characters, of a category too
	maxURL      = 4096
	maxSelector = 1024
	maxInterval = 30 * 24 * time.Hour
)

// wish is a feed as its owner wants it, checked and in its one spelling.
type wish struct {
	name, category string
	// oldName is that of the feed to replace, which is name unless it is being renamed.
	oldName  string
	interval time.Duration
	settings source.Settings
}

var languageTag = regexp.MustCompile(`^[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8}){0,4}$`)

func (l *List) check(owner string, f api.Feed) (w wish, err error) {
	w = wish{oldName: strings.TrimSpace(f.Name), name: strings.TrimSpace(cmp.Or(f.NewName, f.Name)), category: strings.TrimSpace(f.Category), settings: source.Settings{
		ContentLocation: cmp.Or(strings.ToUpper(strings.TrimSpace(f.ContentLocation)), api.FromContent),
		Selector:        strings.TrimSpace(f.ContentDomSelector),
		ExternalLink:    cmp.Or(strings.ToUpper(strings.TrimSpace(f.ExternalLink)), api.FromLink),
		Language:        strings.ToLower(strings.TrimSpace(f.Language)),
	}}
	switch s := w.settings; {
	case w.name == "" || !isLabel(w.name):
		return w, problem.Invalid.Errorf("name must be one line of 1 to %d characters", maxName)
	case !isLabel(w.category):
		return w, problem.Invalid.Errorf("category must be one line of up to %d characters", maxName)
	case s.ContentLocation != api.FromContent && s.ContentLocation != api.FromGUID && s.ContentLocation != api.FromLink:
		return w, problem.Invalid.Errorf("contentLocation must be CONTENT_ENCODED, GUID or LINK")
	case s.ExternalLink != api.FromGUID && s.ExternalLink != api.FromLink:
		return w, problem.Invalid.Errorf("externalLink must be LINK or GUID")
	case s.Language != "" && !languageTag.MatchString(s.Language):
		return w, problem.Invalid.Errorf("language must be a tag such as en or pt-BR")
	case len(s.Selector) > maxSelector:
		return w, problem.Invalid.Errorf("contentDomSelector is longer than the limit of %d bytes", maxSelector)
	}
	if _, err := markup.Compile(w.settings.Selector); err != nil {
		return w, problem.Invalid.Errorf("contentDomSelector is not a valid CSS selector: %v", err)
	}
	if interval := strings.TrimSpace(f.Interval); interval != "" {
		if w.interval, err = time.ParseDuration(interval); err != nil || w.interval < time.Second || w.interval > maxInterval {
			return w, problem.Invalid.Errorf("interval must be a duration from 1s to 720h, such as 15m or 2h")
		}
		if owner != auth.Operator && w.interval < time.Minute {
			return w, problem.Invalid.Errorf("a member's interval must be at least 1m")
		}
	}
	if address := strings.TrimSpace(f.URL); address != "" {
		w.settings.URL, err = l.checkURL(address, owner == auth.Operator)
	}
	return w, err
}

// Trial returns the source that an owner's feed would have, without storing it.
func (l *List) Trial(owner string, f api.PreviewRequest) (*source.Source, error) {
	w, err := l.check(owner, api.Feed{
		Name: "any", URL: f.URL, ContentLocation: f.ContentLocation, ContentDomSelector: f.ContentDomSelector, ExternalLink: f.ExternalLink,
	})
	if err != nil || w.settings.URL == "" {
		return nil, cmp.Or(err, errNoURL)
	}
	return &source.Source{Settings: w.settings, Trusted: owner == auth.Operator}, nil
}

var errNoURL = problem.Invalid.Errorf("rssUrl is required: the address of a feed, or of a site that has one")

func isLabel(s string) bool {
	return utf8.RuneCountInString(s) <= maxName && !strings.ContainsFunc(s, unicode.IsControl)
}

func (l *List) checkURL(address string, trusted bool) (string, error) {
	if rest, ok := strings.CutPrefix(address, "feed:"); ok { // feed://host/… and feed:https://host/…
		if address = rest; strings.HasPrefix(rest, "//") {
			address = "http:" + rest
		}
	}
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || len(address) > maxURL {
		return "", problem.Invalid.Errorf("rssUrl must be a URL that starts with http:// or https://, of up to %d bytes", maxURL)
	}
	if literal, err := netip.ParseAddr(u.Hostname()); err == nil {
		if err := l.outbound.Check(literal, trusted); err != nil {
			return "", problem.Invalid.Errorf("rssUrl: %v", err)
		}
	}
	return address, nil
}

// spellInterval writes 2h, not 2h0m0s.
func spellInterval(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}
