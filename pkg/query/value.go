package query

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/text"
)

// scope is what a field name makes of the values after it.
type scope struct {
	field article.Field
	date  Op // After or Before for a date, else zero
}

var scopes = map[string]scope{
	"title":    {field: article.Title},
	"intitle":  {field: article.Title},
	"author":   {field: article.Author},
	"site":     {field: article.Site},
	"category": {field: article.Category},
	"feed":     {field: article.Feed},
	"after":    {date: After},
	"before":   {date: Before},
}

func (p *parser) pushValue(t token, in scope) error {
	read := p.prose
	if in.date != 0 {
		read = p.date
	} else if in.field.IsLabel() {
		read = p.label
	}
	node, err := read(t, in)
	if err != nil {
		return err
	}
	if p.words += max(1, len(node.Children)); p.words > p.limits.MaxQueryTerms {
		return p.errorAt(t.at, "the query has more than the limit of %d terms (max-query-terms)", p.limits.MaxQueryTerms)
	}
	p.operands = append(p.operands, node)
	return nil
}

func (p *parser) date(t token, in scope) (*Node, error) {
	day, err := time.Parse("2006-1-2", strings.ReplaceAll(t.text, "/", "-"))
	if err != nil {
		return nil, p.errorAt(t.at, "%q is not a date; write year, month and day, as in 2026-01-31", t.text)
	}
	return &Node{Op: in.date, Time: day.Unix()}, nil
}

// label reads the whole name of a site, a feed or a category.
func (p *parser) label(t token, in scope) (*Node, error) {
	name, mode := article.Label(t.text), Folded
	if in.field == article.Site {
		if _, address, ok := strings.Cut(name, "://"); ok {
			name = address
		}
		name = strings.Trim(strings.TrimPrefix(strings.ToLower(name), "www."), "*./")
		if strings.ContainsAny(name, "/ ") {
			return nil, p.errorAt(t.at, "site: takes a host name without a path, as in site:example.com")
		}
	} else if prefix, ok := strings.CutSuffix(name, "*"); ok {
		name, mode = prefix, Prefix
	}
	if name == "" {
		return nil, p.errorAt(t.at, "%s needs a value after it", fieldNames[in.field])
	}
	node := p.word(newTerm(in.field, mode, name))
	t.exact = false
	node.typed = spelling(t, in)
	return node, nil
}

// prose reads a word or a phrase. Words joined by punctuation, as in COVID-19,
// are a phrase too.
func (p *parser) prose(t token, in scope) (*Node, error) {
	tokens := slices.Collect(text.Tokens(t.text))
	if len(tokens) == 0 {
		return nil, p.errorAt(t.at, "%q has no letter or digit to look for", t.text)
	}
	mode := Stemmed
	if t.exact && strings.ContainsFunc(t.text, unicode.IsUpper) {
		mode = Cased
	} else if t.exact || t.quoted && len(tokens) == 1 {
		mode = Folded
	}

	node := &Node{Op: Phrase}
	stars := strings.Count(t.text, "*")
	for i, token := range tokens {
		term := newTerm(in.field, mode, token.Text)
		glued := i+1 < len(tokens) && tokens[i+1].Start == token.End+1
		if strings.HasPrefix(t.text[token.End:], "*") && !glued && !t.exact {
			term = newTerm(in.field, Prefix, token.Text)
			stars--
		}
		node.Children = append(node.Children, p.word(term))
	}
	if stars > 0 {
		return nil, p.errorAt(t.at, "* can only end a word that has no = before it, as in pref*")
	}
	if len(tokens) == 1 {
		node = node.Children[0]
	}
	node.typed = spelling(t, in)
	return node, nil
}

func (p *parser) word(term Term) *Node {
	i := slices.Index(p.query.Terms, term)
	if i < 0 {
		i = len(p.query.Terms)
		p.query.Terms = append(p.query.Terms, term)
	}
	return &Node{Op: Word, Term: i}
}

// spelling prints a value so that it reads the same outside its brackets.
func spelling(t token, in scope) string {
	typed := t.text
	if t.quoted {
		typed = `"` + typed + `"`
	}
	if t.exact {
		typed = "=" + typed
	}
	return fieldNames[in.field] + typed
}
