package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/storetest"
)

var heavy = flag.Bool("heavy", false, "also try the limits and wait out the timeouts that take long")

const (
	memoryCap = 1 << 30
	// timeCap only ends what would never end.
	timeCap = 10 * time.Minute
	// refusalWork is in the server's processor time, which a busy machine does not stretch.
	refusalWork = 2 * time.Second
)

// plainBinary is built without the race detector, which multiplies memory and time.
var plainBinary = sync.OnceValues(func() (string, error) { return harness.Build(filepath.Join(filepath.Dir(binary), "plain")) })

// measured is a server as users run it, with its own ports open.
type measured struct {
	*newslett
	channels, publish, reader string
}

func serveMeasured(t *testing.T, settings ...string) *measured {
	m := &measured{at(t, harness.FreeAddress()), harness.FreeAddress(), harness.FreeAddress(), harness.FreeAddress()}
	m.settings = append(append(database(t), settings...), "NEWSLETT_LISTEN="+m.address,
		"NEWSLETT_PUBSUB_LISTEN="+m.channels, "NEWSLETT_PUBLISH_LISTEN="+m.publish, "NEWSLETT_READER_LISTEN="+m.reader)
	m.process = must(harness.Start(m.settings, must(plainBinary()), "serve"))
	t.Cleanup(m.stop)
	storetest.Must(t, m.process.AwaitReady(m.address))
	return m
}

// proc returns where Linux tells of the server. Elsewhere its work and memory count as none.
func (m *measured) proc(file string) string {
	return fmt.Sprint("/proc/", m.process.Cmd.Process.Pid, "/", file)
}

// work returns the processor time that the server has had.
func (m *measured) work() time.Duration {
	stat, err := os.ReadFile(m.proc("stat"))
	if err != nil {
		return 0
	}
	fields := strings.Fields(string(stat))
	user, system := must(strconv.Atoi(fields[13])), must(strconv.Atoi(fields[14]))
	return time.Duration(user+system) * 10 * time.Millisecond
}

// checkMemory returns the most MiB that the server has had since the last call.
func (m *measured) checkMemory(what string) int {
	status, err := os.ReadFile(m.proc("status"))
	if err != nil {
		return 0
	}
	peak := must(strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)[1]))) << 10
	if peak > memoryCap {
		m.t.Errorf("%s: the server took %d MiB", what, peak>>20)
	}
	storetest.Must(m.t, os.WriteFile(m.proc("clear_refs"), []byte("5"), 0))
	return peak >> 20
}

// attempt does something of a size.
type attempt func(size int) error

// holds checks that the limit itself works, and that one more is refused with the words.
func (m *measured) holds(what string, limit int, words string, try attempt) {
	m.t.Helper()
	ctx, cancel := context.WithTimeout(m.t.Context(), timeCap)
	defer func() { cancel(); m.ctx = m.t.Context() }()
	m.ctx = ctx
	began := m.work()
	if err := try(limit); err != nil {
		m.t.Errorf("%s at %d: %.300v", what, limit, err)
	}
	under := m.work() - began
	if err := try(limit + 1); err == nil || !strings.Contains(err.Error(), words) {
		m.t.Errorf("%s at %d: %.300v; want a refusal with %q", what, limit+1, err, words)
	}
	over := m.work() - began - under
	if *heavy && over > refusalWork {
		m.t.Errorf("%s: the refusal took %v", what, over)
	}
	m.t.Logf("%s: %d took %v of work, and refusing one more %v; %d MiB", what, limit, under, over, m.checkMemory(what))
}

// counted adds things, some at a time, until there are as many as the size.
func counted(atOnce int, add func(i int) error) attempt {
	have := 0
	return func(size int) error {
		var adding errgroup.Group
		for adding.SetLimit(atOnce); have < size; have++ {
			i := have
			adding.Go(func() error { return add(i) })
		}
		return adding.Wait()
	}
}

// padded fills out a text to a size, by repeating a piece in place of its @ and then with spaces.
func padded(text, piece string, size int) string {
	room := size - len(text) + 1
	return strings.Replace(text, "@", strings.Repeat(piece, room/len(piece))+strings.Repeat(" ", room%len(piece)), 1)
}

func letters(size int) string { return strings.Repeat("a", size) }

func errorOf[T any](_ T, err error) error { return err }

// unless makes an error of an answer that lacks the words of success.
func unless(answer, words string) error {
	if strings.Contains(answer, words) {
		return nil
	}
	return errors.New(answer)
}
