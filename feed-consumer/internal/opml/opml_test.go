package opml

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/newslett/newslett/pkg/api"
)

const untidy = `<opml version="1.0"><head><title/></head><body>
	<!-- <outline xmlUrl="http://old.example/"/> -->
	<outline title="World"><outline text="Europe">
		<outline title="A &amp; B" description="<a href="x" title="y">Raw</a> & more" XMLURL=' http://a.example/?x=1&copy=2 '></outline>
	</outline><outline text="Empty"/></outline>
	<outline xmlUrl="http://b.example/feed" category="/Tech,/Other"/>
</body></opml>`

func TestReadForgivesWhatExportsGetWrong(t *testing.T) {
	feeds, err := Read([]byte(untidy), "")
	want := []api.Feed{
		{Name: "A & B", URL: "http://a.example/?x=1&copy=2", Category: "World/Europe"},
		{Name: "b.example", URL: "http://b.example/feed", Category: "Tech"},
	}
	if fmt.Sprint(feeds) != fmt.Sprint(want) {
		t.Errorf("got %+v, %v", feeds, err)
	}
}

func TestReadNeverTakesAPart(t *testing.T) {
	for document, want := range map[string]string{
		untidy[:300]: "cut short",
		`<opml><outline xmlUrl=http://a.example/ /></opml>`: "1 of its feeds cannot be read",
		"<rss></rss>": "not OPML",
		`<opml><outline text="caf` + "\xe9" + `" xmlUrl="http://a.example/"/></opml>`: "save it as UTF-8",
	} {
		if _, err := Read([]byte(document), ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", document, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(untidy))
	f.Fuzz(func(t *testing.T, body []byte) {
		feeds, _ := Read(body, "")
		var listed []api.FeedHealth
		for _, feed := range feeds {
			if feed.URL != "" {
				listed = append(listed, api.FeedHealth{Feed: feed})
			}
		}
		var written bytes.Buffer
		if err := Write(&written, listed); err != nil {
			t.Fatal(err)
		}
		if again, err := Read(written.Bytes(), ""); len(again) != len(listed) {
			t.Errorf("%d feeds came back as %d: %v\n%s", len(listed), len(again), err, &written)
		}
	})
}
