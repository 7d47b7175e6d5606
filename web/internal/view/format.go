package view

import (
	"cmp"
	"fmt"
	"html/template"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/web/internal/assets"
)

var functions = template.FuncMap{
	"asset": assets.URL, "icon": icon, "number": number, "count": Count, "sentence": Sentence,
	"when": func(t time.Time) template.HTML { return timeElement(t, "", relative(t, time.Now())) },
	"clock": func(t time.Time) template.HTML {
		return timeElement(t, " data-clock", t.UTC().Format("2 Jan 2006, 15:04 UTC"))
	},
	"day": Day, "marked": marked, "linked": linked, "webLink": webLink, "host": Host, "initials": initials, "tint": tint,
	"author": func(b api.Byline) api.Person {
		return api.Person{UserName: b.Author, FullName: b.AuthorName, Picture: b.AuthorPicture}
	},
	"join": strings.Join, "has": slices.Contains[[]string], "list": func(items ...string) []string { return items },
	"lines": func(text string) []string { return strings.Split(text, "\n") },
}

func icon(name string) template.HTML {
	return template.HTML(`<svg class="icon" aria-hidden="true"><use href="` + assets.URL("icons.svg") + "#" + template.HTMLEscapeString(name) + `"/></svg>`)
}

var english = message.NewPrinter(language.English)

func number(n int) string { return english.Sprint(n) }

// Count writes a number with its noun. Give the plural if an s does not make it.
func Count(n int, noun string, plural ...string) string {
	if n != 1 {
		noun = append(plural, noun+"s")[0]
	}
	return number(n) + " " + noun
}

// The API names fields as JSON does; a form has other labels for them.
var (
	fieldName   = regexp.MustCompile(`^(?:body\.)?(\w+)`)
	destination = regexp.MustCompile(`^to\[(\d+)\]:`)
	fieldWords  = map[string]string{
		"rssUrl": "the address", "contentDomSelector": "the selector", "name": "the name", "interval": "the interval",
		"userName": "the user name", "fullName": "the full name", "email": "the e-mail address", "password": "the password",
		"currentPassword": "the current password", "quietHours": "quiet hours", "timeZone": "the time zone", "digest": "the schedule",
	}
)

// Sentence makes one of a message from the API.
func Sentence(detail string) string {
	if found := destination.FindStringSubmatch(detail); found != nil {
		place, _ := strconv.Atoi(found[1]) // the API's own digits
		detail = fmt.Sprintf("destination %d:%s", place+1, detail[len(found[0]):])
	}
	if found := fieldName.FindStringSubmatch(detail); found != nil {
		detail = cmp.Or(fieldWords[found[1]], found[1]) + detail[len(found[0]):]
	}
	first, size := utf8.DecodeRuneInString(detail)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(detail[size:], ".") + "."
}

func timeElement(t time.Time, attribute, text string) template.HTML {
	return template.HTML(`<time datetime="` + t.UTC().Format(time.RFC3339) + `"` + attribute + `>` + text + `</time>`)
}

func relative(t, now time.Time) string {
	var span string
	switch gap := now.Sub(t).Abs(); {
	case gap < time.Minute && t.After(now):
		return "in a moment"
	case gap < time.Minute:
		return "just now"
	case gap < time.Hour:
		span = fmt.Sprintf("%d min", gap/time.Minute)
	case gap < 24*time.Hour:
		span = fmt.Sprintf("%d h", gap/time.Hour)
	case gap < 7*24*time.Hour:
		span = Count(int(gap/(24*time.Hour)), "day")
	default:
		return t.UTC().Format("2 Jan 2006")
	}
	if t.After(now) {
		return "in " + span
	}
	return span + " ago"
}

// Day spells a date such as 2026-01-31.
func Day(date string) string {
	day, err := time.Parse(time.DateOnly, date)
	if err != nil {
		return date
	}
	return day.Format("2 Jan 2006")
}

// marked escapes a text, and wraps the runs that matched.
func marked(text string, marks []api.Mark) template.HTML {
	var html strings.Builder
	runes, at := []rune(text), 0
	for _, mark := range marks {
		if at <= mark.Start && mark.Start < mark.End && mark.End <= len(runes) {
			html.WriteString(escape(runes[at:mark.Start]) + "<mark>" + escape(runes[mark.Start:mark.End]) + "</mark>")
			at = mark.End
		}
	}
	return template.HTML(html.String() + escape(runes[at:]))
}

func escape(runes []rune) string { return template.HTMLEscapeString(string(runes)) }

// The last character leaves out the punctuation of the sentence around an address.
var address = regexp.MustCompile(`\bhttps?://[^\s<>"]*[^\s<>"'.,;:!?)\]]`)

// linked escapes what somebody wrote, and makes links of its web addresses.
func linked(text string) template.HTML {
	var html strings.Builder
	at := 0
	for _, span := range address.FindAllStringIndex(text, -1) {
		link := template.HTMLEscapeString(text[span[0]:span[1]])
		html.WriteString(template.HTMLEscapeString(text[at:span[0]]) + `<a href="` + link + `" rel="nofollow noreferrer">` + link + "</a>")
		at = span[1]
	}
	return template.HTML(html.String() + template.HTMLEscapeString(text[at:]))
}

// webLink returns an address if it is a web page's, and else nothing to link to.
func webLink(link string) string {
	if Host(link) == "" {
		return ""
	}
	return link
}

// Host returns the site of a web address, or nothing for any other text.
func Host(link string) string {
	u, err := url.Parse(link)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return ""
	}
	return strings.TrimPrefix(u.Hostname(), "www.")
}

func initials(name string) (letters string) {
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for i, word := range words {
		if first, _ := utf8.DecodeRuneInString(word); i == 0 || i == len(words)-1 {
			letters += string(unicode.ToUpper(first))
		}
	}
	return letters
}

// tint picks one of the stylesheet's five colours for a person without a picture.
func tint(userName string) (choice int) {
	for _, r := range strings.ToLower(userName) {
		choice += int(r)
	}
	return choice % 5
}
