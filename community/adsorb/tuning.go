package adsorb

// Tuning is the weights of the edges, and the bounds of a walk. A damping d
// scales an edge by a node's degree to the power of -d.
type Tuning struct {
	// EvenLikes is the number of likes at which they count as much as a member's interests.
	EvenLikes float64

	// ArticleDamping makes a like that few share say more about who is alike.
	ArticleDamping float64
	// MemberDamping makes it say less the more likes the other member has.
	MemberDamping float64
	// FriendShare is what a friend gets, where the most alike member gets 1. FriendDamping applies to both ends.
	FriendShare, FriendDamping float64
	// Only so many Members pass the label on: each the square root of its weight, less
	// Cut times the weight of the first one left out.
	Members int
	Cut     float64
	// PopularityDamping discounts what an article gets from members, as if it had PopularityFloor more likes.
	PopularityDamping, PopularityFloor float64

	// Only so many Categories pass the label on. The best article by category gets CategoryShare,
	// and for a newcomer NewcomerShare more, where the best by members gets 1.
	Categories                                    int
	CategoryShare, NewcomerShare, CategoryDamping float64
	// Appeal favours the liked articles of a category.
	Appeal float64

	// Only so many Articles are ranked. They pass their weight back to members and categories.
	Articles int
	// Echo is how much those who like an article correct it, as if it had EchoFloor more of them who were
	// indifferent. A few likes say little, so for a member with EchoLikes it is halved.
	Echo, EchoFloor, EchoLikes float64
	// In the echo, a like that a share s of the Members have counts 1/(1 + Covering × s)².
	Covering float64
	// Circles is how much an article loses if those who like it like much else in common. It is judged
	// by CircleSize of them at most, as if they made CircleFloor more pairs of the usual closeness.
	Circles, CircleFloor float64
	CircleSize           int
	// Balance is how much its categories correct an article, which passes them its weight to the
	// power of Focus. Smoothing is a share too small to matter.
	Balance, Focus, Smoothing float64
	// Balancing stops after MaxRounds, or once no weight's logarithm moves by more than Tolerance.
	MaxRounds int
	Tolerance float64
}

// Default was tuned on validation splits of Last.fm's listeners, as docs/performance.md describes.
var Default = Tuning{
	EvenLikes: 3, ArticleDamping: 0.75, MemberDamping: 0.2, FriendShare: 1.8, FriendDamping: 0.3,
	Members: 150, Cut: 0.98, PopularityDamping: 0.2, PopularityFloor: 60,
	Categories: 10, CategoryShare: 0.05, NewcomerShare: 0.85, CategoryDamping: 0.5, Appeal: 0.35,
	Articles: 220, Focus: 1.55, Echo: 5.8, EchoFloor: 27, EchoLikes: 55,
	Balance: 0.48, Smoothing: 0.01, MaxRounds: 15, Tolerance: 0.1,
	Covering: 10, Circles: 0.8, CircleFloor: 120, CircleSize: 100,
}
