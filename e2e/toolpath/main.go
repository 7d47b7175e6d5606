// Toolpath prints where a tool is, having installed it if need be: node, the
// web app's node_modules, or conda-forge's build of any other program. For
// chromium it only looks. test.sh uses it.
package main

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/tool"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: toolpath PROGRAM")
	}
	path, err := find(context.Background(), os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(path)
}

func find(ctx context.Context, name string) (string, error) {
	switch name {
	case "chromium":
		return harness.Chromium()
	case "node":
		return harness.Node(ctx)
	case "node_modules":
		return harness.NodeModules(ctx)
	}
	return tool.Program{Name: name, Package: name}.Install(ctx, slog.Default())
}
