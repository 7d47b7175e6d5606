package index_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/text"
)

// This file is the naive evaluator. It builds each query's text together with a
// plain function that answers it, and so shares neither parser nor tree with
// the code under test.

var (
	vocabulary = strings.Fields(`bank banks Banking BANK who WHO rate rates cut oil café Cafe cafés
		élection elections eleccion elección elecciones $ETH eth C++ c U.S us мост мосты 東 京`)
	sites      = []string{"example.com", "news.example.com", "example.org"}
	categories = []string{"Tech", "World News"}
	feedNames  = []string{1: "wire", 2: "Daily Post", 3: "hidden"}
	epoch      = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
)

const hiddenSource = 3

var anyArticle = rapid.Custom(func(t *rapid.T) article.Article {
	words := func(most int) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(vocabulary), 0, most).Draw(t, "words"), " ")
	}
	return article.Article{
		Title: words(4), Text: words(25), Authors: []string{words(2)},
		Link:       "https://" + rapid.SampledFrom(sites).Draw(t, "site") + "/a",
		Categories: rapid.SliceOfN(rapid.SampledFrom(categories), 0, 1).Draw(t, "categories"),
		Language:   rapid.SampledFrom([]string{"", "", "fr", "es", "ru", "de"}).Draw(t, "language"),
		Published:  epoch.Add(time.Duration(rapid.IntRange(0, 12).Draw(t, "published")) * 12 * time.Hour),
		Arrived:    epoch.AddDate(0, 0, 5),
	}
})

type model struct {
	text    string
	matches func(*article.Article) bool
}

func (m model) GoString() string { return m.text }

// run is a query for a run of words. It returns the starts and ends of its matches.
type run struct {
	text string
	find func(words []string, language text.Language) [][2]int
}

func drawWords(t *rapid.T) run {
	typed := rapid.SliceOfN(rapid.SampledFrom(vocabulary), 1, 3).Draw(t, "typed")
	typed = typed[:rapid.SampledFrom([]int{1, 1, len(typed)}).Draw(t, "length")]
	joined := strings.Join(typed, " ")
	folded := func(want, have string, _ text.Language) bool { return text.Fold(want) == text.Fold(have) }
	spelled, same := `"`+joined+`"`, folded

	switch rapid.SampledFrom([]string{"stem", "stem", "quoted", "exact", "prefix"}).Draw(t, "kind") {
	case "stem":
		if len(typed) == 1 {
			spelled = joined
		}
		same = func(want, have string, l text.Language) bool {
			return folded(want, have, l) || l != names && !text.HasSign(want) && text.WordOf(l, want).Stem == text.WordOf(l, have).Stem
		}
	case "quoted":
		typed, spelled = typed[:1], `"`+typed[0]+`"`
	case "exact":
		if spelled = "=" + spelled; strings.ToLower(joined) != joined {
			same = func(want, have string, _ text.Language) bool {
				return text.WordOf(text.Unstemmed, want).Cased == text.WordOf(text.Unstemmed, have).Cased
			}
		}
	case "prefix":
		typed = []string{rapid.SampledFrom([]string{"b", "BANKI", "caf", "éle", "r", "мос", "zz"}).Draw(t, "prefix")}
		spelled = typed[0] + "*"
		same = func(want, have string, _ text.Language) bool {
			return strings.HasPrefix(text.Fold(have), text.Fold(want))
		}
	}
	return run{spelled, func(words []string, l text.Language) (found [][2]int) {
		for i := 0; i+len(typed) <= len(words); i++ {
			if slices.EqualFunc(typed, words[i:i+len(typed)], func(want, have string) bool { return same(want, have, l) }) {
				found = append(found, [2]int{i, i + len(typed)})
			}
		}
		return found
	}}
}

// names stands in for the language of authors, whose names match only as spelled.
const names = text.Languages

func drawNear(t *rapid.T) run {
	side := func() run {
		a := drawWords(t)
		if rapid.Bool().Draw(t, "plain") {
			return a
		}
		b := drawWords(t)
		return run{"(" + a.text + " OR " + b.text + ")", func(words []string, l text.Language) [][2]int {
			return append(a.find(words, l), b.find(words, l)...)
		}}
	}
	chain := side()
	for range rapid.IntRange(1, 2).Draw(t, "links") {
		left, right, gap := chain, side(), rapid.SampledFrom([]int{0, 1, 4, 1000}).Draw(t, "gap")
		chain = run{fmt.Sprintf("%s NEAR/%d %s", left.text, gap, right.text), func(words []string, l text.Language) [][2]int {
			return slices.DeleteFunc(right.find(words, l), func(r [2]int) bool {
				return !slices.ContainsFunc(left.find(words, l), func(l [2]int) bool {
					between := max(r[0]-l[1], l[0]-r[1])
					return between >= 0 && between <= gap
				})
			})
		}}
	}
	return chain
}

func inField(t *rapid.T, r run) model {
	has := func(s string, l text.Language) bool { return len(r.find(strings.Fields(s), l)) > 0 }
	switch rapid.SampledFrom([]string{"", "", "", "title", "author"}).Draw(t, "field") {
	case "title":
		return model{"title:(" + r.text + ")", func(a *article.Article) bool { return has(a.Title, text.LanguageOf(a.Language)) }}
	case "author":
		return model{"author:(" + r.text + ")", func(a *article.Article) bool { return has(a.Authors[0], names) }}
	}
	return model{"(" + r.text + ")", func(a *article.Article) bool {
		return has(a.Title, text.LanguageOf(a.Language)) || has(a.Text, text.LanguageOf(a.Language))
	}}
}

func drawFilter(t *rapid.T) model {
	site, category := rapid.SampledFrom(sites).Draw(t, "site"), rapid.SampledFrom(categories).Draw(t, "category")
	source := rapid.Uint32Range(1, 3).Draw(t, "source")
	day := epoch.AddDate(0, 0, rapid.IntRange(0, 6).Draw(t, "day"))
	earlier := func(a *article.Article) bool { return a.Published.Before(day) || a.Arrived.Before(day) }
	return rapid.SampledFrom([]model{
		{"site:" + site, func(a *article.Article) bool { return strings.HasSuffix(a.Link, site+"/a") }},
		{`feed:"` + strings.ToUpper(feedNames[source]) + `"`, func(a *article.Article) bool { return a.Source == source }},
		{`category:"` + category + `"`, func(a *article.Article) bool {
			return slices.Contains(a.Categories, category) || a.Source == 1 && category == categories[0]
		}},
		{"before:" + day.Format(time.DateOnly), earlier},
		{"after:" + day.Format(time.DateOnly), func(a *article.Article) bool { return !earlier(a) }},
	}).Draw(t, "filter")
}

func drawQuery(t *rapid.T, depth int) model {
	shapes := []string{"words", "words", "words", "near", "filter", "not", "and", "and", "or", "or"}
	if depth == 0 {
		shapes = shapes[:5]
	}
	switch shape := rapid.SampledFrom(shapes).Draw(t, "shape"); shape {
	case "words":
		return inField(t, drawWords(t))
	case "near":
		return inField(t, drawNear(t))
	case "filter":
		return drawFilter(t)
	case "not":
		inner := drawQuery(t, depth-1)
		return model{rapid.SampledFrom([]string{"NOT ", "-"}).Draw(t, "not") + "(" + inner.text + ")",
			func(a *article.Article) bool { return !inner.matches(a) }}
	default:
		parts, texts := make([]model, rapid.IntRange(2, 5).Draw(t, "parts")), []string{}
		for i := range parts {
			parts[i] = drawQuery(t, depth-1)
			texts = append(texts, parts[i].text)
		}
		decisive, joiner := shape == "or", " or "
		if !decisive {
			joiner = rapid.SampledFrom([]string{" AND ", " "}).Draw(t, "and")
		}
		return model{"(" + strings.Join(texts, joiner) + ")", func(a *article.Article) bool {
			return slices.ContainsFunc(parts, func(m model) bool { return m.matches(a) == decisive }) == decisive
		}}
	}
}
