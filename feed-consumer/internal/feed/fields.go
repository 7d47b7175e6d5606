package feed

import (
	"slices"
	"strings"
	"unicode"

	"github.com/newslett/newslett/feed-consumer/internal/markup"
)

// summaryBytes is the length below which a description is taken for a summary.
const summaryBytes = 800

func isCutShort(text string) bool {
	end := strings.ToLower(text[max(0, len(text)-30):])
	words := strings.TrimRightFunc(end, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	after := end[len(words):]
	return strings.Contains(after, "…") || strings.Contains(after, "...") ||
		strings.HasSuffix(words, "read more") || strings.HasSuffix(words, "continue reading")
}

// CarriesOnlySummaries reports whether fetching the pages would pay.
func (f *Feed) CarriesOnlySummaries() bool {
	summaries := 0
	for _, e := range f.Entries {
		if e.IsSummary && e.Link != "" {
			summaries++
		}
	}
	return summaries > 0 && summaries*5 >= len(f.Entries)*4
}

func title(written string) string { return markup.OneLine(markup.TextOrPlain(written)) }

// MaxLabels bounds an entry's authors, and its categories.
const MaxLabels = 100

// labels returns the distinct names that are not empty, as plain text.
func labels(written []string) []string {
	var names []string
	for _, name := range written[:min(len(written), MaxLabels)] {
		if name = title(name); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
