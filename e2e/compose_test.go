package e2e

import (
	"crypto/tls"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/storetest"
)

func TestComposeFileDoesTheMainJobAndSurvivesEachReplicasRestart(t *testing.T) {
	defer parallel(t)()
	c := resolveCompose(t, "NEWSLETT_REPLICAS=2")
	equal(t, "MongoDB's volume", c.Services["mongo"].Volumes[0].Type, "volume")
	for name, s := range c.Services {
		equal(t, name+" has a health check", len(s.Healthcheck.Test) > 1, true)
		equal(t, name+" publishes ports", len(s.Ports) > 0, name == "nginx")
		for _, port := range s.Ports {
			equal(t, name+" publishes on", port.HostIP, "127.0.0.1")
		}
	}
	equal(t, "services in the file", len(c.Services), len(services)+2)
	c.run("mongo", "127.0.0.1")
	originals := map[string]*harness.Process{}
	for _, name := range services {
		equal(t, name+"'s replicas", c.Services[name].Scale, 2)
		originals[name] = c.addReplica(name)
	}
	n, site := at(t, c.address("3003")), newSite(t)
	storetest.Must(t, c.run("nginx", "127.0.0.1").AwaitReady(n.address))

	const feedConsumer = "127.0.1.1"
	storetest.Must(t, c.exec("feed-consumer", feedConsumer, "newslett", "feed", "add", "sample", "http://0.0.0.0:3001"+api.SamplePath).Wait())
	socket := n.subscribe()
	socket.send("ferry")
	socket.expect("…/sample/ferry")
	n.answers(200, "<mark>ferry</mark>", "GET", "/search?q=ferry", "")
	n.follow(api.Feed{Name: "port", URL: site.Serve("/feed", harness.RSS(story("new", "Ferries")))})
	socket.expect(link("new"))
	worker := connect(t, c.address("9000"))
	worker.say("subscribe jobs", "…Joined…")
	at(t, c.address("9080")).answers(200, "published", "POST", "/publish/jobs", "go")
	worker.expect(delivery("jobs", 1, "go"))
	member := n.signUp("member")
	connect(t, c.address("1215")).login("member", password, true)
	n.answers(201, "", "POST", "/notifications/D", "")

	// nginx is told nothing of the new replicas, and the first ones stop under steady calls.
	for _, name := range services {
		c.addReplica(name)
	}
	c.awaitLookups()
	published, stopped := 1, make(chan struct{})
	go func() {
		defer close(stopped)
		for _, p := range originals {
			equal(t, "how a replica ended", p.Stop(), nil)
		}
	}()
	for over := false; !over; published++ {
		select {
		case <-stopped:
			over = true
		default:
		}
		must(member.Me(n.ctx))
		n.add("notes", fmt.Sprint("note", published), "tide")
		equal(t, "articles", len(n.titles("tide")), published)
		must(n.Publish(n.ctx, "jobs", "", "more"))
	}
	worker = connect(t, c.address("9000"))
	worker.say("subscribe jobs 1", "…Joined…")
	for id := 2; id <= published; id++ {
		worker.expect(delivery("jobs", id, "more"))
	}
	last := connect(t, c.address("9000")) // as with echo … | nc
	last.say("publish jobs last")
	storetest.Must(t, last.Conn.(*net.TCPConn).CloseWrite())
	last.expect("…Published…")
	connect(t, c.address("1215")).login("member", password, true)
}

func TestBehindNginxATCPPortLimitsEachClientAndNotNginx(t *testing.T) {
	defer parallel(t)()
	certFile, keyFile, trusting := certificate(t)
	channels := harness.FreeAddress()
	serve(t, "NEWSLETT_PUBLIC_URL=https://news.example", "NEWSLETT_TLS_CERT="+certFile, "NEWSLETT_TLS_KEY="+keyFile,
		"NEWSLETT_PUBSUB_LISTEN="+channels, "NEWSLETT_PROXY_PROTOCOL=true", "NEWSLETT_MAX_CLIENT_CONNECTIONS=1")
	trusting.ServerName = "127.0.0.1"
	for i, client := range []string{"127.0.0.2", "127.0.0.3", "127.0.0.2"} {
		conn := connect(t, channels)
		conn.say("PROXY TCP4 " + client + " 127.0.0.1 4000 9000")
		equal(t, client+" is let in", tls.Client(conn.Conn, trusting).Handshake() == nil, i < 2)
	}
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
