package pages

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/web/internal/view"
)

// filter is a query, narrowed by what was clicked. From and To are days, both included.
type filter struct{ Query, Feed, From, To string }

func (v *visit) filter() (filter, error) {
	f := filter{v.req.Form.Get("q"), v.field("feed"), v.field("from"), v.field("to")}
	for _, day := range []string{f.From, f.To} {
		if _, err := time.Parse(time.DateOnly, day); err != nil && day != "" {
			return f, problem.Invalid.Errorf("%q is not a date such as 2026-01-31", day)
		}
	}
	return f, nil
}

// WithFeed returns the filter for another feed, or for all.
func (f filter) WithFeed(name string) filter { f.Feed = name; return f }

// WithDays returns the filter for other days, or for any.
func (f filter) WithDays(from, to string) filter { f.From, f.To = from, to; return f }

// Link returns the address of the search.
func (f filter) Link() string {
	return link("/search", "q", f.Query, "feed", f.Feed, "from", f.From, "to", f.To)
}

// text writes the filter as one query.
func (f filter) text() string {
	var parts []string
	if f.Feed != "" {
		parts = append(parts, "feed:"+quoted(f.Feed))
	}
	if f.From != "" {
		parts = append(parts, "after:"+f.From)
	}
	if to, err := time.Parse(time.DateOnly, f.To); err == nil {
		parts = append(parts, "before:"+to.AddDate(0, 0, 1).Format(time.DateOnly))
	}
	query := strings.TrimSpace(f.Query)
	if len(parts) == 0 {
		return query
	} else if query != "" {
		parts = append([]string{"(" + query + ")"}, parts...)
	}
	return strings.Join(parts, " ")
}

// quoted writes the name of a feed or a category for a query. The language has
// no way to write a quote within quotes, but the start of a name will do.
func quoted(name string) string {
	if at := strings.IndexAny(name, `"“”„‟«»＂`); at >= 0 {
		name = name[:at] + "*"
	}
	return `"` + name + `"`
}

// queryError is a query cut where it went wrong.
type queryError struct {
	Message           string
	Position          int
	Before, At, After string
}

var atPosition = regexp.MustCompile(`position (\d+): (.*)`)

// explainMistake lays out the API's refusal of a query.
func explainMistake(query string, refusal error) *queryError {
	found := atPosition.FindStringSubmatch(refusal.Error())
	if found == nil {
		return &queryError{Message: view.Sentence(refusal.Error())}
	}
	const context = 40 // characters shown on each side
	position, _ := strconv.Atoi(found[1])
	runes := []rune(query + " ")
	at := min(max(position, 1), len(runes)) - 1
	return &queryError{
		Message: found[2] + ".", Position: position,
		Before: string(runes[max(0, at-context):at]), At: string(runes[at]), After: string(runes[at+1 : min(len(runes), at+context)]),
	}
}
