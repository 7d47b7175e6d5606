package view

import (
	"html/template"
	"regexp"
	"testing"
	"time"

	"github.com/newslett/newslett/pkg/api"
)

func TestEveryPageHasATitleAndAMainPart(t *testing.T) {
	for page := range pages {
		if !HasPart(page, "title") || !HasPart(page, "main") {
			t.Errorf("%s lacks one", page)
		}
	}
}

func TestMarkupIsOnlyEverOurOwn(t *testing.T) {
	for _, c := range [][2]template.HTML{
		{marked("😀 <b>été</b>", []api.Mark{{Start: 5, End: 8}}), "😀 &lt;b&gt;<mark>été</mark>&lt;/b&gt;"},
		{marked("abc", []api.Mark{{Start: 0, End: 2}, {Start: 1, End: 3}, {Start: 2, End: 9}}), "<mark>ab</mark>c"},
		{linked(`<i> (https://a.example/?x=1&y="z).`), `&lt;i&gt; (<a href="https://a.example/?x=1&amp;y=" rel="nofollow noreferrer">https://a.example/?x=1&amp;y=</a>&#34;z).`},
		{linked("javascript:alert(1)"), "javascript:alert(1)"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func TestOnlyAWebAddressIsALink(t *testing.T) {
	for link, want := range map[string]bool{
		"https://a.example/x": true, "HTTP://a.example": true, "": false, "//a.example": false, "/sign-out": false,
		"javascript:alert(1)": false, " javascript:alert(1)": false, "javascript://a.example/%0aalert(1)": false, "data:text/html,x": false,
	} {
		html, err := Part("search", "story", api.Article{Link: link})
		if got := len(outward.Find(html)) > 0; got != want || err != nil {
			t.Errorf("%q gives %s, %v", link, html, err)
		}
	}
}

var outward = regexp.MustCompile(`rel="noreferrer"|javascript|ZgotmplZ`)

func TestTimesAreRelativeForAWeek(t *testing.T) {
	now := time.Date(2026, 1, 31, 12, 0, 0, 0, time.UTC)
	for gap, want := range map[time.Duration]string{
		-time.Second: "just now", -59 * time.Minute: "59 min ago", 2 * time.Hour: "in 2 h", -25 * time.Hour: "1 day ago", -168 * time.Hour: "24 Jan 2026",
	} {
		if got := relative(now.Add(gap), now); got != want {
			t.Errorf("%v is %q, want %q", gap, got, want)
		}
	}
}

func TestAMessageCountsDestinationsFromOne(t *testing.T) {
	if got, want := Sentence("to[0]: url must be given"), "Destination 1: url must be given."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
