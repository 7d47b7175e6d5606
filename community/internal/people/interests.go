package people

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/articlelog"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/follow"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/text"
)

var builtIn = []string{
	"arts", "business", "climate", "comedy", "crime", "culture", "economy", "education", "energy", "entertainment", "environment",
	"finance", "food", "health", "law", "local", "media", "money", "music", "politics", "religion", "science", "society", "sports",
	"style", "tech", "technology", "travel", "wellness", "world", "world news",
}

const maxInterests = 100

// offer is the categories to choose from, as of the counters that they depend on.
type offer struct {
	follows, articles int64
	sorted            []string
	byKey             map[string]string
}

// Interests returns the built-in categories and those of the operator's feeds
// and articles, sorted. Members' own would give away what they read.
func (p *People) Interests(ctx context.Context) ([]string, error) {
	o, err := p.offer(ctx)
	if err != nil {
		return nil, err
	}
	return o.sorted, nil
}

func (p *People) offer(ctx context.Context) (*offer, error) {
	counters, err := p.store.Counters(ctx)
	if err != nil {
		return nil, err
	}
	o := &offer{follows: counters[follow.Version], articles: counters[articlelog.Head], byKey: map[string]string{}}
	if last := p.lastOffer.Load(); last != nil && last.follows == o.follows && last.articles == o.articles {
		return last, nil
	}
	follows, err := follow.New(p.store).List(ctx, auth.Operator)
	if err != nil {
		return nil, err
	}
	all, sources := slices.Clone(builtIn), []article.SourceID{}
	for _, f := range follows {
		all, sources = append(all, f.Categories()...), append(sources, f.Source)
	}
	inUse, err := articlelog.New(p.store).Categories(ctx, sources)
	if err != nil {
		return nil, err
	}
	for _, category := range slices.Backward(append(all, inUse...)) { // the first spelling wins
		o.byKey[CategoryKey(category)] = category
	}
	delete(o.byKey, "")
	for _, key := range slices.Sorted(maps.Keys(o.byKey)) {
		o.sorted = append(o.sorted, o.byKey[key])
	}
	p.lastOffer.Store(o)
	return o, nil
}

// CategoryKey is the spelling under which categories, or affiliations, are the same.
func CategoryKey(category string) string { return text.Fold(article.Label(category)) }

func (p *People) checkInterests(ctx context.Context, wanted, heldKeys []string) (chosen []string, err error) {
	o, err := p.offer(ctx)
	if err != nil {
		return nil, err
	}
	taken := map[string]bool{}
	for _, interest := range wanted {
		key := CategoryKey(interest)
		if _, offered := o.byKey[key]; !offered && !slices.Contains(heldKeys, key) {
			return nil, problem.Invalid.Errorf("interests: %.60q is not a category; choose from %s, or those of the operator's feeds", interest, strings.Join(builtIn, ", "))
		} else if !taken[key] {
			chosen, taken[key] = append(chosen, article.Label(interest)), true
		}
	}
	if len(chosen) < 2 || len(chosen) > maxInterests {
		return nil, problem.Invalid.Errorf("interests must hold 2 to %d different categories", maxInterests)
	}
	return chosen, nil
}
