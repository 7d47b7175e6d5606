package query

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/newslett/newslett/pkg/problem"
)

// Limits bound the work that one query can ask for.
type Limits struct {
	MaxQueryBytes int `default:"16384" help:"Longest query, in bytes."`
	MaxQueryTerms int `default:"1024" help:"Most words in a query."`
	MaxQueryDepth int `default:"64" help:"Most levels of brackets and NOT in a query."`
}

// DefaultLimits are the limits of a server that was given no others.
var DefaultLimits = Limits{MaxQueryBytes: 16 << 10, MaxQueryTerms: 1024, MaxQueryDepth: 64}

// Parse reads a query by the shunting-yard algorithm. An error names the
// position, in characters from 1, and says what to fix.
func Parse(text string, limits Limits) (*Query, error) {
	if len(text) > limits.MaxQueryBytes {
		return nil, problem.Invalid.Errorf("the query has %d bytes; the limit is %d (max-query-bytes)", len(text), limits.MaxQueryBytes)
	}
	p := &parser{text: text, limits: limits, query: &Query{}}
	if err := p.parse(); err != nil {
		return nil, err
	}
	p.query.Root = p.operands[0]
	return p.query, nil
}

type parser struct {
	text   string
	at     int
	limits Limits
	query  *Query

	operands  []*Node
	operators []pending
	depth     int
	words     int
}

// pending is an operator or an opening bracket that waits for its right side.
type pending struct {
	token
	scope scope // the field in force to its right
}

func (p *parser) parse() error {
	var previous token
	wantOperand := true
	for {
		t, in, err := p.scopedToken(wantOperand)
		if err != nil {
			return err
		}
		startsOperand := t.symbol == value || t.symbol == opening || t.symbol == not
		if wantOperand && !startsOperand {
			return p.missingOperand(previous, t)
		}
		if startsOperand && !wantOperand { // words side by side
			if err := p.pushBinary(token{symbol: and, at: t.at}); err != nil {
				return err
			}
		}
		switch t.symbol {
		case value:
			err = p.pushValue(t, in)
		case opening, not:
			if p.depth++; p.depth > p.limits.MaxQueryDepth {
				return p.errorAt(t.at, "the query nests deeper than the limit of %d levels (max-query-depth)", p.limits.MaxQueryDepth)
			}
			p.operators = append(p.operators, pending{t, in})
		case closing:
			err = p.closeBracket(t)
		case end:
			return p.finish()
		default:
			err = p.pushBinary(t)
		}
		if err != nil {
			return err
		}
		previous, wantOperand = t, t.symbol != value && t.symbol != closing
	}
}

// scopedToken reads a token, and the field that applies to it.
func (p *parser) scopedToken(wantOperand bool) (token, scope, error) {
	t, err := p.next(false)
	if err != nil || t.symbol != field {
		return t, p.scope(wantOperand), err
	}
	in, known := scopes[strings.ToLower(t.text)]
	if !known {
		return t, in, p.errorAt(t.at, "unknown field %q; use title, author, site, feed, category, after or before, or quote the text", t.text)
	}
	operand, err := p.next(true)
	if err == nil && operand.symbol != value && operand.symbol != opening && operand.symbol != not {
		err = p.errorAt(t.at, "%s: needs a value after it", t.text)
	}
	return operand, in, err
}

// scope returns the field in force: that of the operator which waits for an
// operand, if one does, and else that of the innermost brackets.
func (p *parser) scope(wantOperand bool) scope {
	for _, operator := range slices.Backward(p.operators) {
		if wantOperand || operator.symbol == opening {
			return operator.scope
		}
	}
	return scope{}
}

func (p *parser) pushBinary(t token) error {
	err := p.reduce(t.symbol)
	p.operators = append(p.operators, pending{t, p.scope(true)})
	return err
}

func (p *parser) closeBracket(t token) error {
	if err := p.reduce(or); err != nil {
		return err
	}
	if len(p.operators) == 0 {
		return p.errorAt(t.at, "this bracket was never opened")
	}
	pop(&p.operators)
	p.depth--
	p.operands[len(p.operands)-1].bracketed = true
	return nil
}

func (p *parser) finish() error {
	if err := p.reduce(or); err != nil || len(p.operators) == 0 {
		return err
	}
	return p.errorAt(pop(&p.operators).at, "this bracket is never closed")
}

// reduce applies the waiting operators that bind at least as tightly as s.
func (p *parser) reduce(s symbol) error {
	for len(p.operators) > 0 && p.operators[len(p.operators)-1].symbol >= s {
		operator, right := pop(&p.operators), pop(&p.operands)
		if operator.symbol == not {
			p.depth--
			p.operands = append(p.operands, &Node{Op: Not, Children: []*Node{right}})
			continue
		}
		node, err := p.join(operator.token, pop(&p.operands), right)
		if err != nil {
			return err
		}
		p.operands = append(p.operands, node)
	}
	return nil
}

var binaryOps = [...]Op{or: Or, and: And, near: Near}

func (p *parser) join(operator token, left, right *Node) (*Node, error) {
	op := binaryOps[operator.symbol]
	if op == Or && (left.Op == And && !left.bracketed || right.Op == And && !right.bracketed) {
		p.query.MixesAndOr = true
	}
	if left.Op != op || left.bracketed {
		left = &Node{Op: op, Children: []*Node{left}}
	}
	left.Children = append(left.Children, right)
	if op != Near {
		return left, nil
	}
	left.Gaps = append(left.Gaps, operator.gap)
	if sides := left.Children[len(left.Children)-2:]; !p.haveSpans(sides, firstWord(right)) {
		return nil, p.errorAt(operator.at, "each side of NEAR must be a word, a phrase or an OR of those, all in one field of text")
	}
	return left, nil
}

// haveSpans reports whether the nodes stand for runs of words in the field of the given word.
func (p *parser) haveSpans(nodes []*Node, word *Node) bool {
	return word != nil && !slices.ContainsFunc(nodes, func(n *Node) bool {
		if n.Op == Word {
			field := p.query.Terms[n.Term].Field
			return field.IsLabel() || field != p.query.Terms[word.Term].Field
		}
		return n.Op != Phrase && n.Op != Or || !p.haveSpans(n.Children, word)
	})
}

func firstWord(n *Node) *Node {
	for n.Op != Word {
		if len(n.Children) == 0 {
			return nil
		}
		n = n.Children[0]
	}
	return n
}

func (p *parser) missingOperand(previous, t token) error {
	switch {
	case previous.symbol == end && t.symbol == end:
		return p.errorAt(0, "the query is empty; type a word to look for")
	case previous.symbol >= or:
		return p.errorAt(previous.at, "%s needs something after it; to search for the word itself, quote it", previous.text)
	case t.symbol >= or:
		return p.errorAt(t.at, "%s needs something before it; to search for the word itself, quote it", t.text)
	case previous.symbol == end:
		return p.errorAt(t.at, "this bracket was never opened")
	case t.symbol == end:
		return p.errorAt(previous.at, "this bracket is never closed")
	}
	return p.errorAt(previous.at, "these brackets are empty")
}

func (p *parser) errorAt(offset int, format string, args ...any) error {
	return problem.Invalid.Errorf("position %d: %s", utf8.RuneCountInString(p.text[:offset])+1, fmt.Sprintf(format, args...))
}

func pop[T any](stack *[]T) T {
	last := (*stack)[len(*stack)-1]
	*stack = (*stack)[:len(*stack)-1]
	return last
}
