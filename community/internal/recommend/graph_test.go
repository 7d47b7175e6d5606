package recommend

import (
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
