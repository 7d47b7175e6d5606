// Package adsorb ranks articles for a member by adsorption: the member's label
// is injected into a graph of members, articles and categories, and spreads
// along likes, friendships, interests and categories. It does no I/O.
package adsorb

import "math"

// Node numbers a member, an article or a category, from 0 within its kind.
type Node = uint32

// Member is a member's edges. None may be listed twice.
type Member struct{ Likes, Friends, Interests []Node }

// Article is an article's edges. Of two that weigh the same, the later node wins.
type Article struct {
	Categories []Node
	// Freshness scales all that the article takes in. It must be above 0.
	Freshness float64
}

// Graph's nodes and edges do not change, and several Walkers can share it.
type Graph struct {
	tuning   Tuning
	members  []Member
	articles []Article
	// likers and filed are the edges that lead back, by article and by category.
	likers, filed [][]Node

	// An edge's weight is a factor of the node that it leaves times one of the node that it enters.
	liking               []float32 // a member's, from an article that they like
	articleOut, likedIn  []float32 // an article's, to and from those who like it
	categoryOut, filedIn []float32 // from a category to an article in it
	friendly             []float32 // at both ends of a friendship
	freshness            []float32 // on all that enters an article

	circles []circle // by article
}

// New returns the graph, which keeps the slices.
func New(members []Member, articles []Article, categories int, t Tuning) *Graph {
	g := &Graph{tuning: t, members: members, articles: articles, circles: make([]circle, len(articles))}
	g.likers = reverse(len(members), len(articles), func(m int) []Node { return members[m].Likes })
	g.filed = reverse(len(articles), categories, func(a int) []Node { return articles[a].Categories })
	for _, m := range members {
		g.liking = append(g.liking, damp(float64(len(m.Likes)), t.MemberDamping))
		g.friendly = append(g.friendly, damp(float64(len(m.Friends)), t.FriendDamping))
	}
	for a, likers := range g.likers {
		likes := float64(len(likers))
		g.articleOut = append(g.articleOut, damp(likes, t.ArticleDamping))
		g.likedIn = append(g.likedIn, damp(likes+t.PopularityFloor, t.PopularityDamping))
		g.filedIn = append(g.filedIn, 1/damp(likes+1, t.Appeal))
		g.freshness = append(g.freshness, float32(articles[a].Freshness))
	}
	for _, filed := range g.filed {
		g.categoryOut = append(g.categoryOut, damp(float64(len(filed)), t.CategoryDamping))
	}
	return g
}

func damp(degree, damping float64) float32 { return float32(math.Pow(max(degree, 1), -damping)) }

// reverse turns the edges from one kind of node into the edges to it.
func reverse(from, to int, edges func(from int) []Node) [][]Node {
	degrees, total := make([]int, to), 0
	for n := range from {
		for _, end := range edges(n) {
			degrees[end]++
			total++
		}
	}
	reversed, space := make([][]Node, to), make([]Node, total)
	for n, degree := range degrees {
		reversed[n], space = space[:0:degree], space[degree:]
	}
	for n := range from {
		for _, end := range edges(n) {
			reversed[end] = append(reversed[end], Node(n))
		}
	}
	return reversed
}
