package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"maps"
	"math"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/newslett/newslett/community/adsorb"
)

const cutOff = 10

// rankAll builds the graph as the service does, and returns each member's best articles.
func (s *socialSet) rankAll(members []adsorb.Member) [][]adsorb.Node {
	best := make([][]adsorb.Node, len(members))
	adsorb.New(members, s.articles, s.categories, adsorb.Default).Share(len(members), func(walker *adsorb.Walker, m int) {
		ranking := walker.Rank(adsorb.Node(m), nil)
		for _, label := range ranking[:min(cutOff, len(ranking))] {
			best[m] = append(best[m], label.Node)
		}
	})
	return best
}

// mostLiked returns for each member the most liked articles that they do not like.
func (s *socialSet) mostLiked(members []adsorb.Member) [][]adsorb.Node {
	likes, best := map[adsorb.Node]int{}, make([][]adsorb.Node, len(members))
	for _, m := range members {
		for _, a := range m.Likes {
			likes[a]++
		}
	}
	ranking := slices.SortedFunc(maps.Keys(likes), func(a, b adsorb.Node) int { return cmp.Or(likes[b]-likes[a], cmp.Compare(a, b)) })
	for m, member := range members {
		for i := 0; i < len(ranking) && len(best[m]) < cutOff; i++ {
			if !slices.Contains(member.Likes, ranking[i]) {
				best[m] = append(best[m], ranking[i])
			}
		}
	}
	return best
}

// recall is the share of a member's likes in a fold that are among their best, averaged over the members who have any.
func (s *socialSet) recall(best [][]adsorb.Node, fold int) (mean float64) {
	held := map[adsorb.Node]float64{}
	for _, like := range s.likes[fold] {
		held[like[0]]++
	}
	for _, like := range s.likes[fold] {
		if slices.Contains(best[like[0]], like[1]) {
			mean += 1 / held[like[0]] / float64(len(held))
		}
	}
	return mean
}

// recalling compares Recall@10 with that of plain popularity, averaged over some folds.
func recalling(l *lab, heldOut ...int) (row, error) {
	s, err := l.readSocialSet()
	if err != nil {
		return row{}, err
	}
	var ours, theirs float64
	for _, fold := range heldOut {
		members := s.training(fold)
		ours += s.recall(s.rankAll(members), fold) / float64(len(heldOut))
		theirs += s.recall(s.mostLiked(members), fold) / float64(len(heldOut))
	}
	r := rate("Recall@10", ours, "popularity", theirs)
	r.Ours, r.Theirs = math.Round(ours*1e4)/1e4, math.Round(theirs*1e4)/1e4 // two places are too few here
	return r, nil
}

// recommendingAll compares the time for all members with that of the same walk in scipy.sparse.
// The service uses every core and scipy one, so it also logs the ratio on one thread.
func recommendingAll(l *lab) (row, error) {
	s, err := l.readSocialSet()
	if err != nil {
		return row{}, err
	}
	const python = "/usr/bin/python3" // the one that Debian's python3-scipy is for
	if exec.Command(python, "-c", "import scipy").Run() != nil {
		return row{}, fmt.Errorf("%w: install python3-scipy", errNoPeer)
	}
	members, input := s.training(testFold), l.scratch()
	graph, err := json.Marshal(map[string]any{"members": members, "articles": s.articles, "categories": s.categories, "tuning": adsorb.Default})
	if err := cmp.Or(err, os.WriteFile(input, graph, 0o600)); err != nil {
		return row{}, err
	}
	output, err := l.output(python, l.script("adsorption.py"), input)
	var peer struct {
		Seconds float64
		Best    [][]adsorb.Node
	}
	if err := cmp.Or(err, json.Unmarshal(output, &peer)); err != nil {
		return row{}, err
	}
	var best [][]adsorb.Node
	pass := func() error {
		best = s.rankAll(members)
		return nil
	}
	alone, aloneErr := perSecond(len(members), pass)
	ours, err := median(func() (float64, error) {
		start := time.Now()
		err := pass()
		return float64(len(members)) / time.Since(start).Seconds(), err
	})
	theirs := float64(len(members)) / peer.Seconds
	log.Printf("on one thread: %.0f members/s, %.2f× scipy", alone, alone/theirs)

	// The two break ties and round in their own ways.
	var shared, total float64
	for m := range best {
		for _, a := range best[m] {
			if total++; slices.Contains(peer.Best[m], a) {
				shared++
			}
		}
	}
	log.Printf("scipy has %.1f%% of the same articles", 100*shared/total)
	if shared < 0.98*total {
		return row{}, errors.New("the peer's walk is not the same")
	}
	return rate("members/s", ours, "scipy.sparse", theirs), cmp.Or(aloneErr, err)
}
