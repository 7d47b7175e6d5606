package index

import (
	"slices"
	"sync"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/follow"
	"github.com/newslett/newslett/pkg/query"
	"github.com/newslett/newslett/pkg/text"
)

// Labels is what a viewer calls a source, for feed: and category: to match.
type Labels struct {
	Name string
	// Ended is set if only the articles up to Last may be seen.
	Ended bool
	Last  article.ID

	feeds, categories []*text.Word
}

// Add records one more name that the source goes by, and its categories.
func (l *Labels) Add(name string, categories ...string) {
	l.feeds = append(l.feeds, text.WordOf(text.Unstemmed, article.Label(name)))
	for _, category := range categories {
		l.categories = append(l.categories, text.WordOf(text.Unstemmed, article.Label(category)))
	}
}

// Apply returns the document with the labels among its words.
func (l *Labels) Apply(d *article.Document) *article.Document {
	labelled := *d
	labelled.Words[article.Feed] = l.feeds
	labelled.Words[article.Category] = slices.Concat(d.Words[article.Category], l.categories)
	return &labelled
}

// View is the sources that somebody may see. Every search is confined to one.
// It serves one Index, and is replaced, not changed, when the sources change.
type View struct {
	sources []*Labels // by source id; nil if hidden

	mu       sync.Mutex
	visible  bitset
	through  article.ID
	expiries int64
}

// NewView returns the view of the sources that have labels at their id.
func NewView(sources []*Labels) *View { return &View{sources: sources, visible: bitset{0}} }

// ViewOf returns what an owner sees through the follows: those that are their own, or the operator's.
func ViewOf(owner string, follows []*follow.Follow) *View {
	var labels []*Labels
	// The name that is shown is the last one added: active before removed, own before the operator's.
	for _, state := range []follow.State{follow.Removed, follow.Active} {
		for _, whose := range slices.Compact([]string{auth.Operator, owner}) {
			for _, f := range follows {
				if f.State == state && f.Owner == whose {
					labels = label(labels, f)
				}
			}
		}
	}
	return NewView(labels)
}

func label(labels []*Labels, f *follow.Follow) []*Labels {
	if labels = append(labels, make([]*Labels, max(0, int(f.Source)+1-len(labels)))...); labels[f.Source] == nil {
		labels[f.Source] = &Labels{}
	}
	l := labels[f.Source]
	l.Add(f.Name, f.Categories()...)
	if l.Name, l.Ended = f.Name, f.State == follow.Removed; l.Ended {
		l.Last = max(l.Last, f.Through)
	}
	return labels
}

// Labels returns those of an article's source, or nil if the article is hidden.
func (v *View) Labels(source article.SourceID, id article.ID) *Labels {
	if int(source) >= len(v.sources) {
		return nil
	}
	if l := v.sources[source]; l != nil && (!l.Ended || id <= l.Last) {
		return l
	}
	return nil
}

// articles returns the visible ids up to the columns' head, or further. The
// set is shared and must not be changed.
func (v *View) articles(c *columns) bitset {
	v.mu.Lock()
	defer v.mu.Unlock()
	if head := c.head(); v.through < head || v.expiries < c.expiry.version {
		grown := make(bitset, max(head, v.through)/64+1)
		copy(grown, v.visible)
		for id := v.through + 1; id <= head; id++ {
			if v.Labels(c.sources[id], c.restores.ID(id)) != nil {
				grown.add(id)
			}
		}
		c.expiry.removeFrom(grown)
		v.visible, v.through, v.expiries = grown, max(head, v.through), max(c.expiry.version, v.expiries)
	}
	return v.visible
}

// labelled marks, by id, the sources that have a label that the term matches.
// It returns nil if there are none.
func (v *View) labelled(term query.Term) []bool {
	var marked []bool
	matches := term.Matcher(text.Unstemmed)
	for source, labels := range v.sources {
		if labels == nil {
			continue
		}
		words := labels.feeds
		if term.Field == article.Category {
			words = labels.categories
		}
		if slices.ContainsFunc(words, matches) {
			if marked == nil {
				marked = make([]bool, len(v.sources))
			}
			marked[source] = true
		}
	}
	return marked
}
