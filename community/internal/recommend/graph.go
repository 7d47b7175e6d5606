package recommend

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/newslett/newslett/community/adsorb"
	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/index"
)

// graph is an adsorb.Graph, and what its nodes stand for. It does not change.
type graph struct {
	*adsorb.Graph
	members, categories numbering
	articles            []*outline // by node, the latest last
	nodes               map[article.ID]adsorb.Node
	likes               [][]adsorb.Node
	news                int64
	built               time.Time
}

// numbering gives each name a node.
type numbering struct {
	nodes map[string]adsorb.Node
	names []string
}

func (n *numbering) add(names ...string) (nodes []adsorb.Node) {
	for _, name := range names {
		node, known := n.nodes[name]
		if !known {
			node = adsorb.Node(len(n.names))
			n.nodes[name], n.names = node, append(n.names, name)
		}
		nodes = append(nodes, node)
	}
	return nodes
}

// freshness is a quarter after a day, and a sixty-fourth after a week. It
// flattens with age, so in an old archive it is relevance that decides.
func freshness(age time.Duration) float64 {
	days := 1 + max(0, age.Hours()/24)
	return 1 / (days * days)
}

func build(tastes map[string]taste, outlines map[article.ID]*outline, filed map[article.SourceID][]string, now time.Time) *graph {
	g := &graph{members: numbering{nodes: map[string]adsorb.Node{}}, categories: numbering{nodes: map[string]adsorb.Node{}},
		nodes: make(map[article.ID]adsorb.Node, len(outlines)), built: now}
	for _, o := range outlines {
		if o != nil {
			g.articles = append(g.articles, o)
		}
	}
	slices.SortFunc(g.articles, func(a, b *outline) int { return cmp.Or(a.date.Compare(b.date), cmp.Compare(a.id, b.id)) })
	ofSource := map[article.SourceID][]adsorb.Node{}
	for source, categories := range filed {
		ofSource[source] = g.categories.add(keysOf(categories)...)
	}
	articles := make([]adsorb.Article, len(g.articles))
	for node, o := range g.articles {
		categories := append(g.categories.add(o.categories...), ofSource[o.source]...)
		slices.Sort(categories)
		g.nodes[o.id], articles[node] = adsorb.Node(node), adsorb.Article{Categories: slices.Compact(categories), Freshness: freshness(now.Sub(o.date))}
	}

	g.members.add(slices.Sorted(maps.Keys(tastes))...)
	members := make([]adsorb.Member, len(tastes))
	for node, owner := range g.members.names {
		t := tastes[owner]
		members[node] = adsorb.Member{Likes: known(g.nodes, t.likes), Friends: known(g.members.nodes, t.friends), Interests: g.categories.add(t.interests...)}
		g.likes = append(g.likes, members[node].Likes)
	}
	g.Graph = adsorb.New(members, articles, len(g.categories.names), adsorb.Default)
	return g
}

// known returns the nodes of those keys that have one.
func known[K comparable](nodes map[K]adsorb.Node, keys []K) []adsorb.Node {
	found := make([]adsorb.Node, 0, len(keys))
	for _, key := range keys {
		if node, exists := nodes[key]; exists {
			found = append(found, node)
		}
	}
	return found
}

// pick returns a member's best articles among those in their view. None tells
// the story of another, of one that they like, or of one that they were shown.
func (g *graph) pick(walker *adsorb.Walker, owner string, view *index.View, shown []article.ID) []pick {
	picks := []pick{}
	member, exists := g.members.nodes[owner]
	if !exists {
		return picks
	}
	told := map[article.ID]bool{}
	for _, id := range shown { // one that has left the graph can still have copies in it
		told[id] = true
	}
	tell := func(node adsorb.Node) {
		o := g.articles[node]
		told[o.id], told[cmp.Or(o.copyOf, o.id)] = true, true
	}
	for _, node := range slices.Concat(g.likes[member], known(g.nodes, shown)) {
		tell(node)
	}
	unwanted := func(node adsorb.Node) bool {
		o := g.articles[node]
		return view.Labels(o.source, o.id) == nil || told[o.id] || o.copyOf != 0 && told[o.copyOf]
	}
	for _, label := range walker.Rank(member, unwanted) {
		if len(picks) < maxPicks && !unwanted(label.Node) {
			tell(label.Node)
			picks = append(picks, g.explain(walker, label.Node))
		}
	}
	// The latest fill the list where little leads from the member to an article, as when no feed has categories.
	for node := len(g.articles) - 1; node >= 0 && len(picks) < maxPicks; node-- {
		if !unwanted(adsorb.Node(node)) {
			tell(adsorb.Node(node))
			picks = append(picks, pick{Article: g.articles[node].id, Reason: byDate})
		}
	}
	return picks
}

func (g *graph) explain(walker *adsorb.Walker, node adsorb.Node) pick {
	p := pick{Article: g.articles[node].id}
	switch path, via := walker.Explain(node); path {
	case adsorb.Friend:
		p.Reason, p.Via = byFriend, g.members.names[via]
	case adsorb.Alike:
		p.Reason = byAlike
	case adsorb.Interest:
		p.Reason, p.Via = byInterest, g.categories.names[via]
	case adsorb.Taste:
		p.Reason = byTaste
	}
	return p
}
