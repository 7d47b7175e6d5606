package e2e

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/storetest"
)

func (n *newslett) prints(arguments ...string) string {
	n.t.Helper()
	stdout, stderr, err := n.run(arguments...)
	if err != nil {
		n.t.Fatalf("newslett %q: %v\n%s", arguments, err, stderr)
	}
	return stdout
}

func file(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	storetest.Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestCommandLine(t *testing.T) {
	defer parallel(t)()
	n, site := serve(t), newSite(t)
	contains(t, n.prints("feed", "add", "port", site.Serve("/f", harness.RSS(story("=SUM(1)", "tide")))), "Added port: 1 articles, ok")
	contains(t, n.prints("feed", "add", site.URL+"/none"), "Added 127.0.0.1", "404")
	contains(t, n.prints("feed", "refresh"), "Polled 2 feeds: 0 new articles, 1 failed")
	n.prints("feed", "remove", "127.0.0.1")
	contains(t, n.prints("import", file(t, "notes.jsonl", `{"title":"second","text":"tides"}`)), "Added 1 articles")
	if list := n.prints("feed", "list"); !like(list, "NAME…\nnotes …imported\nport …ok\n") {
		t.Errorf("the list is\n%s", list)
	}

	contains(t, n.prints("search", "tide", "AND", "second"), "TITLE", "second")
	var results api.Results
	storetest.Must(t, json.Unmarshal([]byte(n.prints("search", "--json", "--limit", "1", "tide")), &results))
	equal(t, "JSON", fmt.Sprint(results.Total, len(results.Articles)), "2 1")
	rows := must(csv.NewReader(strings.NewReader(n.prints("search", "--csv", "--limit", "0", "tide"))).ReadAll())
	equal(t, "a formula in CSV", rows[2][3], "'=SUM(1)")
	_, hint, _ := n.run("search", "-second tide")
	contains(t, hint, "put -- before the query")
	_, complaint, err := n.run("search", "tide AND")
	equal(t, "a bad query fails", err != nil, true)
	contains(t, complaint, "position 6")

	watch := n.spawn("watch", "tide")
	seen := func(lines int) {
		eventually(t, "watch has printed", func() bool { return strings.Count(watch.Stdout.String(), "\n") >= lines })
	}
	seen(2)
	n.crashAndRestart()
	n.add("notes", "third", "tide")
	seen(3)
	equal(t, "the end of watch", watch.Stop(), nil)
	if output := watch.Stdout.String(); strings.Count(output, "\n") != 3 || !like(output, "…=SUM(1)…\n…second…\n…third…\n") {
		t.Errorf("watch printed\n%s", output)
	}
}

func TestOPMLGoesInAndComesOutWhole(t *testing.T) {
	defer parallel(t)()
	n, site := serve(t), newSite(t)
	n.follow(api.Feed{Name: "News", URL: site.URL + "/0", ContentDomSelector: `a[href="x"]`, Interval: "15m"})
	list := strings.ReplaceAll(`<opml><body>
		<outline text="World"><outline text="Europe"><outline text="News" xmlUrl="@/1?a=1&amp;b=2"/></outline>
			<outline text="News" xmlUrl="@/2"/></outline>
		<outline text="Again" xmlUrl="@/2"/><outline text="Known" xmlUrl="@/0"/><outline text="Odd" xmlUrl="gopher://x"/>
	</body></opml>`, "@", site.URL)
	stdout, stderr, _ := n.run("import", "--content-location", "LINK", file(t, "list.opml", list))
	contains(t, stdout+stderr, "Added 2 feeds, skipped 3", `Again: already in the list as "News (3)"`, `Known: already in the list as "News"`, "Odd: rssUrl must be")
	equal(t, "a feed in a folder", n.feed("News (2)").Feed,
		api.Feed{Name: "News (2)", URL: site.URL + "/1?a=1&b=2", Category: "World/Europe", ContentLocation: "LINK", ExternalLink: "LINK"})

	other := serve(t)
	other.prints("import", file(t, "export.xml", n.prints("export")))
	for _, f := range must(n.Feeds(n.ctx)) {
		equal(t, "a feed after export and import", other.feed(f.Name).Feed, f.Feed)
	}
	n.answers(400, "cut short", "POST", api.Prefix+"/feed/opml", list[:200])
}
