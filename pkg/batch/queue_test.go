package batch

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const writeTime = 4 * time.Millisecond

// closedLoop has callers submit again soon after each answer, and returns the sizes of the writes and the time for all.
func closedLoop(t *testing.T, lingers bool, callers, rounds int) (sizes []int, took time.Duration) {
	synctest.Test(t, func(t *testing.T) {
		q := NewQueue(func(_ context.Context, items []int) error {
			sizes = append(sizes, len(items))
			time.Sleep(writeTime)
			return nil
		}, func(int) float64 { return 0 })
		q.Lingers = lingers
		go q.Run(t.Context())
		var calling sync.WaitGroup
		start := time.Now()
		for caller := range callers {
			calling.Go(func() {
				time.Sleep(time.Duration(caller) * time.Microsecond)
				for range rounds {
					if err := q.Submit(t.Context(), caller); err != nil {
						t.Error(err)
					}
					time.Sleep(time.Millisecond)
				}
			})
		}
		calling.Wait()
		took = time.Since(start)
	})
	return sizes, took
}

func TestLingeringKeepsCallersTogether(t *testing.T) {
	for lingers, want := range map[bool][]int{false: {1, 7, 1, 7, 1, 7}, true: {1, 8, 8, 7}} {
		if sizes, _ := closedLoop(t, lingers, 8, 3); !slices.Equal(sizes, want) {
			t.Errorf("with Lingers %v the writes held %v, not %v", lingers, sizes, want)
		}
	}
}

func TestALoneCallerNeverWaitsForCompany(t *testing.T) {
	if _, took := closedLoop(t, true, 1, 3); took != 3*(writeTime+time.Millisecond) {
		t.Errorf("three calls took %v", took)
	}
}
