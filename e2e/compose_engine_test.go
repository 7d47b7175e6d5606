package e2e

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/nginx"
	"github.com/newslett/newslett/pkg/storetest"
	"github.com/newslett/newslett/pkg/tool"
)

// composed stands in for a Docker engine. Compose resolves the file, and each
// container is a process with a loopback address of its own, which a DNS server
// gives out as Docker's would. Ports and paths are mapped onto this machine.
type composed struct {
	Services map[string]struct {
		Command     []string
		Environment map[string]*string
		Scale       int
		Healthcheck struct{ Test []string }
		Volumes     []struct{ Type string }
		Ports       []struct {
			HostIP string `json:"host_ip"`
		}
	}
	t        *testing.T
	programs map[string]string
	paths    *strings.Replacer
	ports    map[string]string

	mu       sync.Mutex
	replicas map[string][]netip.Addr
	lookups  map[string]int
}

func resolveCompose(t *testing.T, settings ...string) *composed {
	compose := must(tool.Program{Name: "docker-compose", Package: "docker-compose"}.Install(t.Context(), slog.Default()))
	resolved := must(harness.Start(append(settings, "NEWSLETT_PUBSUB_LISTEN=", "NEWSLETT_PUBLISH_LISTEN=", "NEWSLETT_READER_LISTEN="),
		compose, "--file", filepath.Join(root, "docker-compose.yml"), "config", "--format", "json"))
	if err := resolved.Wait(); err != nil {
		t.Fatalf("docker-compose config: %v\n%s", err, &resolved.Stderr)
	}
	configuration := t.TempDir()
	c := &composed{
		t: t, ports: map[string]string{}, replicas: map[string][]netip.Addr{}, lookups: map[string]int{},
		paths: strings.NewReplacer("/data/db", t.TempDir(), "/etc/newslett", configuration, "/tmp", t.TempDir()),
		programs: map[string]string{
			"mongod":   must(tool.Program{Name: "mongod", Package: "mongodb=7.0"}.Find(t.Context(), slog.Default())),
			"nginx":    must(nginx.Program.Install(t.Context(), slog.Default())), // a system's may be too old to resolve names
			"newslett": binary,
		},
	}
	storetest.Must(t, json.Unmarshal([]byte(resolved.Stdout.String()), c))
	c.configureNginx(configuration)
	return c
}

// port returns this machine's stand-in for a container's port.
func (c *composed) port(port string) string {
	if c.ports[port] == "" {
		_, c.ports[port], _ = net.SplitHostPort(harness.FreeAddress())
	}
	return c.ports[port]
}

func (c *composed) address(port string) string { return "127.0.0.1:" + c.port(port) }

func (c *composed) configureNginx(folder string) {
	dns := must(net.ListenPacket("udp", "127.0.0.1:0"))
	c.t.Cleanup(func() { dns.Close() })
	go c.answerLookups(dns)
	// The image has the stream module built in, and Compose starts it as an ordinary user.
	preamble := fmt.Sprintf("load_module %s/../lib/nginx/modules/ngx_stream_module.so;\n", filepath.Dir(c.programs["nginx"]))
	if os.Geteuid() == 0 {
		preamble += "user root;\n"
	}
	port := regexp.MustCompile(`(listen |server [a-z-]+:)(\d+)`)
	for _, path := range must(filepath.Glob(filepath.Join(root, "nginx", "*.conf"))) {
		text := port.ReplaceAllStringFunc(string(must(os.ReadFile(path))), func(found string) string {
			parts := port.FindStringSubmatch(found)
			return strings.Replace(parts[1], "listen ", "listen 127.0.0.1:", 1) + c.port(parts[2])
		})
		if text = strings.ReplaceAll(text, "127.0.0.11:53", dns.LocalAddr().String()); filepath.Base(path) == "compose.conf" {
			text = preamble + text
		}
		storetest.Must(c.t, os.WriteFile(filepath.Join(folder, filepath.Base(path)), []byte(text), 0o644))
	}
}

// answerLookups goes on listing a replica that has stopped, as a cached answer would.
func (c *composed) answerLookups(dns net.PacketConn) {
	for packet := make([]byte, 512); ; {
		var m dnsmessage.Message
		n, client, err := dns.ReadFrom(packet)
		if err != nil || m.Unpack(packet[:n]) != nil {
			return
		}
		name := strings.TrimSuffix(m.Questions[0].Name.String(), ".")
		c.mu.Lock()
		for _, address := range c.replicas[name] {
			m.Answers = append(m.Answers, dnsmessage.Resource{
				Header: dnsmessage.ResourceHeader{Name: m.Questions[0].Name, Class: dnsmessage.ClassINET, TTL: 600},
				Body:   &dnsmessage.AResource{A: address.As4()},
			})
		}
		c.lookups[name]++
		c.mu.Unlock()
		m.Response = true
		_, _ = dns.WriteTo(must(m.Pack()), client) // nginx asks again
	}
}

// awaitLookups waits until nginx has asked for every service since its last replica was added.
func (c *composed) awaitLookups() {
	eventually(c.t, "nginx looks the services up again", func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		const resolvers = 2 // HTTP's and the streams'
		return !slices.ContainsFunc(services, func(name string) bool { return c.lookups[name] < 2*resolvers })
	})
}

var hostAndPort = regexp.MustCompile(`(?:([a-z-]+|0\.0\.0\.0|127\.0\.0\.1):|^)(\d{4,5})\b|0\.0\.0\.0`)

// exec runs a command as if in a service's container, whose address is own.
func (c *composed) exec(service, own string, command ...string) *harness.Process {
	local := func(text string) string {
		return c.paths.Replace(hostAndPort.ReplaceAllStringFunc(text, func(found string) string {
			switch parts := hostAndPort.FindStringSubmatch(found); {
			case parts[2] == "":
				return own
			case parts[1] == "":
				return c.port(parts[2])
			case parts[1] == "0.0.0.0":
				return own + ":" + c.port(parts[2])
			default:
				return c.address(parts[2])
			}
		}))
	}
	var settings, arguments []string
	for name, value := range c.Services[service].Environment {
		if value != nil {
			settings = append(settings, name+"="+local(*value))
		}
	}
	for _, argument := range command[1:] {
		arguments = append(arguments, local(argument))
	}
	return must(harness.Start(append(settings, "GORACE=atexit_sleep_ms=0"), c.programs[command[0]], arguments...))
}

func (c *composed) run(service, own string, entryPoint ...string) *harness.Process {
	p := c.exec(service, own, append(entryPoint, c.Services[service].Command...)...)
	c.t.Cleanup(func() { _ = p.Stop() })
	return p
}

// addReplica returns once it passes its health check.
func (c *composed) addReplica(service string) *harness.Process {
	own := netip.AddrFrom4([4]byte{127, 0, byte(slices.Index(services, service) + 1), byte(len(c.replicas[service]) + 1)})
	p := c.run(service, own.String(), "newslett")
	storetest.Must(c.t, p.Await(func() bool {
		return c.exec(service, own.String(), c.Services[service].Healthcheck.Test[1:]...).Wait() == nil
	}))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.replicas[service], c.lookups[service] = append(c.replicas[service], own), 0
	return p
}
