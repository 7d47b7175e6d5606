// Package paging reads and writes the cursors of pages.
package paging

import (
	"math"
	"strconv"

	"github.com/newslett/newslett/pkg/problem"
)

// Before reads the cursor of a list that is paged from its highest number down.
func Before(cursor string) (int64, error) {
	if cursor == "" {
		return math.MaxInt64, nil
	}
	before, err := strconv.ParseInt(cursor, 10, 64)
	if err != nil || before < 0 {
		return 0, problem.Invalid.Errorf("the cursor must be the value of next from an earlier page")
	}
	return before, nil
}

// Cursor is what Before reads.
func Cursor(before int64) *string { return new(strconv.FormatInt(before, 10)) }
