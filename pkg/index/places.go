package index

import (
	"context"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/articlelog"
	"github.com/newslett/newslett/pkg/store"
)

// denseLog is the article log with each id replaced by its place. The two are
// the same until a restore leaves a gap of millions of ids, which must cost the
// columns and bitsets nothing. So within this package an id is always a place,
// and what it exports turns places back into the ids that others know.
type denseLog struct {
	*articlelog.Log
	restores store.Restores
}

func newDenseLog(s *store.Store) denseLog { return denseLog{articlelog.New(s), s.Restores} }

func (l denseLog) placeOf(counters store.Counters, id store.Counter) article.ID {
	return l.restores.Place(article.ID(counters[id]))
}

func (l denseLog) Replay(ctx context.Context, after, through article.ID, visit func(articlelog.Event) error) error {
	return l.Log.Replay(ctx, l.restores.ID(after), l.restores.ID(through), func(e articlelog.Event) error {
		renumber(e.Documents, l.restores.Place)
		return visit(e)
	})
}

func (l denseLog) Reanalyze(ctx context.Context, first, last article.ID) ([]*article.Document, error) {
	documents, err := l.Log.Reanalyze(ctx, l.restores.ID(first), l.restores.ID(last))
	renumber(documents, l.restores.Place)
	return documents, err
}

func (l denseLog) Trim(ctx context.Context, through article.ID) error {
	return l.Log.Trim(ctx, l.restores.ID(through))
}

func renumber(documents []*article.Document, number func(article.ID) article.ID) {
	for _, d := range documents {
		d.ID, d.CopyOf = number(d.ID), number(d.CopyOf)
	}
}
