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

// Interests returns the built-in categories and those of the operator's feeds
// and articles, sorted. Members' own would give away what they read.
func (p *People) Interests(ctx context.Context) ([]string, error) {
	follows, err := follow.New(p.store).List(ctx, auth.Operator)
	if err != nil {
		return nil, err
	}
	all, sources := slices.Clone(builtIn), []article.SourceID{}
	for _, f := range follows {
		all, sources = append(all, f.Categories()...), append(sources, f.Source)
	}
	inUse, err := articlelog.New(p.store).Categories(ctx, sources)
	distinct := map[string]string{}
	for _, category := range slices.Backward(append(all, inUse...)) { // the first spelling wins
		distinct[CategoryKey(category)] = category
	}
	delete(distinct, "")
	return slices.SortedFunc(maps.Values(distinct), func(a, b string) int { return strings.Compare(CategoryKey(a), CategoryKey(b)) }), err
}

// CategoryKey is the spelling under which categories are the same.
func CategoryKey(category string) string { return text.Fold(article.Label(category)) }

func (p *People) checkInterests(ctx context.Context, wanted, held []string) (chosen []string, err error) {
	offered, err := p.Interests(ctx)
	if err != nil {
		return nil, err
	}
	unchosen := map[string]bool{}
	for _, category := range append(offered, held...) {
		unchosen[CategoryKey(category)] = true
	}
	for _, interest := range wanted {
		if free, known := unchosen[CategoryKey(interest)]; !known {
			return nil, problem.Invalid.Errorf("interests: %.60q is not a category; choose from %s, or those of the operator's feeds", interest, strings.Join(builtIn, ", "))
		} else if free {
			chosen, unchosen[CategoryKey(interest)] = append(chosen, article.Label(interest)), false
		}
	}
	if len(chosen) < 2 || len(chosen) > maxInterests {
		return nil, problem.Invalid.Errorf("interests must hold 2 to %d different categories", maxInterests)
	}
	return chosen, nil
}
