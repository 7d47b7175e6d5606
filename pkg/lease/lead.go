package lease

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/wake"
)

// Lead runs work whenever this process has the name, until ctx ends. The
// context that work gets ends soon after the name has passed to another.
func Lead(ctx context.Context, s *store.Store, name string, log *slog.Logger, work func(context.Context)) {
	for ; ctx.Err() == nil; wake.Sleep(ctx, time.Second) {
		l, err := Acquire(ctx, s, name)
		if err == nil {
			l.while(ctx, work)
			l.Release()
		} else if !errors.Is(err, ErrHeld) && !store.IsAway(err) && ctx.Err() == nil {
			log.ErrorContext(ctx, "take the lead", "of", name, "err", err)
		}
	}
}

func (l *Lease) while(ctx context.Context, work func(context.Context)) {
	ctx, stop := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer stop()
		work(ctx)
	}()
	for wake.Sleep(ctx, Term/2) {
		if others, _ := l.leases.CountDocuments(ctx, bson.M{"_id": l.name, "holder": bson.M{"$ne": l.holder}}); others > 0 {
			stop()
		}
	}
	<-done
}
