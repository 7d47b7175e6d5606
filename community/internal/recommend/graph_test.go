package recommend

import (
	"slices"
	"testing"
	"time"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/index"
)

func TestACopyOfAShownArticleIsNotPickedOnceThatIsGone(t *testing.T) {
	now, science := time.Now(), []string{"science"}
	g := build(map[string]taste{"reader": {interests: science}}, map[article.ID]*outline{
		2: {id: 2, copyOf: 1, date: now, categories: science},
		3: {id: 3, date: now, categories: science},
	}, nil, now)
	picks := g.pick(g.NewWalker(), "reader", index.NewView([]*index.Labels{{Name: "wire"}}), []article.ID{1})
	if len(picks) != 1 || picks[0].Article != 3 {
		t.Errorf("got %v, want only article 3", picks)
	}
}

func TestTheLatestFillAShortList(t *testing.T) {
	now, science := time.Now(), []string{"science"}
	g := build(map[string]taste{"reader": {interests: science, likes: []article.ID{5}}}, map[article.ID]*outline{
		1: {id: 1, date: now, categories: science},
		2: {id: 2, date: now},
		3: {id: 3, date: now},
		4: {id: 4, date: now}, // shown
		5: {id: 5, date: now}, // liked
		6: {id: 6, date: now, source: 1},
		7: {id: 7, date: now, copyOf: 1},
	}, nil, now)
	picks := g.pick(g.NewWalker(), "reader", index.NewView([]*index.Labels{{Name: "wire"}}), []article.ID{4})
	if want := []pick{{1, byInterest, "science"}, {3, byDate, ""}, {2, byDate, ""}}; !slices.Equal(picks, want) {
		t.Errorf("got %v, want %v", picks, want)
	}
}
