package adsorb

import (
	"cmp"
	"math"
	"slices"
)

// echo passes the label from the ranked articles back to those who like them. A
// member who got less of it that way than from the likes themselves stands for a
// taste that the ranking neglects, and raises their articles. One who got more
// lowers them. It sets start, the logarithms of the corrected weights.
func (w *Walker) echo() {
	t := &w.tuning
	var top, sent, returned float32
	for _, l := range w.ranking {
		top = max(top, l.Weight)
	}
	for _, m := range w.alike.reached {
		sent += w.alike.weights[m]
	}
	w.start = w.start[:0]
	w.echoed.empty()
	for _, l := range w.ranking {
		weight := l.Weight / top * w.articleOut[l.Node]
		w.echoed.pour(weight, w.likers[l.Node]...)
		w.start, returned = append(w.start, math.Log(float64(l.Weight/top))), returned+weight*float32(len(w.likers[l.Node]))
	}
	if sent == 0 || returned == 0 {
		return
	}
	lack, scale := w.echoed.weights, sent/returned
	for _, m := range w.echoed.reached {
		there, back := w.alike.weights[m], lack[m]*scale
		lack[m] = (there - back) / (there + back)
	}
	likes := float64(len(w.members[w.member].Likes))
	strength := t.Echo * likes / max(likes+t.EchoLikes, 1)
	for i, l := range w.ranking {
		likers := w.likers[l.Node]
		w.start[i] += strength * float64(sum(lack, likers)) / max(float64(len(likers))+t.EchoFloor, 1)
	}
}

func sum(weights []float32, nodes []Node) (total float32) {
	for _, node := range nodes {
		total += weights[node]
	}
	return total
}

// balance passes the label back and forth between the ranked articles and their
// categories. A category that holds less than the member wants of it raises its
// articles, and one that holds more lowers them, so one taste cannot fill the
// ranking. Each round injects the starting weights again, and moves halfway.
func (w *Walker) balance() {
	t := &w.tuning
	w.Rounds = 0
	w.level = append(w.level[:0], w.start...)
	for moved := math.Inf(1); moved > t.Tolerance && w.Rounds < t.MaxRounds; w.Rounds++ {
		w.served.empty()
		var total float64
		for i, l := range w.ranking {
			weight, categories := math.Exp(t.Focus*w.level[i]), w.articles[l.Node].Categories
			w.served.pour(float32(weight), categories...)
			total += weight * float64(len(categories))
		}
		lack := w.served.weights
		for _, c := range w.served.reached {
			lack[c] = float32(math.Log((float64(w.wanted.weights[c]) + t.Smoothing) / (float64(lack[c])/total + t.Smoothing)))
		}
		moved = 0
		for i, l := range w.ranking {
			categories := w.articles[l.Node].Categories
			step := (w.start[i] + t.Balance*float64(w.trust*sum(lack, categories))/float64(max(len(categories), 1)) - w.level[i]) / 2
			w.level[i], moved = w.level[i]+step, max(moved, math.Abs(step))
		}
	}
	for i := range w.ranking {
		w.ranking[i].Weight = float32(math.Exp(w.level[i]))
	}
	slices.SortFunc(w.ranking, func(a, b Label) int { return cmp.Compare(b.key(), a.key()) })
}
