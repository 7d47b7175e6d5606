package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/storetest"
)

// fakeDocker puts on PATH a docker that claims a version and records its calls.
func fakeDocker(t *testing.T, version string) (pathSetting, calls string) {
	bin := t.TempDir()
	calls = filepath.Join(bin, "calls")
	script := fmt.Sprintf("#!/bin/sh\necho \"$*\" >>'%s'\ncase $* in version*) echo %s ;; *--help) echo --wait ;; esac\n", calls, version)
	storetest.Must(t, os.WriteFile(filepath.Join(bin, "docker"), []byte(script), 0o755))
	return "PATH=" + bin + ":" + os.Getenv("PATH"), calls
}

func script(settings []string, name string, arguments ...string) (string, error) {
	p := must(harness.Start(settings, "sh", append([]string{filepath.Join(root, name)}, arguments...)...))
	err := p.Wait()
	return p.Stdout.String() + p.Stderr.String(), err
}

func TestStartScriptDoesTheMainJobWithoutDocker(t *testing.T) {
	defer parallel(t)()
	n, site, data := at(t, harness.FreeAddress()), newSite(t), filepath.Join(t.TempDir(), "my data")
	oldDocker, _ := fakeDocker(t, "27.5.1")
	settings := []string{"NEWSLETT_DATA=" + data, "NEWSLETT_LISTEN=" + n.address, oldDocker}
	run := func(name string, arguments ...string) string {
		t.Helper()
		output, err := script(settings, name, arguments...)
		if err != nil {
			t.Fatalf("%s: %v\n%s", name, err, output)
		}
		return output
	}
	t.Cleanup(func() { run("cleanup.sh") })

	squatter := must(net.Listen("tcp", n.address))
	if output, err := script(settings, "start.sh"); err == nil || !strings.Contains(output, n.address+" is already in use") {
		t.Errorf("with the port taken: %v\n%s", err, output)
	}
	squatter.Close()

	console := must(harness.Start(settings, "sh", filepath.Join(root, "start.sh")))
	storetest.Must(t, console.Await(func() bool { return strings.Contains(console.Stdout.String(), "ready at "+n.Server) }))
	equal(t, "matches in the sample", len(n.titles("eth OR bitcoin")), 3)
	n.answers(200, "<mark>ETH</mark> fees fall", "GET", "/search?q=eth", "")

	curl := func(method, path, body, want string) {
		t.Helper()
		line := fmt.Sprintf("curl --location --request %s 'localhost:%s/newslett/api/%s'", method, strings.Split(n.address, ":")[1], path)
		if body != "" {
			line += fmt.Sprintf(" --header 'Content-Type: application/json' --data-raw '%s'", body)
		}
		p := must(harness.Start(nil, "sh", "-c", line))
		storetest.Must(t, p.Wait())
		contains(t, p.Stdout.String(), want)
	}
	old := story("old", "<p>Bitcoin rose.</p>")
	feed := fmt.Sprintf(`{
    "rssUrl":"%s",
    "name":"coins",
    "contentLocation":"CONTENT_ENCODED",
    "contentDomSelector":"*",
    "externalLink":"LINK"
}`, site.Serve("/feed/", harness.RSS(old)))
	curl("POST", "feed/rss", feed, `{"status":"ok"}`)
	curl("GET", "feed/rss", "", `"name":"coins"`)
	curl("PUT", "feed/rss", feed, `{"status":"ok"}`)
	curl("POST", "query/stdout", `{"text":"eth OR bitcoin"}`, `{"status":"ok"}`)
	n.refresh("coins")

	socket := n.subscribe()
	socket.send("eth OR bitcoin")
	socket.expect("…/funds", "…/bitcoin-heat", "…/eth-fees", old.Link)
	site.Serve("/feed/", harness.RSS(story("new", "ETH and bitcoin"), story("other", "Weather"), old))
	n.refresh("coins")
	socket.expect(link("new"))
	eventually(t, "the console shows both links", func() bool { return like(console.Stdout.String(), "…"+old.Link+"\n"+link("new")+"\n") })

	contains(t, run("start.sh", "--detach"), "ready at "+n.Server)
	curl("DELETE", "feed/rss", `{"name":"coins"}`, `{"status":"ok"}`)
	curl("DELETE", "feed/rss", `{"name":"sample"}`, `{"status":"ok"}`)
	run("cleanup.sh")
	storetest.Must(t, console.Wait())
	if n.Ready(n.ctx) == nil {
		t.Error("it still answers after cleanup.sh")
	}

	// A Docker engine that appears later must not make the data seem to vanish.
	newDocker, calls := fakeDocker(t, "28.0.0")
	settings = append(settings, newDocker)
	run("start.sh", "--detach")
	n.expect("feed:coins", "new", "old", "other")
	equal(t, "feeds after a restart", len(must(n.Feeds(n.ctx))), 0)
	if _, err := os.Stat(calls); err == nil {
		t.Error("docker was called")
	}

	var running struct{ Supervisor int }
	storetest.Must(t, json.Unmarshal(must(os.ReadFile(filepath.Join(data, "stack", "running.json"))), &running))
	storetest.Must(t, syscall.Kill(running.Supervisor, syscall.SIGKILL))
	run("cleanup.sh", "--purge")
	if _, err := os.Stat(data); err == nil || n.Ready(n.ctx) == nil {
		t.Error("cleanup.sh --purge left data or processes behind a killed supervisor")
	}
}

func TestStartScriptUsesComposeWhereDockerIsNewEnough(t *testing.T) {
	defer parallel(t)()
	docker, calls := fakeDocker(t, "28.2.2")
	settings := []string{"NEWSLETT_DATA=" + t.TempDir(), docker}
	must(script(settings, "start.sh"))
	contains(t, string(must(os.ReadFile(calls))), "compose up --build --detach --wait", "newslett feed add sample", "compose logs")

	if output, err := script(append(settings, "NEWSLETT_LISTEN=0.0.0.0:3003"), "start.sh"); err == nil || !strings.Contains(output, "beyond loopback") {
		t.Errorf("publishing beyond loopback: %v\n%s", err, output)
	}
	stopped, _ := fakeDocker(t, "")
	if output, err := script(append(settings, stopped), "start.sh"); err == nil || !strings.Contains(output, "Docker volume") {
		t.Errorf("with the engine stopped: %v\n%s", err, output)
	}

	must(script(settings, "cleanup.sh"))
	must(script(settings, "cleanup.sh", "--purge"))
	contains(t, string(must(os.ReadFile(calls))), "compose down\n", "compose down --volumes\n")
}

func TestServeRunsItsOwnDatabaseAndKeepsWhatItAcknowledged(t *testing.T) {
	defer parallel(t)()
	n := launch(t, []string{"NEWSLETT_DATA=" + t.TempDir()})
	n.add("notes", "first", "tide")
	n.crashAndRestart()
	n.add("notes", "second", "tide")
	n.stop()
	n.start()
	n.expect("tide", "first", "second")
}
