package upkeep

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/newslett/newslett/cmd/newslett/internal/cli"
	"github.com/newslett/newslett/cmd/newslett/internal/serve"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/client"
	"github.com/newslett/newslett/pkg/store"
)

// doctor takes the settings of serve, and changes no data.
type doctor struct {
	serve.Settings `embed:"" hidden:""`

	invalid  error
	problems int
}

// Validate keeps a bad setting for the report, where it would end any other command.
func (d *doctor) Validate(parsed *kong.Context) error {
	d.invalid = d.Settings.Validate(parsed)
	return nil
}

func (d *doctor) Run(ctx context.Context, parsed *kong.Context) error {
	d.checkSettings(parsed.Model.Node)
	d.checkPorts(ctx)
	d.checkFileLimit()
	d.checkStore(ctx)
	if d.problems > 0 {
		return fmt.Errorf("%d of the checks failed", d.problems)
	}
	return nil
}

func say(verdict, topic, format string, args ...any) {
	fmt.Printf("%-8s %-9s %s\n", verdict, topic, strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", " "))
}

func (d *doctor) pass(topic, format string, args ...any) { say("ok", topic, format, args...) }
func (d *doctor) warn(topic, format string, args ...any) { say("warning", topic, format, args...) }

func (d *doctor) fail(topic, format string, args ...any) {
	d.problems++
	say("PROBLEM", topic, format, args...)
}

func (d *doctor) checkSettings(commands *kong.Node) {
	switch {
	case d.invalid != nil:
		d.fail("settings", "%v", d.invalid)
	case d.PublicURL == "":
		d.pass("settings", "local mode")
	default:
		d.pass("settings", "public mode, at %s", d.PublicURL)
		if strings.HasPrefix(d.PublicURL, "http://") {
			d.warn("settings", "passwords cross the network in the clear; put a proxy with a certificate in front, and use https:// in NEWSLETT_PUBLIC_URL")
		} else if len(d.TrustedProxies) == 0 {
			d.warn("settings", "all clients look like your proxy, and share one rate limit; name it in NEWSLETT_TRUSTED_PROXIES")
		}
	}
	known := []string{"NEWSLETT_REPLICAS"} // which only Compose reads
	for _, command := range commands.Leaves(false) {
		for _, flag := range command.Flags {
			known = append(known, flag.Envs...)
		}
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "NEWSLETT_") && !slices.Contains(known, name) {
			d.warn("settings", "%s is not a setting, and does nothing; `newslett serve --help` lists them", name)
		}
	}
}

// checkPorts takes a busy port for Newslett's own if Newslett answers on the API's.
func (d *doctor) checkPorts(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 3*store.Patience)
	defer cancel()
	ports, running := d.Ports(), false
	for _, setting := range slices.Sorted(maps.Keys(ports)) { // the API's comes first
		listener, err := serve.Listen(setting, ports[setting])
		if err != nil && setting == serve.APIPort {
			running = d.checkServer(ctx)
		}
		switch {
		case err == nil:
			listener.Close()
			d.pass("ports", "%s is free (%s)", ports[setting], setting)
		case running:
			d.pass("ports", "%s is in use, as it should be while Newslett runs (%s)", ports[setting], setting)
		default:
			d.fail("ports", "%v", err)
		}
	}
}

// checkServer reports whether what listens on the API's port is Newslett.
func (d *doctor) checkServer(ctx context.Context) bool {
	server := client.Client{Server: cli.ServerAt(d.Listen)}
	var answer struct{ Version string }
	asked := time.Now()
	err := server.Call(ctx, "GET", "/version", nil, &answer)
	_, refused := errors.AsType[*api.Problem](err)
	if answer.Version == "" && !refused {
		return false
	}
	if err := server.Ready(ctx); err != nil {
		d.fail("server", "Newslett runs, but is not ready: %v; its log has the cause", err)
	} else {
		d.pass("server", "Newslett %s is ready, and answered in %v", answer.Version, time.Since(asked).Round(time.Millisecond))
	}
	return true
}

func (d *doctor) checkFileLimit() {
	const enough = 16384
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) == nil && limit.Cur < enough {
		d.warn("files", "only %d can be open, and each subscriber takes one; raise the hard limit (ulimit -Hn) to 65536", limit.Cur)
	}
}
