package adsorb

import "slices"

// Path is a way in which the label reaches an article.
type Path int

const (
	// Friend is by a friend who likes it.
	Friend Path = iota
	// Alike is by members who like the same articles.
	Alike
	// Interest and Taste are by a category: one that the member chose, or one of what they like.
	Interest
	Taste
)

// Explain says how the last walk reached one of its articles, and by which friend or category.
func (w *Walker) Explain(article Node) (Path, Node) {
	m := &w.members[w.member]
	var friends []Node
	for _, friend := range m.Friends {
		if _, likes := slices.BinarySearch(w.likers[article], friend); likes {
			friends = append(friends, friend)
		}
	}
	if len(friends) > 0 {
		return Friend, w.alike.heaviestOf(friends)
	}
	if w.byTopicShare*w.byTopic.weights[article] <= w.byMembers.weights[article]/2 {
		return Alike, 0
	}
	category := w.topics.heaviestOf(w.articles[article].Categories)
	if slices.Contains(m.Interests, category) {
		return Interest, category
	}
	return Taste, category
}
