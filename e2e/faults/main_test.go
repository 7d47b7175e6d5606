// Package faults runs two replicas of every service behind nginx, on a replica
// set of three, under steady traffic. One test breaks things and checks what
// came through; the other breaks nothing, and watches for leaks.
package faults

import (
	"flag"
	"fmt"
	"net"
	"os"
	"testing"
	"time"

	"github.com/newslett/newslett/pkg/wake"
)

var (
	seed        = flag.Uint64("seed", 1, "chooses the faults, their order and their timing")
	length      = flag.Duration("length", 0, "repeat the round of faults for this long, and fail if work is slow to resume")
	only        = flag.String("only", "", "a pattern for the names of the faults to use")
	soak        = flag.Duration("soak", 0, "run the soak for this long")
	givenMongod = flag.String("mongod", "", "the mongod to run, in place of the usual one")
	givenBinary = flag.String("binary", "", "the newslett to run, in place of building one")
	logs        = flag.String("logs", "", "a folder in which to keep the processes' logs")
)

// patience ends a wait for what will never come. It is no measure of speed.
const patience = 2 * time.Minute

// must is for steps that fail only if the test's own ground gives way.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// within reports whether a condition came to hold in time.
func within(limit time.Duration, holds func() bool) bool {
	for deadline := time.Now().Add(limit); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	if !within(patience, holds) {
		t.Fatalf("gave up waiting until %s", what)
	}
}

func sleep(t *testing.T, d time.Duration) { wake.Sleep(t.Context(), d) }

var lastPort = 4000 + os.Getpid()%100*40

// freeAddress keeps below the ports of harness.FreeAddress, since the tests of
// another package would take that of a process that lies dead.
func freeAddress() string {
	for {
		lastPort++
		address := fmt.Sprintf("127.0.0.1:%d", lastPort)
		if listener, err := net.Listen("tcp", address); err == nil {
			listener.Close()
			return address
		}
	}
}
