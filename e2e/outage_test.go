package e2e

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/storetest"
)

// outage has a client of each kind connected to a server whose store is about to fail.
type outage struct {
	*newslett
	matches, messages *socket
	worker            *terminal
}

func beforeOutage(n *newslett, channels string) outage {
	o := outage{n, n.subscribe(), n.dial("/channels/jobs/ws"), connect(n.t, channels)}
	o.matches.send("tide")
	o.worker.say("subscribe jobs", "…Joined…")
	o.works("before")
	return o
}

// works shows that the connections from before still get what is new.
func (o outage) works(name string) {
	o.t.Helper()
	eventually(o.t, "the server is ready", func() bool { return o.Ready(o.ctx) == nil })
	o.add("wire", name, "tide")
	o.matches.expect(link(name))
	must(o.Publish(o.ctx, "jobs", "", name))
	o.messages.expect(`{…"body":"` + name + `"}`)
	o.worker.expect(`{…"body":"` + name + `"}`)
	o.answers(201, "", "POST", "/notifications/"+name, "")
	o.answers(200, "", "GET", "/notifications/"+name, "")
}

// refusesAll needs no clock: a call that waited for the store would never end, or would succeed.
func (o outage) refusesAll() {
	o.t.Helper()
	for _, call := range [][3]string{
		{"POST", "/publish/other", "under way as the store goes"},
		{"POST", "/publish/jobs", "refused"},
		{"POST", "/notifications/refused", ""},
		{"GET", "/status", ""},
		{"GET", api.Prefix + "/search?q=tide", ""},
		{"GET", api.Prefix + "/search/stream?q=tide", ""},
		{"GET", api.Prefix + "/feed/rss", ""},
		{"POST", api.Prefix + "/feed/articles?feed=wire", `{"title":"refused","text":"tide"}`},
		{"POST", sessionsPath, `{"userName":"member","password":"wrong password"}`},
	} {
		o.answers(503, "the database is not answering", call[0], call[1], call[2])
	}
	o.worker.say("publish jobs refused", `{"error":"service unavailable"…`)
	o.answers(200, "version", "GET", "/version", "")
}

func TestWhileTheStoreHangsCallsFailAndSocketsWait(t *testing.T) {
	defer parallel(t)()
	data, channels := t.TempDir(), harness.FreeAddress()
	o := beforeOutage(launch(t, []string{"NEWSLETT_DATA=" + data, "NEWSLETT_PUBSUB_LISTEN=" + channels}), channels)
	mongod := must(strconv.Atoi(strings.TrimSpace(string(must(os.ReadFile(filepath.Join(data, "mongo", "db", "mongod.lock")))))))
	storetest.Must(t, syscall.Kill(mongod, syscall.SIGSTOP))
	resume := func() { _ = syscall.Kill(mongod, syscall.SIGCONT) }
	defer resume()
	defer time.AfterFunc(time.Minute, resume).Stop() // so that a call that waits fails the test
	o.refusesAll()
	o.failsWith("the private MongoDB did not take writes", "doctor")
	resume()
	o.works("after")
	o.answers(404, "", "GET", "/notifications/refused", "")
}

// The disk is a tmpfs that only the server's own mount namespace has.
func TestAFullDiskLosesNothingAndNeedsNoRestart(t *testing.T) {
	defer parallel(t)()
	data, channels, n := t.TempDir(), harness.FreeAddress(), at(t, harness.FreeAddress())
	onSmallDisk := []string{"--map-root-user", "--mount", "sh", "-c", `mount -t tmpfs -o size=600m none "$0" && exec "$@"`, data}
	if output, err := exec.Command("unshare", append(onSmallDisk, "true")...).CombinedOutput(); err != nil {
		t.Skipf("this needs Linux with user namespaces: %v %s", err, output)
	}
	n.process = must(harness.Start([]string{"NEWSLETT_DATA=" + data, "NEWSLETT_LISTEN=" + n.address, "NEWSLETT_PUBSUB_LISTEN=" + channels},
		"unshare", append(onSmallDisk, binary, "serve")...))
	t.Cleanup(n.stop)
	storetest.Must(t, n.process.AwaitReady(n.address))
	o := beforeOutage(n, channels)

	filler := must(os.Create(fmt.Sprintf("/proc/%d/root%s/filler", n.process.Cmd.Process.Pid, data)))
	defer filler.Close()
	var acknowledged int64
	for err := error(nil); err == nil; {
		for block := make([]byte, 1<<20); err == nil; {
			_, err = filler.Write(block)
		}
		var noise strings.Builder // that does not compress
		for noise.Len() < 60_000 {
			noise.WriteString(rand.Text())
		}
		var published api.Published
		if published, err = n.Publish(n.ctx, "bulk", "", noise.String()); err == nil {
			acknowledged = published.ID
		} else {
			contains(t, err.Error(), "the database is not answering")
		}
	}
	eventually(t, "the log names the cause", func() bool { return strings.Contains(n.process.Stderr.String(), "MiB free, so make room") })
	o.refusesAll()

	storetest.Must(t, filler.Truncate(0))
	o.works("after")
	if next := must(n.Publish(n.ctx, "bulk", "", "next")).ID; next <= acknowledged {
		t.Errorf("message %d was acknowledged, but the next is %d", acknowledged, next)
	}
}
