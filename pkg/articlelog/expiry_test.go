package articlelog_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/storetest"
)

func TestAClaimAfterTheSnapshotOfAnExpirySavesItsArticle(t *testing.T) {
	s := storetest.New(t)
	w := newWriter(t, s)
	_, err := w.Append(t.Context(), 1, 0, entries(2, "tide"))
	storetest.Must(t, err)
	claim := func(id article.ID, want bool) {
		t.Helper()
		if kept, err := w.Claim(t.Context(), id); kept != want || err != nil {
			t.Errorf("claiming %d gave %v, %v", id, kept, err)
		}
	}
	claim(2, true)
	if n, err := s.Collection("feed").CountDocuments(t.Context(), bson.M{"claims": bson.M{"$exists": true}}); n != 0 || err != nil {
		t.Errorf("with retention off, a claim wrote to %d articles: %v", n, err)
	}

	var liked []article.ID
	removed, err := w.Expire(t.Context(), time.Now(), func(context.Context, []article.ID) ([]article.ID, error) {
		seen := slices.Clone(liked)
		if liked == nil {
			liked = []article.ID{1}
			claim(1, true)
		}
		return seen, nil
	})
	if removed != 1 || err != nil {
		t.Errorf("removed %d, want only the second: %v", removed, err)
	}
	claim(1, true)
	claim(2, false)
}
