package identity

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/newslett/newslett/feed-consumer/internal/feed"
)

// prints reads a document whose entries are written as guid|link|title|text|day.
func prints(document ...string) []Print {
	var all []Print
	for _, line := range document {
		parts := strings.Split(line, "|")
		day, _ := time.Parse("2", parts[4])
		all = append(all, Of(&feed.Entry{GUID: parts[0], Link: parts[1], Title: parts[2], Text: parts[3], Published: day}))
	}
	MarkShared(all)
	return all
}

func TestTheRule(t *testing.T) {
	const a, b = "https://n.example/a", "https://n.example/b"
	for _, tc := range []struct {
		name          string
		before, after []string
		same          bool // of the first in each
	}{
		{"a new GUID", []string{"1|" + a + "|T|X|1"}, []string{"2|" + a + "|T|X|1"}, true},
		{"a new GUID and headline", []string{"1|" + a + "|T|X|1"}, []string{"2|" + a + "|U|X|1"}, true},
		{"a story rewritten in place", []string{"1|" + a + "|T|X|1"}, []string{"1|" + a + "|U|Y|2"}, true},
		{"a new headline with its slug", []string{"1|" + a + "|T|X|1"}, []string{"1|" + b + "|U|X|2"}, true},
		{"no GUID, a new headline", []string{"|" + a + "|T|X|"}, []string{"|" + a + "|U|X|"}, true},
		{"no GUID or link, a new headline", []string{"||T|X|1"}, []string{"||U|X|1"}, true},
		{"no GUID or link, a corrected text", []string{"||T|X|1"}, []string{"||T|Y|1"}, true},
		{"tracking parameters", []string{"|" + a + "?id=1&utm_source=x|T||"}, []string{"|http://www.n.example/a/?fbclid=y&id=1#xtor=RSS|U||"}, true},
		{"a move to another domain", []string{a + "|" + a + "|T|X|1"}, []string{b + "|" + b + "|T|X|1"}, true},
		{"a date stamped at each request", []string{"1|" + a + "|T|X|1", "1|" + a + "|U|Y|1"}, []string{"1|" + a + "|T|X|2", "1|" + a + "|U|Y|2"}, true},
		{"a GUID that all entries share", []string{"1|" + a + "|T|X|1"}, []string{"1|" + b + "|U|Y|1"}, false},
		{"a GUID and link that all share", []string{"1|" + a + "|T|X|1"}, []string{"1|" + a + "|U|Y|2", "1|" + a + "|T|X|1"}, false},
		{"a link that all share", []string{"1|" + a + "|T|X|1"}, []string{"2|" + a + "|U|Y|1"}, false},
		{"a daily entry at one link", []string{"1|" + a + "|T|X|1"}, []string{"2|" + a + "|T|Y|2"}, false},
		{"the same notice another day", []string{"1|" + a + "|T|X|1"}, []string{"2|" + b + "|T|X|2"}, false},
		{"links that differ in a real parameter", []string{"|" + a + "?id=1|T||"}, []string{"|" + a + "?id=2|T||"}, false},
	} {
		before, after := prints(tc.before...)[0], prints(tc.after...)[0]
		stored := before.Identity(before.Keys(1))
		found := slices.ContainsFunc(after.Keys(1), func(key int64) bool { return slices.Contains(stored.Keys, key) })
		if got := found && Same(after, Read(stored)); got != tc.same {
			t.Errorf("%s: same = %v", tc.name, got)
		}
	}
}
