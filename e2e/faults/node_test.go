package faults

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/storetest"
)

// node is a program that is killed and started again at one address.
type node struct {
	t                 *testing.T
	name, address     string
	settings, command []string

	process *harness.Process // nil while it is dead
	log     []byte           // of its earlier lives
	kills   int
}

// run starts the node, and sees that it ends with the test.
func (n *node) run() *node {
	n.start()
	n.t.Cleanup(func() {
		if n.process != nil {
			n.kill()
		}
		if *logs != "" {
			storetest.Must(n.t, os.MkdirAll(*logs, 0o755))
			storetest.Must(n.t, os.WriteFile(filepath.Join(*logs, n.name+".log"), n.log, 0o644))
		}
	})
	return n
}

func (n *node) start() { n.process = must(harness.Start(n.settings, n.command[0], n.command[1:]...)) }

func (n *node) kill() {
	select {
	case <-n.process.Exited:
		output := n.output()
		n.t.Errorf("%s ended by itself, with %v:\n%s", n.name, n.process.Wait(), output[max(0, len(output)-8000):])
	default:
		n.process.Kill()
	}
	n.log, n.process, n.kills = append(n.log, n.output()...), nil, n.kills+1
}

func (n *node) output() string { return n.process.Stdout.String() + n.process.Stderr.String() }

func (n *node) pause() { storetest.Must(n.t, n.process.Cmd.Process.Signal(syscall.SIGSTOP)) }
func (n *node) wake()  { storetest.Must(n.t, n.process.Cmd.Process.Signal(syscall.SIGCONT)) }

// newWire returns a way to an address that can be cut.
func newWire(t *testing.T, to string) *toxiproxy.Proxy {
	wire := toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), to, freeAddress(), to)
	storetest.Must(t, wire.Start())
	t.Cleanup(wire.Stop)
	return wire
}
