package adsorb

import (
	"cmp"
	"math"
	"slices"
)

// Label is how much of a member's label a node holds.
type Label struct {
	Node   Node
	Weight float32
}

// pool gathers what flows into the nodes of one kind. Its work follows the
// nodes that were reached, and not the size of the graph.
type pool struct {
	weights []float32
	reached []Node
	keys    []uint64
}

func newPool(nodes int) *pool {
	return &pool{weights: make([]float32, nodes), reached: make([]Node, 0, nodes+1)}
}

// pour adds a weight to each of the nodes.
func (p *pool) pour(weight float32, nodes ...Node) {
	if weight <= 0 {
		return
	}
	weights, reached, n := p.weights, p.reached[:cap(p.reached)], len(p.reached)
	for _, node := range nodes {
		held := weights[node]
		weights[node], reached[n] = held+weight, node
		n += int((math.Float32bits(held) - 1) >> 31) // 1 if it held nothing; a branch here would be a coin toss
	}
	p.reached = reached[:n]
}

// merge adds a share of another pool.
func (p *pool) merge(other *pool, share float32) {
	for _, node := range other.reached {
		p.pour(share*other.weights[node], node)
	}
}

// scale multiplies each node's weight by its own factor, and returns the greatest product.
func (p *pool) scale(factors []float32) float32 {
	var greatest uint32
	for _, node := range p.reached {
		p.weights[node] *= factors[node]
		greatest = max(greatest, math.Float32bits(p.weights[node]))
	}
	return math.Float32frombits(greatest)
}

// drop takes away what the nodes hold. Nothing may be poured into them afterwards.
func (p *pool) drop(nodes ...Node) {
	for _, node := range nodes {
		p.weights[node] = 0
	}
}

func (p *pool) empty() {
	p.drop(p.reached...)
	p.reached = p.reached[:0]
}

// heaviest appends up to n nodes that hold anything, the heaviest first. Weights
// order as their bits do, so a histogram of the top bits finds the few to sort.
func (p *pool) heaviest(labels []Label, n int) []Label {
	const shift = 20
	var histogram [1 << (31 - shift)]int32
	for _, node := range p.reached {
		histogram[math.Float32bits(p.weights[node])>>shift]++
	}
	lowest := len(histogram)
	for found := 0; found < n && lowest > 0; found += int(histogram[lowest]) {
		lowest--
	}
	p.keys = p.keys[:0]
	floor := max(uint32(lowest)<<shift, 1)
	for _, node := range p.reached {
		if bits := math.Float32bits(p.weights[node]); bits >= floor {
			p.keys = append(p.keys, uint64(bits)<<32|uint64(node))
		}
	}
	slices.Sort(p.keys)
	for _, key := range slices.Backward(p.keys[max(0, len(p.keys)-n):]) {
		labels = append(labels, Label{Node(key), math.Float32frombits(uint32(key >> 32))})
	}
	return labels
}

// heaviestOf returns the one of some nodes that holds most.
func (p *pool) heaviestOf(nodes []Node) Node {
	return slices.MaxFunc(nodes, func(a, b Node) int { return cmp.Compare(p.weights[a], p.weights[b]) })
}
