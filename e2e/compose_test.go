package e2e

import (
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/nginx"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/storetest"
	"github.com/newslett/newslett/pkg/tool"
)

type composeService struct {
	Command     []string
	Environment map[string]*string
	Healthcheck struct{ Test []string }
	Ports       []struct {
		HostIP string `json:"host_ip"`
	}
	Volumes []struct{ Type string }
}

// No Docker engine is needed: Compose resolves the file, and each service runs
// as a process, with its hosts, ports and paths mapped onto this machine.
func TestComposeFileDoesTheMainJob(t *testing.T) {
	defer parallel(t)()
	compose := must(tool.Program{Name: "docker-compose", Package: "docker-compose"}.Install(t.Context(), slog.Default()))
	resolved := must(harness.Start([]string{"NEWSLETT_PUBSUB_LISTEN=", "NEWSLETT_PUBLISH_LISTEN=", "NEWSLETT_READER_LISTEN="}, compose, "--file", filepath.Join(root, "docker-compose.yml"), "config", "--format", "json"))
	if err := resolved.Wait(); err != nil {
		t.Fatalf("docker-compose config: %v\n%s", err, &resolved.Stderr)
	}
	var file struct{ Services map[string]composeService }
	storetest.Must(t, json.Unmarshal([]byte(resolved.Stdout.String()), &file))
	equal(t, "MongoDB's volume", file.Services["mongo"].Volumes[0].Type, "volume")

	configuration, ports := t.TempDir(), map[string]string{}
	paths := strings.NewReplacer("/data/db", t.TempDir(), "/etc/newslett", configuration, "/tmp", t.TempDir())
	address := regexp.MustCompile(`(?:(?:[a-z-]+|0\.0\.0\.0|127\.0\.0\.1):|^|listen )(\d{4,5})\b|0\.0\.0\.0`)
	local := func(text string) string {
		return paths.Replace(address.ReplaceAllStringFunc(text, func(found string) string {
			port := address.FindStringSubmatch(found)[1]
			if port == "" {
				return "127.0.0.1"
			}
			if ports[port] == "" {
				ports[port] = harness.FreeAddress()
			}
			if found == port {
				return strings.Split(ports[port], ":")[1]
			}
			return regexp.MustCompile(`^listen `).FindString(found) + ports[port]
		}))
	}
	for _, name := range []string{"nginx.conf", "upstreams.conf", "listen.conf"} {
		text := string(must(os.ReadFile(filepath.Join(root, "nginx", name))))
		if name != "nginx.conf" {
			text = local(text)
		} else if os.Geteuid() == 0 { // Compose starts it as an ordinary user
			text = "user root;\n" + text
		}
		storetest.Must(t, os.WriteFile(filepath.Join(configuration, name), []byte(text), 0o644))
	}

	programs := map[string]string{
		"mongod":   must(tool.Program{Name: "mongod", Package: "mongodb=7.0"}.Find(t.Context(), slog.Default())),
		"nginx":    must(nginx.Program.Find(t.Context(), slog.Default())),
		"newslett": binary,
	}
	start := func(s composeService, command []string) *harness.Process {
		var settings, arguments []string
		for name, value := range s.Environment {
			if value != nil {
				settings = append(settings, name+"="+local(*value))
			}
		}
		for _, argument := range command[1:] {
			arguments = append(arguments, local(argument))
		}
		return must(harness.Start(settings, programs[command[0]], arguments...))
	}
	running := map[string]*harness.Process{}
	for _, name := range append(append([]string{"mongo"}, services...), "nginx") {
		s := file.Services[name]
		if name != "mongo" && name != "nginx" {
			s.Command = append([]string{"newslett"}, s.Command...) // the image's entry point
		}
		p := start(s, s.Command)
		running[name] = p
		t.Cleanup(func() { _ = p.Stop() })
		if check := s.Healthcheck.Test; len(check) < 2 {
			t.Errorf("%s has no health check", name)
		} else if check[1] == "newslett" {
			storetest.Must(t, p.Await(func() bool { return start(s, check[1:]).Wait() == nil }))
		}
		for _, port := range s.Ports {
			equal(t, name+" publishes on", port.HostIP, "127.0.0.1")
		}
	}
	equal(t, "services started", len(running), len(file.Services))

	n, site := at(t, ports["3003"]), newSite(t)
	storetest.Must(t, running["nginx"].AwaitReady(n.address))
	sample := start(file.Services["feed-consumer"], []string{"newslett", "feed", "add", "sample", "http://127.0.0.1:3001" + api.SamplePath})
	storetest.Must(t, sample.Wait())
	socket := n.subscribe()
	socket.send("ferry")
	socket.expect("…/sample/ferry")
	n.follow(api.Feed{Name: "port", URL: site.Serve("/feed", harness.RSS(story("new", "Ferries")))})
	socket.expect(link("new"))
	worker := connect(t, ports["9000"])
	worker.say("subscribe jobs", "…Joined…")
	at(t, ports["9080"]).answers(200, "published", "POST", "/publish/jobs", "go")
	worker.expect(delivery("jobs", 1, "go"))
	n.signUp("member")
	connect(t, ports["1215"]).expect(`{"msgType":"_#TOKEN#_"…`)
	n.answers(201, "", "POST", "/notifications/D", "")
}

func TestComposeAndTheDocsCoverEverySetting(t *testing.T) {
	defer parallel(t)()
	help := must(harness.Start(nil, binary, "serve", "--help"))
	storetest.Must(t, help.Wait())
	compose, docs := must(os.ReadFile(filepath.Join(root, "docker-compose.yml"))), must(os.ReadFile(filepath.Join(root, "docs", "settings.md")))
	settings := regexp.MustCompile(`\$(NEWSLETT_\w+)`).FindAllStringSubmatch(help.Stdout.String(), -1)
	if len(settings) < 10 {
		t.Fatalf("the help names only %d settings", len(settings))
	}
	for _, setting := range settings {
		contains(t, string(docs), "`"+setting[1]+"`")
		if setting[1] != "NEWSLETT_DATA" {
			contains(t, string(compose), setting[1]+":")
		}
	}
}
