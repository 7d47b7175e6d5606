package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"time"

	"github.com/newslett/newslett/pkg/client"
)

var pageBenchmarks = []benchmark{{"pages", timingPages}}

// visitedPage is a page as somebody asks for it. One with several paths takes them in turn.
type visitedPage struct {
	name  string
	as    *client.Client
	paths []string
}

// timingPages logs each page's server time and weight, and returns the slowest's median.
func timingPages(l *lab) (row, error) {
	const requests, aim = 41, 30
	s, err := l.startStack("NEWSLETT_POLL_CRON=off")
	if err != nil {
		return row{}, err
	}
	site, err := l.fillSite(s)
	if err != nil {
		return row{}, err
	}
	queries, err := l.queries(2 * requests)
	if err != nil {
		return row{}, err
	}
	each := func(prefix string, queries []string) (paths []string) {
		for _, query := range queries {
			paths = append(paths, prefix+url.QueryEscape(query))
		}
		return paths
	}
	one := func(name string, as *client.Client, path string) visitedPage {
		return visitedPage{name, as, []string{path}}
	}
	operator, member, alert := s.Client, site.member, "/alerts/"+site.alert

	var slowest float64
	log.Printf("%-24s %9s %9s %9s %11s", "page", "median ms", "p90 ms", "KB sent", "KB unzipped")
	for _, page := range []visitedPage{
		one("first run", operator, "/start"),
		one("operator's home", operator, "/"),
		{"search, a new query", operator, each("/search?q=", queries[:requests])},
		one("search, everything", operator, "/search"),
		one("search, one feed", operator, "/search?feed=paper+7"),
		one("article", member, "/articles/100000"),
		one("feeds", operator, "/feeds"),
		one("a feed", operator, "/feeds/edit?name=paper+7"),
		one("add a feed", operator, "/feeds/new"),
		one("import", operator, "/feeds/import"),
		one("alerts", operator, "/alerts"),
		{"alert editor", operator, each("/alerts/new?q=", queries[requests:])},
		one("inbox", operator, alert),
		one("deliveries", operator, alert+"/deliveries"),
		one("report", operator, alert+"/report"),
		one("sign-in", operator, "/sign-in"),
		one("sign-up", operator, "/sign-up"),
		one("member's home", member, "/"),
		one("people", member, "/people"),
		one("wall", member, "/people/member0"),
		one("likes", member, "/likes"),
		one("preferences", member, "/preferences"),
		one("chat", member, "/chats/"+site.chat),
		one("graph", member, "/people/member0/graph"),
		one("members", operator, "/tools/members"),
		one("channels", operator, "/tools/channels?channel=matches"),
		one("notifications", operator, "/tools/notifications"),
		one("API reference", operator, "/tools/api?group=Community"),
	} {
		times := make([]float64, requests)
		for i := range times {
			start := time.Now()
			if _, err := l.download(page.as, page.paths[i%len(page.paths)], "gzip"); err != nil {
				return row{}, err
			}
			times[i] = time.Since(start).Seconds() * 1000
		}
		slices.Sort(times)
		sent, unzipped, err := l.weigh(page.as, page.paths[0], map[string]bool{})
		if err != nil {
			return row{}, err
		}
		log.Printf("%-24s %9.1f %9.1f %9.0f %11.0f", page.name, times[requests/2], times[requests*9/10], float64(sent)/1000, float64(unzipped)/1000)
		slowest = max(slowest, times[requests/2])
	}
	return cost("ms, slowest", slowest, "the aim", aim), nil
}

// download returns a body as it was sent. Any answer but 200 is an error, a redirect too.
func (l *lab) download(as *client.Client, path, encoding string) ([]byte, error) {
	req, err := http.NewRequestWithContext(l.ctx, "GET", as.Server+path, nil)
	if err != nil {
		return nil, err
	}
	if req.Header.Set("Accept-Encoding", encoding); as.Token != "" {
		req.Header.Set("Cookie", "newslett_session="+as.Token)
	}
	response, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", path, response.Status)
	}
	return io.ReadAll(response.Body)
}

var loadedFile = regexp.MustCompile(`"(/assets/[^"#]+)|(?:import|from) "\./([^"]+)`)

// weigh adds up a file and all that it makes a browser with an empty cache load.
func (l *lab) weigh(as *client.Client, file string, counted map[string]bool) (sent, unzipped int, err error) {
	if counted[file] {
		return 0, 0, nil
	}
	counted[file] = true
	body, err := l.download(as, file, "gzip")
	sent = len(body)
	if zipped, notZipped := gzip.NewReader(bytes.NewReader(body)); notZipped == nil {
		body, err = io.ReadAll(zipped)
	}
	unzipped = len(body)
	for _, found := range loadedFile.FindAllStringSubmatch(string(body), -1) {
		if found[1] == "" {
			found[1] = path.Join(path.Dir(file), found[2])
		}
		moreSent, moreUnzipped, err := l.weigh(as, found[1], counted)
		if err != nil {
			return 0, 0, err
		}
		sent, unzipped = sent+moreSent, unzipped+moreUnzipped
	}
	return sent, unzipped, err
}
