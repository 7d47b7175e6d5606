package send

import (
	"fmt"
	"testing"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/outbox"
)

func TestALinkIsAWebAddressOrLeadsToTheReadingView(t *testing.T) {
	for link, want := range map[string]string{
		"javascript:alert(1)":              "http://own/articles/7",
		"":                                 "http://own/articles/7",
		"https://news.example/é?q=<a|b> c": "https://news.example/%C3%A9?q=%3Ca%7Cb%3E%20c",
	} {
		section := Section{Articles: []api.Article{{ID: 7, Link: link}}}
		if got := section.entries("http://own")[0].Link; got != want {
			t.Errorf("%q became %q, want %q", link, got, want)
		}
	}
}

func TestABusyAlertLeavesRoomForTheOthersInADigest(t *testing.T) {
	m := &Message{Kind: outbox.Digest}
	for i, size := range []int{40, 1, 3} {
		m.Sections = append(m.Sections, &Section{Alert: api.AlertName{Name: fmt.Sprint("alert ", i)}, IDs: make([]uint32, size), Articles: make([]api.Article, min(size, 10))})
	}
	o := m.outline("http://own", 6)
	got := o.Subject
	for _, p := range o.Parts {
		got += fmt.Sprintf("; %s shows %d", p.Heading, len(p.Entries))
	}
	if want := "Newslett: digest of 44 new stories; alert 0 (40) shows 3; alert 1 (1) shows 1; alert 2 (3) shows 2"; got != want || o.More != 38 {
		t.Errorf("got %q and %d more, want %q and 38", got, o.More, want)
	}
}
