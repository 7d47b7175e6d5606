// Package cli holds the commands that call a running server.
package cli

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/newslett/newslett/pkg/client"
)

// Commands are embedded in the binary's own.
type Commands struct {
	Feed      feedCommands  `cmd:"" help:"Manage feeds."`
	Import    importFile    `cmd:"" help:"Import feeds from OPML, or articles from JSON Lines."`
	Export    export        `cmd:"" help:"Print the feeds as OPML."`
	Search    search        `cmd:"" help:"Search the archive."`
	Watch     watch         `cmd:"" help:"Print a query's matches, past and new, until interrupted."`
	Alert     alertCommands `cmd:"" help:"Manage saved alerts."`
	Report    report        `cmd:"" help:"Count an alert's articles and stories, by day and by feed."`
	Publish   publish       `cmd:"" help:"Publish a message on a channel, and print its id."`
	Subscribe subscribe     `cmd:"" help:"Print a channel's messages, or run a command for each, until interrupted."`
	Status    status        `cmd:"" help:"Exit with 0 if the server is ready."`
}

// Connection says which server to call.
type Connection struct {
	Server string `placeholder:"URL" help:"The server. By default, the one at NEWSLETT_LISTEN on this machine."`
	Token  string `help:"A token, for a server in public mode."`
}

func (c Connection) client() *client.Client {
	server := cmp.Or(c.Server, ServerAt(cmp.Or(os.Getenv("NEWSLETT_LISTEN"), "127.0.0.1:3003")))
	if !strings.Contains(server, "://") {
		server = "http://" + server
	}
	return &client.Client{Server: server, Token: c.Token}
}

// ServerAt returns the URL, on this machine, of a server that listens at an address.
func ServerAt(listen string) string {
	if host, port, err := net.SplitHostPort(listen); err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
		listen = "127.0.0.1:" + port
	}
	return "http://" + listen
}

type status struct{ Connection }

func (s *status) Run(ctx context.Context) error { return s.client().Ready(ctx) }

// printTable prints rows in columns.
func printTable(rows [][]string) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = printable(cell)
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	return table.Flush()
}

// printable keeps a feed's text from steering the terminal.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, s)
}
