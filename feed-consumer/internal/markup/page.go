package markup

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	readability "codeberg.org/readeck/go-readability/v2"
	"github.com/PuerkitoBio/goquery"
	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
)

// Selector picks the text of an article out of HTML.
type Selector struct {
	css     string
	matcher cascadia.Selector
}

// Compile reads a CSS selector. An empty one gives nil.
func Compile(css string) (*Selector, error) {
	if css == "" {
		return nil, nil
	}
	matcher, err := cascadia.Compile(css)
	return &Selector{css, matcher}, err
}

// Text returns the visible text of the matching elements, each part once.
func (s *Selector) Text(source string) (string, error) {
	if s.css == "*" {
		return TextOrPlain(source), nil
	}
	document, err := goquery.NewDocumentFromReader(strings.NewReader(source))
	if err != nil {
		return "", err
	}
	var outermost []*html.Node
	chosen := map[*html.Node]bool{}
	for _, node := range document.FindMatcher(s.matcher).Nodes {
		inside := false
		for parent := range node.Ancestors() {
			inside = inside || chosen[parent]
		}
		if chosen[node] = true; !inside {
			outermost = append(outermost, node)
		}
	}
	text, err := textOf(outermost...)
	if err == nil && text == "" {
		err = fmt.Errorf("the selector %q matches no text", s.css)
	}
	return text, err
}

// MainText returns a page's article, without its menus and footers.
func MainText(source string, address *url.URL) (string, error) {
	document, err := html.Parse(strings.NewReader(source))
	if err != nil {
		return "", err
	}
	parser := readability.NewParser()
	found, err := parser.ParseAndMutate(document, address)
	if err != nil {
		return "", err
	}
	if found.Node != nil {
		if text, err := textOf(found.Node); err != nil || text != "" {
			return text, err
		}
	}
	return "", errors.New("the page has no main text")
}

func textOf(nodes ...*html.Node) (string, error) {
	var source strings.Builder
	for _, node := range nodes {
		if err := html.Render(&source, node); err != nil {
			return "", err
		}
		source.WriteString("<br>")
	}
	return Text(source.String()), nil
}
