package faults

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/newslett/newslett/pkg/storetest"
)

// gauges are what must stay flat, each with the growth that still counts as noise.
var gauges = []struct {
	name        string
	unit, noise float64
}{
	{"go_goroutines", 1, 5},
	{"process_open_fds", 1, 10},
	{"go_memstats_next_gc_bytes", 1 << 20, 4}, // twice the live heap
	{"process_resident_memory_bytes", 1 << 20, 10},
}

var samplePattern = regexp.MustCompile(`(?m)^(\w+)\{process="[^"]*:(\d+)",services="([^"]*)"\} (\S+)$`)

func TestSoakLeavesMemoryAndGoroutinesFlat(t *testing.T) {
	if *soak == 0 {
		t.Skip("it runs only with -soak")
	}
	const samples = 120
	tr := newTraffic(newCluster(t, tempo{writeEvery: 5 * time.Second, pollEvery: 10 * time.Second, checkpointEvery: time.Minute}))
	series := map[string]map[string][]float64{} // by process and gauge
	for range samples {
		tr.calm(*soak / samples)
		var page bytes.Buffer
		storetest.Must(t, clientOf(tr.replicas["content-inquiry"][0].address, "").Call(t.Context(), "GET", "/metrics", nil, &page))
		for _, sample := range samplePattern.FindAllStringSubmatch(page.String(), -1) {
			gauge, process := sample[1], sample[3]+":"+sample[2]
			if series[process] == nil {
				series[process] = map[string][]float64{}
			}
			series[process][gauge] = append(series[process][gauge], must(strconv.ParseFloat(sample[4], 64)))
		}
	}
	if len(series) != 2*len(tr.replicas) {
		t.Errorf("the metrics cover %d processes", len(series))
	}
	for _, process := range slices.Sorted(maps.Keys(series)) {
		for _, g := range gauges {
			var medians []float64
			values := series[process][g.name]
			if len(values) < samples/2 {
				t.Fatalf("%s gave %s only %d times", process, g.name, len(values))
			}
			for quarter := range 4 {
				sorted := slices.Sorted(slices.Values(values[quarter*len(values)/4 : (quarter+1)*len(values)/4]))
				medians = append(medians, sorted[len(sorted)/2]/g.unit)
			}
			say := t.Logf
			if medians[3] > medians[1]+g.noise { // the first quarter warms up
				say = t.Errorf
			}
			say("%-21s %-29s by quarter: %.1f", process, g.name, medians)
		}
	}
	tr.check()
}
