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

// key orders labels by weight and then by node, for weights that are not negative order as their bits do.
func (l Label) key() uint64 { return uint64(math.Float32bits(l.Weight))<<32 | uint64(l.Node) }

func labelOf(key uint64) Label { return Label{Node(key), math.Float32frombits(uint32(key >> 32))} }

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
		n += isZero(held)
	}
	p.reached = reached[:n]
}

// isZero is 1 or 0, for loops in which a branch would be a coin toss.
func isZero(weight float32) int { return int((math.Float32bits(weight) - 1) >> 31) }

// merge adds a share of another pool.
func (p *pool) merge(other *pool, share float32) {
	weights, reached, n := p.weights, p.reached[:cap(p.reached)], len(p.reached)
	for _, node := range other.reached {
		held := weights[node]
		sum := held + share*other.weights[node]
		weights[node], reached[n] = sum, node
		n += isZero(held) &^ isZero(sum)
	}
	p.reached = reached[:n]
}

// scale multiplies each node's weight by its own factor, and returns the greatest product.
func (p *pool) scale(factors []float32) float32 {
	var greatest uint32
	weights := p.weights
	for _, node := range p.reached {
		weight := weights[node] * factors[node]
		weights[node], greatest = weight, max(greatest, math.Float32bits(weight))
	}
	return math.Float32frombits(greatest)
}

// drop takes away what the nodes hold. Nothing may be poured into them afterwards.
func (p *pool) drop(nodes ...Node) {
	weights := p.weights
	for _, node := range nodes {
		weights[node] = 0
	}
}

func (p *pool) empty() {
	p.drop(p.reached...)
	p.reached = p.reached[:0]
}

// heaviest appends, in no order, the n nodes whose weights times their factors
// are greatest and above 0, and returns the greatest product that it left out.
// Nil factors are all 1.
func (p *pool) heaviest(labels []Label, n int, factors []float32) (_ []Label, next float32) {
	// A histogram of the keys' top bits finds the one bucket that has to be sorted.
	const shift = 52
	var histogram [1 << (63 - shift)]int32
	keys := slices.Grow(p.keys[:0], len(p.reached))[:len(p.reached)]
	for i, node := range p.reached {
		weight := p.weights[node]
		if factors != nil {
			weight *= factors[node]
		}
		keys[i] = Label{node, weight}.key()
		histogram[keys[i]>>shift]++
	}
	p.keys = keys
	border, above := uint64(len(histogram)-1), 0
	for ; border > 0 && above+int(histogram[border]) <= n; border-- {
		above += int(histogram[border])
	}
	contenders := 0
	for _, key := range keys {
		keys[contenders] = key
		contenders += int((border<<shift - key - 1) >> 63) // 1 from the border up
	}
	tied := keys[:0]
	for _, key := range keys[:contenders] {
		if key>>shift > border {
			labels = append(labels, labelOf(key))
		} else if labelOf(key).Weight > 0 {
			tied = append(tied, key)
		}
	}
	slices.Sort(tied)
	left := max(0, len(tied)-(n-above))
	for _, key := range tied[left:] {
		labels = append(labels, labelOf(key))
	}
	if left > 0 {
		next = labelOf(tied[left-1]).Weight
	}
	return labels, next
}

// heaviestOf returns the one of some nodes that holds most.
func (p *pool) heaviestOf(nodes []Node) Node {
	return slices.MaxFunc(nodes, func(a, b Node) int { return cmp.Compare(p.weights[a], p.weights[b]) })
}
