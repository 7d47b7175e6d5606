// Package retention removes articles by age, except those that members like or share.
package retention

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/articlelog"
	"github.com/newslett/newslett/pkg/keep"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/wake"
)

// Expirer goes by an article's arrival and not its date, or an import of an old
// archive would vanish as it came.
type Expirer struct {
	Store *store.Store
	Days  int
	// Expired is called after articles have gone.
	Expired func()
	Log     *slog.Logger
}

// Run expires articles at once, and then each hour, until ctx ends.
func (e Expirer) Run(ctx context.Context) {
	for pause := time.Duration(0); wake.Sleep(ctx, pause); {
		removed, err := articlelog.New(e.Store).Expire(ctx, time.Now().AddDate(0, 0, -e.Days), e.spare)
		if pause = time.Hour; err != nil && ctx.Err() == nil {
			e.Log.ErrorContext(ctx, "expire articles", "err", err)
			pause = time.Minute
		}
		if removed > 0 {
			e.Log.InfoContext(ctx, "expired", "articles", removed)
			e.Expired()
		}
	}
}

func (e Expirer) spare(ctx context.Context, ids []article.ID) ([]article.ID, error) {
	wanted, err := keep.Wanted(ctx, e.Store, ids)
	return slices.Collect(maps.Keys(wanted)), err
}
