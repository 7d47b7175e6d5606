package send

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf16"
)

type object = map[string]any

// slack sends rich text, in which nothing is markup. Slack refuses blocks of
// some 13,000 characters in all, though it documents only their number.
func (s *Sender) slack(ctx context.Context, m *Message) error {
	text := func(s string, bold bool) object {
		return object{"type": "text", "text": defuse(s), "style": object{"bold": bold}}
	}
	link := func(s, to string) object { return object{"type": "link", "text": defuse(s), "url": to} }
	body := fit(m, s.BaseURL, func(o outline) ([]byte, bool) {
		var blocks []object
		add := func(elements ...object) {
			blocks = append(blocks, object{"type": "rich_text", "elements": []object{{"type": "rich_text_section", "elements": elements}}})
		}
		add(text(o.Subject, true))
		for _, p := range o.Parts {
			if p.Heading != "" {
				add(text(p.Heading, true))
			}
			for _, e := range p.Entries {
				add(link(e.Title, e.Link), text("\n"+e.byline(), false))
			}
		}
		if o.More > 0 {
			add(link(o.andMore(), o.MoreLink))
		}
		body := encode(object{"text": escapeForSlack(defuse(o.Subject)), "mrkdwn": false, "blocks": blocks, "unfurl_links": false, "unfurl_media": false})
		return body, len(body) <= 12_000
	})
	return s.post(ctx, m, request{url: m.To.URL, body: body, final: []int{400, 403, 404, 410}})
}

var escapeForSlack = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace

// discord sends an embed for each entry: at most 10, with 6,000 characters in all.
func (s *Sender) discord(ctx context.Context, m *Message) error {
	body := fit(m, s.BaseURL, func(o outline) ([]byte, bool) {
		embeds, size, linked := []object{}, 0, map[string]bool{}
		for _, p := range o.Parts {
			for _, e := range p.Entries {
				title, passage, heading := escapeForDiscord(e.Title, 256), escapeForDiscord(e.Passage, 4096), defuse(p.Heading)
				embed := object{"title": title, "description": passage, "footer": object{"text": defuse(e.Source)}}
				if heading != "" {
					embed["author"] = object{"name": heading}
				}
				// Of embeds with one URL only the first is shown, and a host without a dot has the whole message refused.
				if link, _ := url.Parse(e.Link); !linked[e.Link] && strings.Contains(link.Hostname(), ".") {
					embed["url"], linked[e.Link] = e.Link, true
				}
				embeds, size = append(embeds, embed), size+units(title+passage+heading+defuse(e.Source))
			}
		}
		content := escapeForDiscord(o.Subject, 1000)
		if o.More > 0 {
			content += fmt.Sprintf("\n%s: <%s>", o.andMore(), o.MoreLink)
		}
		return encode(object{"content": content, "embeds": embeds, "allowed_mentions": object{"parse": []string{}}}), size <= 6000
	})
	target, _ := url.Parse(m.To.URL) // checked when it was saved
	parameters := target.Query()
	parameters.Set("wait", "true") // or a message that Discord fails to save gets a success too
	target.RawQuery = parameters.Encode()
	return s.post(ctx, m, request{url: target.String(), body: body, final: []int{400, 401, 403, 404}})
}

var markdown = regexp.MustCompile("[\\\\*_~`|>#\\[\\]]|^[-+]|://")

func escapeForDiscord(text string, limit int) string {
	for keep := limit; ; keep = keep * 3 / 4 {
		if escaped := markdown.ReplaceAllString(defuse(line(text, keep)), `\$0`); units(escaped) <= limit {
			return escaped
		}
	}
}

// units is the length of text as Discord and Telegram count it.
func units(text string) int { return len(utf16.Encode([]rune(text))) }

// telegram sends HTML of at most 4,096 characters.
func (s *Sender) telegram(ctx context.Context, m *Message) error {
	text := fit(m, s.BaseURL, func(o outline) (string, bool) {
		var b strings.Builder
		write := func(format, text string, link ...any) {
			fmt.Fprintf(&b, format, append(link, html.EscapeString(defuse(text)))...)
		}
		write("<b>%s</b>", o.Subject)
		for _, p := range o.Parts {
			if p.Heading != "" {
				write("\n\n<b>%s</b>", p.Heading)
			}
			for _, e := range p.Entries {
				write("\n\n<a href=\"%s\">%s</a>", e.Title, html.EscapeString(e.Link))
				write("\n%s", e.byline())
			}
		}
		if o.More > 0 {
			write("\n\n<a href=\"%s\">%s</a>", o.andMore(), html.EscapeString(o.MoreLink))
		}
		return b.String(), units(b.String()) <= 4096
	})
	return s.post(ctx, m, request{
		url:   strings.TrimSuffix(cmp.Or(m.To.URL, "https://api.telegram.org"), "/") + "/bot" + m.To.Token + "/sendMessage",
		body:  encode(object{"chat_id": m.To.ChatID, "text": text, "parse_mode": "HTML", "link_preview_options": object{"is_disabled": true}}),
		final: []int{400, 401, 403, 404},
	})
}

// ntfy sends plain text. Past 4,096 bytes it would become an attachment.
func (s *Sender) ntfy(ctx context.Context, m *Message) error {
	o := fit(m, s.BaseURL, func(o outline) (outline, bool) { return o, len(o.text()) < 4096 })
	click := o.MoreLink
	if o.More == 0 && len(o.Parts) == 1 && len(o.Parts[0].Entries) == 1 {
		click = o.Parts[0].Entries[0].Link
	}
	header := http.Header{"Content-Type": {"text/plain; charset=utf-8"}, "Title": {mime.BEncoding.Encode("utf-8", defuse(o.Subject))}, "Click": {click}}
	if m.To.Token != "" {
		header.Set("Authorization", "Bearer "+m.To.Token)
	}
	return s.post(ctx, m, request{m.To.URL, header, []byte(o.text()), []int{400, 413}})
}
