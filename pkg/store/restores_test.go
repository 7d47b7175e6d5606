package store

import (
	"testing"
	"time"
)

func TestPlacesStayDenseAndIDsLastThroughManyRestores(t *testing.T) {
	var rs Restores
	var head, place uint32
	for round := range 200 {
		r := NewRestore(head, time.Now())
		if gap := r.Through - r.Last; r.Through <= r.Last || round == 0 && gap < 1<<26 {
			t.Fatalf("restore %d leaves the gap %+v", round, r)
		}
		rs, head = append(rs, r), r.Through
		if _, lost := rs.Lost(r.Last + 1); !lost || rs.Place(r.Last+1) != place || rs.Cursor(place) != head {
			t.Fatalf("restore %d: the gap %+v is not lost, or has places", round, r)
		}
		for range round % 3 { // some restores follow each other with no article between
			head, place = head+1, place+1
			if _, lost := rs.Lost(head); lost || rs.Place(head) != place || rs.ID(place) != head {
				t.Fatalf("id %d has place %d, and place %d has id %d", head, rs.Place(head), place, rs.ID(place))
			}
		}
	}
}
