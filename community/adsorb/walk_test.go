package adsorb

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func expectRanking(t *testing.T, got, want []Label) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b Label) bool { return a.Node == b.Node && math.Abs(float64(a.Weight-b.Weight)) < 1e-5 }) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func in(categories ...Node) Article { return Article{Categories: categories, Freshness: 1} }

// Member 0 has one like, so trust is 1/2.
//
// Members: article 0 gives a third to each who likes it, so 2 gets 1/3 × 1/2 and 3 gets 1/3 × 1/4.
// The friend gets 2.5 × (1/6)/(1/2) × 1/2 = 5/12. Member 3 is left out, and cuts the others to
// 4/12 and 1/12, whose roots are as 2 to 1. So article 1 gets 2, and article 2, with its
// two likes, gets 1 × 1/2, which is a quarter of that.
//
// Categories: each is wanted by 1/2, so 0 passes on 1/4 and 1 passes on 1/8. Times its likes
// plus one, article 2 gets 9/8, 3 and 4 get 2/8, and 5 gets 1/8. The best is scaled to
// 1/16 + 1/2 = 9/16. Article 4 is old, and keeps a quarter.
func TestTheWeightsOfATinyGraph(t *testing.T) {
	members := []Member{
		{Likes: []Node{0}, Friends: []Node{1}, Interests: []Node{1}},
		{Likes: []Node{1}, Friends: []Node{0, 2}},
		{Likes: []Node{0, 2}, Friends: []Node{1}},
		{Likes: []Node{0, 2, 3, 4}},
	}
	articles := []Article{in(0), in(), in(0, 1), in(1), {Categories: []Node{1}, Freshness: 0.25}, in(1), in(2)}
	w := New(members, articles, 3, Tuning{
		EvenLikes: 1, ArticleDamping: 1, MemberDamping: 1, FriendShare: 2.5, FriendDamping: 1, Members: 2, Cut: 1, PopularityDamping: 1,
		Categories: 2, CategoryShare: 1.0 / 16, NewcomerShare: 1, CategoryDamping: 1, Appeal: 1, Articles: 10,
	}).NewWalker()
	for range 2 { // a walk leaves nothing behind
		w.Rank(3, nil)
		expectRanking(t, w.Rank(0, nil), []Label{{1, 1}, {2, 1.0/4 + 9.0/16}, {3, 1.0 / 8}, {5, 1.0 / 16}, {4, 1.0 / 32}})
	}
	for article, want := range map[Node][2]int{1: {int(Friend), 1}, 2: {int(Taste), 0}, 3: {int(Interest), 1}} {
		if path, via := w.Explain(article); [2]int{int(path), int(via)} != want {
			t.Errorf("article %d is explained by %v, %v; want %v", article, path, via, want)
		}
	}
	// Without article 2, the best by category is 3.
	expectRanking(t, w.Rank(0, func(a Node) bool { return a == 2 }), []Label{{1, 1}, {3, 9.0 / 16}, {5, 9.0 / 32}, {4, 9.0 / 64}})
}

// Article 0 gives members 1 and 2 a half each, and they give articles 1 and 2 the same. But 3 likes
// article 2 as well, so of what comes back the three get a third each. Members 1 and 2 lack
// (1/2 - 1/3) / (1/2 + 1/3) = 1/5, and member 3 lacks -1. One like halves the echo.
func TestThoseWhoLikeAnArticleCorrectIt(t *testing.T) {
	members := []Member{{Likes: []Node{0}}, {Likes: []Node{0, 1}}, {Likes: []Node{0, 2}}, {Likes: []Node{2}}}
	w := New(members, []Article{in(), in(), in()}, 0, Tuning{EvenLikes: 1, Members: 2, Articles: 2, Echo: 2, EchoLikes: 1}).NewWalker()
	expectRanking(t, w.Rank(0, nil), []Label{{1, float32(math.Exp(1.0 / 5))}, {2, float32(math.Exp((1.0/5 - 1) / 2))}})
}

// Members 1, 2 and 3 pass on a third each, so article 2 gets twice what 3 does. The likes get 2/3 and 1/3
// back, and then give members 1 and 2 a ninth each, and member 3 a quarter. The echo shares that 17/36
// out as 2 to 2 to 1. So the first two lack (10 - 17) / (10 + 17), and the third (45 - 17) / (45 + 17).
func TestALikeThatFewAlikeMembersHaveCountsMoreInTheEcho(t *testing.T) {
	members := []Member{{Likes: []Node{0, 1}}, {Likes: []Node{0, 2}}, {Likes: []Node{0, 2}}, {Likes: []Node{1, 3}}}
	w := New(members, []Article{in(), in(), in(), in()}, 0, Tuning{Members: 3, Articles: 2, Echo: 1, Covering: 3}).NewWalker()
	for range 2 {
		expectRanking(t, w.Rank(0, nil), []Label{{3, float32(math.Exp(14.0/31) / 2)}, {2, float32(math.Exp(-7.0 / 27))}})
	}
}

// Articles 1 and 2 start level. The two who like 1 have one other like in common, and the first two
// who like 2 have two, so 3/2 is usual. With as many usual pairs again, their closeness is
// (2/3 + 1) / 2 and (4/3 + 1) / 2. Circles × trust is 1, so each is divided by 1 more than that.
func TestTheArticlesOfACloseCircleAreDiscounted(t *testing.T) {
	members := []Member{{Likes: []Node{0}}, {Likes: []Node{0, 1}}, {Likes: []Node{0, 1}}, {Likes: []Node{0, 2, 3}}, {Likes: []Node{0, 2, 3}}, {Likes: []Node{2}}}
	w := New(members, []Article{in(), in(), in(), in()}, 0, Tuning{EvenLikes: 1, Members: 4, Articles: 2, Circles: 2, CircleFloor: 2, CircleSize: 2}).NewWalker()
	for range 2 {
		expectRanking(t, w.Rank(0, func(a Node) bool { return a == 3 }), []Label{{1, 6.0 / 11}, {2, 6.0 / 13}})
	}
}

// The member wants two categories as 3 to 1, and two articles start level. Each round halves the
// way from the gap d between their logarithms to b × (ln 3 - Focus × d), where b is Balance × trust.
func TestBalancingSettlesAtItsFixedPointOrStopsAtTheCap(t *testing.T) {
	members := []Member{{Likes: []Node{0, 1, 2, 3}}, {Likes: []Node{0, 4, 5}}}
	articles := []Article{in(0), in(0), in(0), in(1), in(0), in(1)}
	tuning := Tuning{EvenLikes: 4, Members: 1, Articles: 10, Balance: 1, Focus: 1, Tolerance: 1e-7}
	const b = 0.5
	for rounds, want := range map[int]float64{1: b * math.Log(3) / 2, 100: b * math.Log(3) / (1 + b)} {
		tuning.MaxRounds = rounds
		w := New(members, articles, 2, tuning).NewWalker()
		ranking := w.Rank(0, nil)
		if gap := math.Log(float64(ranking[0].Weight / ranking[1].Weight)); ranking[0].Node != 4 || math.Abs(gap-want) > 1e-5 || w.Rounds > min(rounds, 30) {
			t.Errorf("with a cap of %d: %v after %d rounds, a gap of %v; want %v", rounds, ranking, w.Rounds, gap, want)
		}
	}
}

func TestLikesTakeOverFromInterestsAndFriends(t *testing.T) {
	const byInterest, byFriend, byLikes = 30, 31, 32
	articles := slices.Repeat([]Article{in(1)}, 33)
	articles[byInterest], articles[byFriend] = in(0), in(2)
	var first30 []Node
	for a := range Node(30) {
		first30 = append(first30, a)
	}
	for likes, want := range map[int][]Node{0: {byFriend, byInterest}, 30: {byLikes, byFriend, byInterest}} {
		members := []Member{
			{Likes: first30[:likes], Friends: []Node{1}, Interests: []Node{0}},
			{Likes: []Node{byFriend}, Friends: []Node{0}},
			{Likes: append(slices.Clone(first30), byLikes)},
		}
		ranking := New(members, articles, 3, Default).NewWalker().Rank(0, nil)
		if !slices.EqualFunc(ranking, want, func(l Label, a Node) bool { return l.Node == a }) {
			t.Errorf("with %d likes: got %v, want %v", likes, ranking, want)
		}
	}
}

func TestHeaviestAgreesWithSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		weights := rapid.SliceOf(rapid.OneOf(rapid.Float32Range(0, 2), rapid.SampledFrom([]float32{0, 1, 1.01}))).Draw(t, "weights")
		n, p := rapid.IntRange(0, 20).Draw(t, "n"), newPool(len(weights))
		var want []Label
		for node, weight := range weights {
			if p.pour(1, Node(node)); weight > 0 {
				want = append(want, Label{Node(node), weight})
			}
		}
		falling := func(a, b Label) int { return cmp.Or(cmp.Compare(b.Weight, a.Weight), cmp.Compare(b.Node, a.Node)) }
		slices.SortFunc(want, falling)
		got, next := p.heaviest(nil, n, weights)
		slices.SortFunc(got, falling)
		if n = min(n, len(want)); !slices.Equal(got, want[:n]) || next != append(want, Label{})[n].Weight {
			t.Errorf("got %v and then %v, want %d of %v", got, next, n, want)
		}
	})
}
