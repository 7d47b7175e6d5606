// Newslett is self-hosted news monitoring. This one binary is every service,
// and the command line that talks to them.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/newslett/newslett/cmd/newslett/internal/cli"
	"github.com/newslett/newslett/cmd/newslett/internal/serve"
	"github.com/newslett/newslett/cmd/newslett/internal/stack"
	"github.com/newslett/newslett/cmd/newslett/internal/upkeep"
)

// version is set with -ldflags "-X main.version=…".
var version string

type commands struct {
	Serve serve.Command `cmd:"" help:"Run every service, or those named, in this process."`
	Stack stack.Command `cmd:"" help:"Run MongoDB, nginx and one process for each service. start.sh uses this."`
	serve.OperatorCommands
	Upkeep upkeep.Commands `embed:""`
	cli.Commands
	Version kong.VersionFlag `env:"-" help:"Print the version."`
}

var unknownShortFlag = regexp.MustCompile(`^unknown flag -[^-]`)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	parser := kong.Must(&commands{},
		kong.Name("newslett"), kong.Description("Self-hosted news monitoring."),
		kong.DefaultEnvars("NEWSLETT"), kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Vars{"version": buildVersion(), "data": serve.DefaultData()},
		kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(serve.Version(buildVersion())))
	command, err := parser.Parse(os.Args[1:])
	if err != nil && unknownShortFlag.MatchString(err.Error()) {
		err = fmt.Errorf("%w\nif it is part of a query, put -- before the query", err)
	}
	parser.FatalIfErrorf(err)
	if err := command.Run(); ctx.Err() == nil || !errors.Is(err, context.Canceled) {
		command.FatalIfErrorf(err)
	}
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
