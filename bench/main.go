// Bench measures Newslett beside its peers. docs/performance.md has the method.
//
//	go run ./bench [-json] [-corpus FILE] [-miniflux BINARY] [NAME...]
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/signal"
	"slices"
	"syscall"
)

// row is one result. A ratio above 1 means that Newslett is ahead.
type row struct {
	Name   string  `json:"name"`
	Unit   string  `json:"unit"`
	Ours   float64 `json:"ours"`
	Peer   string  `json:"peer"`
	Theirs float64 `json:"theirs"`
	Ratio  float64 `json:"ratio"`
}

// rate compares figures of which more is better.
func rate(unit string, ours float64, peer string, theirs float64) row {
	return row{Unit: unit, Ours: rounded(ours), Peer: peer, Theirs: rounded(theirs), Ratio: rounded(ours / theirs)}
}

// cost compares figures of which less is better.
func cost(unit string, ours float64, peer string, theirs float64) row {
	r := rate(unit, ours, peer, theirs)
	r.Ratio = rounded(theirs / ours)
	return r
}

func rounded(x float64) float64 { return math.Round(x*100) / 100 }

type benchmark struct {
	name string
	run  func(*lab) (row, error)
}

var benchmarks = slices.Concat([]benchmark{
	{"match-10k", func(l *lab) (row, error) { return matching(l, 10_000) }},
	{"match-100k", func(l *lab) (row, error) { return matching(l, 100_000) }},
	{"search-count", searching(true)},
	{"search-top", searching(false)},
	{"search-http", searchingOverHTTP},
	{"search-member", searchingAsMember},
	{"ingest", ingesting},
	{"poll-unchanged", pollingUnchanged},
	{"poll-hanging", pollingHanging},
	{"fan-out", fanOut((*lab).startRedis)},
	{"fan-out-nats", fanOut((*lab).startNATS)},
	{"fan-out-nchan", fanOut((*lab).startNchan)},
	{"fan-out-ntfy", fanOut((*lab).startNtfy)},
	{"fan-out-p50", loneMessage(50)},
	{"fan-out-p99", loneMessage(99)},
	{"device-poll", pollingDevices},
	{"scale", holdingAMillion},
	{"opml-scale", importingOPML},
	{"import-scale", importingAGigabyte},
	{"sockets", holdingSockets},
	{"idle", idling},
	{"ingest-alerts", ingestingWithAlerts},
	{"alert-p99", alertLatency},
	{"story-copies", groupingCopies},
	{"story-distinct", groupingDistinct},
	{"sign-in", signingIn},
}, communityBenchmarks, pageBenchmarks)

// errNoPeer skips a benchmark, unless it was asked for by name.
var errNoPeer = errors.New("its peer is missing")

func main() {
	log.SetFlags(0)
	if address := os.Getenv(emptyServerSetting); address != "" {
		log.Fatal(serveEmpty(address))
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	l := &lab{ctx: ctx}
	asJSON := flag.Bool("json", false, "print each row as a line of JSON")
	flag.StringVar(&l.corpus, "corpus", "", "gzipped JSON Lines of id, title, text and category (default: generated)")
	flag.StringVar(&l.social, "social", "", "a folder of likes.tsv.gz, friends.tsv.gz and categories.tsv.gz, for recommend")
	flag.IntVar(&l.seed, "seed", 1, "seed of the corpus, the articles and the queries")
	flag.StringVar(&l.miniflux, "miniflux", os.Getenv("MINIFLUX"), "path of a Miniflux binary, for ingest and search-http")
	flag.StringVar(&l.lucene, "lucene", "", "class path of Lucene 9 with its Monitor (default: Debian's, unpacked into the cache folder)")
	flag.StringVar(&l.nchan, "nchan", "/usr/lib/nginx/modules/ngx_nchan_module.so", "path of the Nchan module for the nginx on PATH")
	flag.Parse()
	for _, name := range flag.Args() {
		if !slices.ContainsFunc(benchmarks, func(b benchmark) bool { return b.name == name }) {
			return fmt.Errorf("there is no benchmark %q", name)
		}
	}
	if err := l.open(); err != nil {
		return err
	}
	defer os.RemoveAll(l.folder)

	for _, b := range benchmarks {
		if flag.NArg() > 0 && !slices.Contains(flag.Args(), b.name) {
			continue
		}
		r, err := b.run(l)
		l.cleanUp()
		switch r.Name = b.name; {
		case errors.Is(err, errNoPeer) && flag.NArg() == 0:
			log.Printf("%s: skipped: %v", b.name, err)
		case err != nil:
			return fmt.Errorf("%s: %w", b.name, err)
		case *asJSON:
			if err := json.NewEncoder(os.Stdout).Encode(r); err != nil {
				return err
			}
		default:
			fmt.Printf("%-15s %12.2f %-13s %6.2f× %s (%.2f)\n", r.Name, r.Ours, r.Unit, r.Ratio, r.Peer, r.Theirs)
		}
	}
	return nil
}
