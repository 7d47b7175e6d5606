package adsorb

// Tuning is the weights of the edges, and the bounds of a walk. A damping d
// scales an edge by a node's degree to the power of -d.
type Tuning struct {
	// EvenLikes is the number of likes at which they count as much as a member's interests.
	EvenLikes float64

	// ArticleDamping makes a like that few share say more about who is alike.
	ArticleDamping float64
	// MemberDamping makes a like count for less the more of them its member has, both ways.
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

	// Only so many Articles are ranked. They pass their weight, to the power of Focus, back to members and categories.
	Articles int
	Focus    float64
	// Echo is how much those who like an article correct it, as if it had EchoFloor more of them who were
	// indifferent. A few likes say little, so for a member with EchoLikes it is halved.
	Echo, EchoFloor, EchoLikes float64
	// EchoSmoothing is a weight too small to matter, where the average member has 1.
	EchoSmoothing float64
	// Balance is how much its categories do, and Smoothing a share too small to matter.
	Balance, Smoothing float64
	// Balancing stops after MaxRounds, or once no weight's logarithm moves by more than Tolerance.
	MaxRounds int
	Tolerance float64
}

// Default was tuned on validation splits of Last.fm's listeners, as docs/performance.md describes.
var Default = Tuning{
	EvenLikes: 3, ArticleDamping: 0.85, MemberDamping: 0.35, FriendShare: 1.2, FriendDamping: 0.25,
	Members: 200, Cut: 0.98, PopularityDamping: 0.25, PopularityFloor: 6,
	Categories: 10, CategoryShare: 0.08, NewcomerShare: 0.5, CategoryDamping: 0.5, Appeal: 0.25,
	Articles: 130, Focus: 1.3, Echo: 5.5, EchoFloor: 13, EchoLikes: 20, EchoSmoothing: 2.7,
	Balance: 0.85, Smoothing: 0.03, MaxRounds: 15, Tolerance: 0.1,
}
