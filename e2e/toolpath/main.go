// Toolpath prints where conda-forge's build of a program is, having installed
// it if need be. test.sh uses it.
package main

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"

	"github.com/newslett/newslett/pkg/tool"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: toolpath PROGRAM")
	}
	path, err := tool.Program{Name: os.Args[1], Package: os.Args[1]}.Install(context.Background(), slog.Default())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(path)
}
