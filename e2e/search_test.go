package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/newslett/newslett/pkg/api"
)

func (n *newslett) importLines(feed string, lines ...string) api.Imported {
	return must(n.ImportArticles(n.ctx, feed, "", strings.NewReader(strings.Join(lines, "\n"))))
}

func TestSearchPagesByDateWithAnExactTotal(t *testing.T) {
	defer parallel(t)()
	n := serve(t)
	n.importLines("notes",
		`{"title":"future","text":"tide","date":"2999-01-01"}`,
		`{"title":"second","text":"tide","date":"2026-01-02"}`,
		`{"title":"third","text":"tide","date":"2026-01-03"}`,
		`{"title":"first","text":"tide","date":"2026-01-01"}`)
	n.importLines("notes", `{"title":"undated","text":"tide"}`)
	page := must(n.Search(n.ctx, "tide", 3, ""))
	n.importLines("notes", `{"title":"meanwhile","text":"tide"}`)
	rest := must(n.Search(n.ctx, "tide", 2, *page.Next))
	var order string
	for _, a := range append(page.Articles, rest.Articles...) {
		order += a.Title + " "
	}
	equal(t, "the order", order, "undated future third second first ")
	equal(t, "totals and the last cursor", fmt.Sprint(page.Total, rest.Total, rest.Next), "5 6 <nil>")
	n.expect("after:2026-01-02 before:2026-01-03", "second")
}

func TestQueriesThatAnalystsWrite(t *testing.T) {
	defer parallel(t)()
	n := serve(t)
	n.importLines("Daily Post",
		`{"title":"health","text":"The WHO's advice on rates: cut them.","link":"https://www.news.example/a","authors":"Health Desk","category":"World News"}`,
		`{"title":"cats","text":"Who feeds the cat? The rate was cut twice.","link":"https://pets.example/b"}`,
		`{"title":"markets","text":"$CAT and the S&P rose as U.S. rate cuts loomed"}`,
		`{"title":"vote","text":"Las elecciones de Łódź","language":"es"}`)
	for query, want := range map[string]string{
		`who`: "cats health", `=WHO`: "health", `=who`: "cats health", `"rates"`: "health", `$CAT`: "markets", `u.s. S&P`: "markets",
		`"rate cut"`: "health markets", `="rate cuts"`: "markets", `rate NEAR/1 cut -=WHO`: "cats markets", `twice NEAR/0 rate`: "",
		`adv*`: "health", `title:cat`: "cats", `"twice cats"`: "", `author:"health desk"`: "health", `site:news.example`: "health",
		`site:s.example`: "", `category:"world news"`: "health", `feed:"daily post" NOT rate`: "vote", `elección lodz`: "vote",
	} {
		n.expect(query, strings.Fields(want)...)
	}
	equal(t, "the explanation", string(must(json.Marshal(must(n.Explain(n.ctx, "=WHO OR rates cats before:1990-01-01")).Terms))),
		`[{"term":"=WHO","stem":"WHO","count":1},{"term":"rates","stem":"rate","count":3},{"term":"cats","stem":"cat","count":2}]`)
	e := must(n.Explain(n.ctx, "=WHO OR rates cats"))
	equal(t, "how it was read", fmt.Sprint(e.Query, e.Total, e.ByFeed, e.ByDay[0].Count), "(=WHO OR (rates AND cats))3 [{Daily Post 3}] 3")
	contains(t, e.Warning, "without brackets")
}

func TestImportOfArticles(t *testing.T) {
	defer parallel(t)()
	n, _ := behindProxy(t)
	lines := []string{
		`{"headline":"short","short_description":"tide","category":"COAST","authors":"Desk","date":"2022-09-23"}`,
		`{"title":"broken"`, ``, `{"title":"when","date":"01/02/2024"}`,
	}
	for i := range 1500 { // more than nginx would take by default
		lines = append(lines, fmt.Sprintf(`{"title":"long %d","text":%q}`, i, strings.Repeat("x", 900)))
	}
	first := n.importLines("notes", lines...)
	equal(t, "the first import", fmt.Sprint(first.Added, first.Skipped, first.Invalid), "1501 2 2")
	contains(t, strings.Join(first.Reasons, "\n"), "line 2: it is not one whole JSON object", "line 4: \"01/02/2024\" could be day first")
	again := n.importLines("notes", lines...)
	equal(t, "the second import", fmt.Sprint(again.Added, again.Skipped), "0 1503")
	n.expect("tide category:coast author:desk before:2022-09-24", "short")

	n.answers(400, "?feed=NAME", "POST", api.Prefix+"/feed/articles", lines[0])
	n.answers(400, "no array", "POST", api.Prefix+"/feed/articles?feed=other", "["+lines[0]+"]")
	listed := must(n.Feeds(n.ctx))
	equal(t, "feeds and articles", fmt.Sprint(len(listed), listed[0].Articles), "1 1501")
	n.answers(200, "ok", "PUT", feedsPath, string(must(json.Marshal(listed[0]))))
	equal(t, "articles after a PUT", n.feed("notes").Articles, 1501)
}
