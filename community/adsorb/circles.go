package adsorb

import (
	"math"
	"sync"
)

// circle is those who like an article: how many pairs they make, and how much of a label
// those pairs pass to each other by their other likes.
type circle struct {
	measure       sync.Once
	pairs, passed float64
}

// circleOf measures a circle when its article is first ranked, for most articles never are.
func (w *Walker) circleOf(article Node) *circle {
	c := &w.circles[article]
	c.measure.Do(func() {
		likers := w.likers[article][:min(len(w.likers[article]), w.tuning.CircleSize)]
		w.shared.empty()
		for _, m := range likers {
			w.shared.pour(1, w.members[m].Likes...)
		}
		w.shared.drop(article)
		for _, a := range w.shared.reached {
			sharers := w.shared.weights[a]
			c.passed += float64(sharers * (sharers - 1) * w.articleOut[a])
		}
		c.pairs = float64(len(likers) * (len(likers) - 1))
	})
	return c
}

// discountCircles lowers the articles whose circles are close, as against the others that are ranked.
// The same few likes reach all of a close circle, so its many voices say little more than one.
func (w *Walker) discountCircles() {
	t := &w.tuning
	var passed, pairs float64
	for _, l := range w.ranking {
		c := w.circleOf(l.Node)
		size := max(c.pairs+t.CircleFloor, 1)
		passed, pairs = passed+c.passed/size, pairs+c.pairs/size
	}
	if passed == 0 {
		return
	}
	usual := passed / pairs
	for i, l := range w.ranking {
		c := w.circleOf(l.Node)
		closeness := (c.passed/usual + t.CircleFloor) / max(c.pairs+t.CircleFloor, 1)
		w.start[i] -= t.Circles * float64(w.trust) * math.Log1p(closeness)
	}
}
