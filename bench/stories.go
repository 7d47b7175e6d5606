package main

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/story"
)

// edits are what a feed does to a story that it takes from another. other is an unrelated article.
var edits = []struct {
	name  string
	apply func(a, other *article.Article, random *rand.Rand)
}{
	{"a changed headline", changeHeadline},
	{"an added byline", addByline},
	{"a cut last paragraph", cutParagraph},
	{"all three", func(a, other *article.Article, random *rand.Rand) {
		cutParagraph(a, other, random)
		changeHeadline(a, other, random)
		addByline(a, other, random)
	}},
}

func changeHeadline(a, other *article.Article, random *rand.Rand) {
	words, foreign := strings.Fields(a.Title+" news"), strings.Fields(other.Title+" today")
	switch random.IntN(3) {
	case 0:
		a.Title = "UPDATE 1: " + a.Title
	case 1:
		words[random.IntN(len(words))] = foreign[random.IntN(len(foreign))]
		a.Title = strings.Join(words, " ")
	case 2:
		a.Title = strings.Join(foreign, " ")
	}
}

func addByline(a, _ *article.Article, random *rand.Rand) {
	a.Text = fmt.Sprintf([]string{"By Staff Writer\n%s", "By Our Business Desk %s", "LONDON (Wire) - %s", "%s\nReporting by the newsroom"}[random.IntN(4)], a.Text)
}

func cutParagraph(a, _ *article.Article, _ *rand.Rand) {
	if end := strings.LastIndex(a.Text, "\n"); end > 0 {
		a.Text = a.Text[:end]
	}
}

// grouping is how many in a hundred edited copies join their story, and how
// many in a thousand of the corpus's articles join another's.
type grouping struct{ grouped, merged float64 }

func (l *lab) grouping() (grouping, error) {
	if l.corpus == "" {
		return grouping{}, fmt.Errorf("%w: pass -corpus with real news", errNoPeer)
	}
	originals, err := l.originals()
	if err != nil {
		return grouping{}, err
	}
	type sample struct {
		article.Article
		original, edit int // edit is -1 for the original itself
	}
	const feeds = 100
	random := rand.New(rand.NewPCG(uint64(l.seed), 0))
	var samples []sample
	for i, a := range originals {
		a.Source, a.Link, a.Public = 1+article.SourceID(random.IntN(feeds)), fmt.Sprint("https://first.example/", i), true
		edited := sample{a, i, random.IntN(len(edits))}
		edited.Source, edited.Link = edited.Source+feeds, fmt.Sprint("https://second.example/", i)
		edited.Published = a.Published.Add(time.Duration(random.IntN(48)-12) * time.Hour)
		edits[edited.edit].apply(&edited.Article, &originals[random.IntN(len(originals))], random)
		samples = append(samples, sample{a, i, -1}, edited)
	}
	slices.SortStableFunc(samples, func(a, b sample) int { return a.Published.Compare(b.Published) })

	var memory story.Memory
	first := make([]int, len(samples)) // the sample that each one's story starts with
	stories := make([][2]int, len(originals))
	merged, resent, isResent := map[int]bool{}, map[int]bool{}, resentIn(originals)
	for i, s := range samples {
		s.ID, s.Arrived, first[i] = article.ID(i+1), s.Published, i
		if copyOf := memory.Add(&s.Article, story.PrintOf(&s.Article)); copyOf != 0 {
			first[i] = first[copyOf-1]
		}
		stories[s.original][min(s.edit+1, 1)] = first[i]
		switch with := samples[first[i]].original; {
		case with == s.original || merged[s.original]:
		case isResent(with, s.original):
			resent[s.original] = true
		default:
			merged[s.original] = true
			log.Printf("merged: %q with %q", originals[s.original].Title, originals[with].Title)
		}
	}
	log.Printf("of %d articles, %d joined a story that the corpus holds twice, and %d another", len(originals), len(resent), len(merged))
	tried, grouped, all := make([]float64, len(edits)), make([]float64, len(edits)), 0.0
	for _, s := range samples {
		if s.edit >= 0 {
			if tried[s.edit]++; stories[s.original][0] == stories[s.original][1] {
				grouped[s.edit], all = grouped[s.edit]+1, all+1
			}
		}
	}
	for i, edit := range edits {
		log.Printf("%s: %.1f%% of %.0f grouped", edit.name, 100*grouped[i]/tried[i], tried[i])
	}
	return grouping{100 * all / float64(len(originals)), 1000 * float64(len(merged)) / float64(len(originals))}, nil
}

// resentIn returns the test of whether a corpus holds one story twice, as a newswire
// does. It goes by headlines, which grouping mostly does not: by rarity, over half
// of the shorter must be in the other. Two companies' notes fail it on their names.
func resentIn(corpus []article.Article) func(a, b int) bool {
	headlines, uses := make([][]string, len(corpus)), map[string]float64{}
	for i, a := range corpus {
		headlines[i] = strings.FieldsFunc(strings.ToLower(a.Title), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		for _, word := range headlines[i] {
			uses[word]++
		}
	}
	share := func(of, in []string) float64 {
		var found, all float64
		for _, word := range of {
			rarity := math.Log(float64(len(corpus)) / uses[word])
			if all += rarity; slices.Contains(in, word) {
				found += rarity
			}
		}
		return found / all
	}
	return func(a, b int) bool {
		return max(share(headlines[a], headlines[b]), share(headlines[b], headlines[a])) > 0.5
	}
}

func groupingCopies(l *lab) (row, error) {
	g, err := l.grouping()
	return rate("% of copies", g.grouped, "the target", 95), err
}

func groupingDistinct(l *lab) (row, error) {
	g, err := l.grouping()
	return rate("apart in 1,000", 1000-g.merged, "the target", 999), err
}
