package main

var communityBenchmarks = []benchmark{
	{"recommend", func(l *lab) (row, error) { return recalling(l, testFold) }},
	{"recommend-validation", func(l *lab) (row, error) { return recalling(l, 0, 1, 2, 3, 4, 5, 6, 7, 8) }},
	{"recommend-speed", recommendingAll},
	{"timeline-scale", scaling(timelinePage)},
	{"wall-scale", scaling(wallPage)},
	{"autocomplete-scale", scaling(autocomplete)},
}
