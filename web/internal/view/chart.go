package view

import (
	"slices"

	"github.com/newslett/newslett/pkg/api"
)

// Chart is a bar for each of a run of days, in a box that is 100 high and 10 wide for each.
type Chart struct {
	Noun, Plural string
	First, Last  string
	Width        int
	// Bars has only the days that count something.
	Bars []Bar
	Peak Bar
}

// Bar is one day.
type Bar struct {
	api.DayCount
	X, Y int
	// Link, if set, is where a click leads.
	Link string
	// Faded is set for a day that a filter leaves out.
	Faded bool
}

// Height is what remains below Y.
func (b Bar) Height() int { return 100 - b.Y }

// NewChart lays out days that follow one another.
func NewChart(days []api.DayCount, noun, plural string) Chart {
	chart := Chart{Noun: noun, Plural: plural, Width: 10 * len(days)}
	if len(days) == 0 {
		return chart
	}
	chart.First, chart.Last = days[0].Day, days[len(days)-1].Day
	chart.Peak.DayCount = slices.MaxFunc(days, func(a, b api.DayCount) int { return a.Count - b.Count })
	for i, day := range days {
		if day.Count > 0 {
			const least = 3 // so that one match beside thousands can still be seen
			chart.Bars = append(chart.Bars, Bar{DayCount: day, X: 10*i + 1, Y: 100 - max(least, 100*day.Count/chart.Peak.Count)})
		}
	}
	return chart
}
