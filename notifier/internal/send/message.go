package send

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/newslett/newslett/pkg/alert"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/outbox"
)

// Message is a delivery with its text.
type Message struct {
	ID    string
	Kind  outbox.Kind
	Owner string
	To    *alert.Destination
	// Secrets sign a webhook: each of its alerts can have another.
	Secrets []string
	// MailSecret is that of an e-mail address.
	MailSecret string
	Sections   []*Section
}

// Section is what one alert has to tell.
type Section struct {
	Alert api.AlertName
	IDs   []article.ID
	// Articles has the first of those, as far as the destination has room. One that has vanished has no ID.
	Articles []api.Article
	Failures []api.FailedFeed
}

// Room returns how many articles a message can show at a type of destination. It only counts the rest.
func Room(destination string) int {
	switch destination {
	case api.ToWebhook:
		return 1000
	case api.ToEmail:
		return 200
	case api.ToChannel:
		return 50
	case api.ToDevice:
		return 0
	}
	return 10
}

// Share divides room among sections of some sizes, as evenly as it can.
func Share(room int, sizes []int) []int {
	shares := make([]int, len(sizes))
	for given := true; given; {
		given = false
		for i, size := range sizes {
			if room > 0 && shares[i] < size {
				shares[i], room, given = shares[i]+1, room-1, true
			}
		}
	}
	return shares
}

// body returns the message for a program, with at most so many articles in full.
func (m *Message) body(room int) api.AlertMessage {
	body := api.AlertMessage{ID: m.ID, Alert: m.Sections[0].Alert, Articles: []api.Article{}, Digest: m.Kind == outbox.Digest, Test: m.Kind == outbox.Test}
	for _, s := range m.Sections {
		body.Articles, body.FailedFeeds = append(body.Articles, s.Articles...), append(body.FailedFeeds, s.Failures...)
		body.Sections = append(body.Sections, api.Section{Alert: s.Alert, Articles: append([]article.ID{}, s.IDs...)})
	}
	body.Articles = body.Articles[:min(room, len(body.Articles))]
	return body
}

// outline is a message for a person. Each string in it is one short line of plain text, or a web address.
type outline struct {
	Subject string
	Parts   []part
	// More counts what there was no room for, and MoreLink leads to it.
	More     int
	MoreLink string
}

type part struct {
	// Heading is empty if the subject names the only alert.
	Heading string
	Entries []entry
}

type entry struct{ Title, Link, Source, Passage string }

// outline lays the message out with at most so many entries. base starts links to the web app.
func (m *Message) outline(base string, room int) outline {
	o := outline{MoreLink: base + "/alerts"}
	entries, sizes := make([][]entry, len(m.Sections)), make([]int, len(m.Sections))
	stories, failures := 0, 0
	for i, s := range m.Sections {
		entries[i] = s.entries(base)
		sizes[i], stories, failures = len(entries[i]), stories+len(s.IDs), failures+len(s.Failures)
	}
	o.More = stories + failures
	for i, share := range Share(room, sizes) {
		s := m.Sections[i]
		if share > 0 {
			o.Parts = append(o.Parts, part{fmt.Sprintf("%s (%d)", line(s.Alert.Name, 80), len(s.IDs)+len(s.Failures)), entries[i][:share]})
			o.More = max(0, o.More-share)
		}
	}
	if o.Subject = "Newslett: " + m.Kind.Summary(stories, failures); len(m.Sections) > 1 {
		return o
	}
	only, what := m.Sections[0], m.Kind.Summary(stories, failures)
	if stories+failures == 1 && m.Kind == outbox.News && sizes[0] == 1 {
		what = entries[0][0].Title
	}
	if o.Subject, o.MoreLink = line(only.Alert.Name, 80)+": "+what, o.MoreLink+"/"+only.Alert.ID; len(o.Parts) > 0 {
		o.Parts[0].Heading = ""
	}
	return o
}

func (s *Section) entries(base string) (entries []entry) {
	for _, f := range s.Failures {
		title := fmt.Sprintf("The feed %s has been failing since %s", line(f.Name, 80), f.Since.UTC().Format("2 January, 15:04 UTC"))
		entries = append(entries, entry{title, base + "/feeds?show=failing", "Newslett", line(f.LastError, 300)})
	}
	for _, a := range s.Articles {
		link := article.LinkOut(a.Link, base, a.ID)
		entries = append(entries, entry{cmp.Or(line(a.Title, 200), "Untitled"), link, line(a.Feed, 80), line(a.Snippet, 400)})
	}
	return entries
}

// fit returns the layout of as much of the message as is within a destination's limit.
func fit[T any](m *Message, base string, lay func(outline) (T, bool)) T {
	for room := Room(m.To.Type); ; room-- {
		if laid, fits := lay(m.outline(base, room)); fits || room == 0 {
			return laid
		}
	}
}

// text lays the outline out as plain text, without its subject.
func (o outline) text() string {
	var paragraphs []string
	for _, p := range o.Parts {
		if p.Heading != "" {
			paragraphs = append(paragraphs, "== "+p.Heading+" ==")
		}
		for _, e := range p.Entries {
			paragraphs = append(paragraphs, e.Title+"\n"+e.byline()+"\n"+e.Link)
		}
	}
	if o.More > 0 {
		paragraphs = append(paragraphs, o.andMore()+": "+o.MoreLink)
	}
	return strings.Join(paragraphs, "\n\n")
}

func (e entry) byline() string { return strings.TrimSuffix(e.Source+": "+e.Passage, ": ") }

func (o outline) andMore() string { return fmt.Sprintf("And %d more", o.More) }

// line makes text one line of at most so many characters, which steers no terminal and turns no text round.
func line(text string, limit int) string {
	runes := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	}), " "))
	if len(runes) > limit {
		runes = append(runes[:limit-1], '…')
	}
	return string(runes)
}

// defuse puts an invisible joiner into whatever a chat service would take for a
// mention, or the reader of a header for an encoded word.
var defuse = strings.NewReplacer("@", "@\u2060", "<", "<\u2060", "=?", "=\u2060?").Replace
