package main

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/newslett/newslett/community/adsorb"
)

// Each like falls into one of ten folds at random. The last is only ever tested on, so that tuning never sees it.
const folds, testFold = 10, 9

// socialSet is a data set of members, likes and categories, with its ids made dense.
type socialSet struct {
	friends    [][]adsorb.Node
	articles   []adsorb.Article
	categories int
	likes      [folds][][2]adsorb.Node
}

func (l *lab) readSocialSet() (*socialSet, error) {
	if l.social == "" {
		return nil, fmt.Errorf("%w: pass -social", errNoPeer)
	}
	type numbers = map[string]adsorb.Node
	members, articles, categories := numbers{}, numbers{}, numbers{}
	read := func(name string, left, right numbers) (pairs [][2]adsorb.Node, err error) {
		file, err := os.Open(filepath.Join(l.social, name+".tsv.gz"))
		if err != nil {
			return nil, err
		}
		defer file.Close()
		text, err := gzip.NewReader(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name(), err)
		}
		seen, lines := map[[2]adsorb.Node]bool{}, bufio.NewScanner(text)
		for lines.Scan() {
			ids := strings.Fields(lines.Text())
			if len(ids) == 0 {
				continue
			} else if len(ids) != 2 {
				return nil, fmt.Errorf("%s: %q is not two ids", file.Name(), lines.Text())
			}
			var pair [2]adsorb.Node
			for i, kind := range []numbers{left, right} {
				if _, known := kind[ids[i]]; !known {
					kind[ids[i]] = adsorb.Node(len(kind))
				}
				pair[i] = kind[ids[i]]
			}
			if !seen[pair] {
				seen[pair], pairs = true, append(pairs, pair)
			}
		}
		return pairs, lines.Err()
	}
	likes, likesErr := read("likes", members, articles)
	friendships, friendsErr := read("friends", members, members)
	filed, err := read("categories", articles, categories)
	if err := errors.Join(likesErr, friendsErr, err); err != nil {
		return nil, err
	}

	s := &socialSet{friends: make([][]adsorb.Node, len(members)), articles: slices.Repeat([]adsorb.Article{{Freshness: 1}}, len(articles)), categories: len(categories)}
	random := rand.New(rand.NewPCG(uint64(l.seed), 0))
	for _, like := range likes {
		fold := int(random.Float64() * folds)
		s.likes[fold] = append(s.likes[fold], like)
	}
	for _, pair := range friendships {
		if a, b := pair[0], pair[1]; a != b && !slices.Contains(s.friends[a], b) {
			s.friends[a], s.friends[b] = append(s.friends[a], b), append(s.friends[b], a)
		}
	}
	for _, pair := range filed {
		s.articles[pair[0]].Categories = append(s.articles[pair[0]].Categories, pair[1])
	}
	return s, nil
}

// training returns the members with eight folds of likes: all but the test fold
// and the one held out. The data has no interests, so each member gets the three
// commonest categories of those likes.
func (s *socialSet) training(heldOut int) []adsorb.Member {
	members := make([]adsorb.Member, len(s.friends))
	for fold, likes := range s.likes[:testFold] {
		if fold != min(heldOut, testFold-1) {
			for _, like := range likes {
				members[like[0]].Likes = append(members[like[0]].Likes, like[1])
			}
		}
	}
	for i := range members {
		m, counts := &members[i], map[adsorb.Node]int{}
		for _, a := range m.Likes {
			for _, c := range s.articles[a].Categories {
				counts[c]++
			}
		}
		commonest := slices.SortedFunc(maps.Keys(counts), func(a, b adsorb.Node) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
		m.Friends, m.Interests = s.friends[i], commonest[:min(3, len(commonest))]
	}
	return members
}
