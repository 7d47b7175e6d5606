package adsorb

import (
	"cmp"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
)

// Walker holds the working space of one goroutine.
type Walker struct {
	*Graph
	// Rounds is how many the last walk took to settle.
	Rounds int

	member Node
	// trust is how far the member's likes count, from 0 with none towards 1.
	trust float32
	// wanted and served are shares by category: of the member's likes and interests, and of the ranking.
	wanted, served *pool
	// topics is what the wanted categories have to pass on.
	topics *pool
	// alike and echoed are what members get: from the member's likes and friendships, and back from the ranking.
	alike, echoed *pool
	// byMembers and byTopic are what articles get. The first ends up with both.
	byMembers, byTopic *pool
	// byTopicShare turns what an article has by topic into its part of byMembers.
	byTopicShare float32
	// shared is how many of the circle that is being measured like each article.
	shared *pool

	labels, ranking []Label
	// start and level are the logarithms of the ranking's weights, before and while it is balanced.
	start, level []float64
}

// NewWalker returns a walker on the graph.
func (g *Graph) NewWalker() *Walker {
	return &Walker{Graph: g, wanted: newPool(len(g.filed)), served: newPool(len(g.filed)), topics: newPool(len(g.filed)),
		alike: newPool(len(g.members)), echoed: newPool(len(g.members)),
		byMembers: newPool(len(g.articles)), byTopic: newPool(len(g.articles)), shared: newPool(len(g.articles))}
}

// Share does the jobs from 0 up to a count on all cores, each core with a walker of its own.
func (g *Graph) Share(jobs int, do func(w *Walker, job int)) {
	var next atomic.Int64
	var working sync.WaitGroup
	for range min(jobs, runtime.GOMAXPROCS(0)) {
		working.Go(func() {
			w := g.NewWalker()
			for job := int(next.Add(1)); job <= jobs; job = int(next.Add(1)) {
				do(w, job-1)
			}
		})
	}
	working.Wait()
}

// Rank returns the articles that hold most of a member's label, the heaviest
// first, until the next call. It leaves out the member's likes and whatever
// unwanted reports, which may be nil.
func (w *Walker) Rank(member Node, unwanted func(article Node) bool) []Label {
	m := &w.members[member]
	w.member, w.trust = member, float32(float64(len(m.Likes))/(float64(len(m.Likes))+w.tuning.EvenLikes))
	w.reachCategories(m)
	w.byMembers.empty()
	w.reachMembers(m)
	w.passOn()
	w.reachMembers(m) // again, for the echo: now mostly by the likes that those members lack
	w.reachArticles(m, unwanted)
	w.echo()
	w.discountCircles()
	w.balance()
	return w.ranking
}

// reachCategories shares the label out between the categories of the member's likes, and their interests.
func (w *Walker) reachCategories(m *Member) {
	w.wanted.empty()
	edges := 0
	for _, a := range m.Likes {
		edges += len(w.articles[a].Categories)
	}
	for _, a := range m.Likes {
		w.wanted.pour(w.trust/float32(max(edges, 1)), w.articles[a].Categories...)
	}
	w.wanted.pour((1-w.trust)/float32(max(len(m.Interests), 1)), m.Interests...)
}

// reachMembers passes the label to whoever likes the same articles, and to friends.
// A like passes on less, the more of the label has come back to it.
func (w *Walker) reachMembers(m *Member) {
	w.alike.empty()
	for _, a := range m.Likes {
		covered := 1 + float32(w.tuning.Covering)*w.byMembers.weights[a]
		w.alike.pour(w.articleOut[a]/(covered*covered), w.likers[a]...)
	}
	w.alike.drop(w.member)
	toFriends := float32(w.tuning.FriendShare) * w.friendly[w.member]
	if mostAlike := w.alike.scale(w.liking); mostAlike > 0 {
		toFriends *= mostAlike / w.trust
	}
	for _, friend := range m.Friends {
		w.alike.pour(toFriends*w.friendly[friend], friend)
	}
}

// passOn has the heaviest members pass the label on to their likes. One that they all like gets 1.
func (w *Walker) passOn() {
	var next, total float32
	w.labels, next = w.alike.heaviest(w.labels[:0], w.tuning.Members, nil)
	for i, l := range w.labels {
		weight := float32(math.Sqrt(float64(l.Weight) - w.tuning.Cut*float64(next)))
		w.labels[i].Weight, total = weight, total+weight
	}
	for _, l := range w.labels {
		w.byMembers.pour(l.Weight/total, w.members[l.Node].Likes...)
	}
}

// reachArticles has the heaviest categories pass the label on too, and ranks the heaviest articles.
func (w *Walker) reachArticles(m *Member, unwanted func(Node) bool) {
	t := &w.tuning
	w.topics.empty()
	for _, c := range w.wanted.reached {
		if len(w.filed[c]) > 0 {
			w.topics.pour(w.wanted.weights[c]*w.categoryOut[c], c)
		}
	}
	w.byTopic.empty()
	w.labels, _ = w.topics.heaviest(w.labels[:0], t.Categories, nil)
	for _, l := range w.labels {
		w.byTopic.pour(l.Weight, w.filed[l.Node]...)
	}

	for _, articles := range []*pool{w.byMembers, w.byTopic} {
		if articles.drop(m.Likes...); unwanted != nil {
			for _, a := range articles.reached {
				if unwanted(a) {
					articles.drop(a)
				}
			}
		}
	}
	// The two are compared before age counts, or an old favourite would set the scale for today's news.
	share := float32(t.CategoryShare) + (1-w.trust)*float32(t.NewcomerShare)
	w.byTopicShare = share * cmp.Or(w.byMembers.scale(w.likedIn), 1) / cmp.Or(w.byTopic.scale(w.filedIn), 1)
	w.byMembers.merge(w.byTopic, w.byTopicShare)
	w.ranking, _ = w.byMembers.heaviest(w.ranking[:0], t.Articles, w.freshness)
}
