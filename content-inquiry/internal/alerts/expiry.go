package alerts

import (
	"context"
	"slices"
	"time"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/articlelog"
	"github.com/newslett/newslett/pkg/wake"
)

// tidy clears the inboxes of what retention has removed, at once and then each hour.
// Readers pass over such stories meanwhile, and any number of processes can do it at once.
func (as *Alerts) tidy(ctx context.Context) {
	for pause := time.Duration(0); wake.Sleep(ctx, pause); pause = time.Hour {
		if err := as.expireMatches(ctx); err != nil && ctx.Err() == nil {
			as.log.ErrorContext(ctx, "expire matches", "err", err)
		}
	}
}

func (as *Alerts) expireMatches(ctx context.Context) error {
	counters, err := as.store.Counters(ctx)
	horizon := article.ID(counters[articlelog.Horizon])
	if err != nil || horizon == 0 {
		return err
	}
	spared, err := as.archive.Articles.Spared(ctx) // after the horizon, so that none below it is missing
	if err != nil {
		return err
	}
	slices.Sort(spared)
	return as.inbox.Expire(ctx, horizon, spared)
}
