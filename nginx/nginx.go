// Package nginx holds the proxy's configuration, for running it without Compose.
package nginx

import (
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"slices"

	"github.com/newslett/newslett/pkg/tool"
)

// Program is nginx itself.
var Program = tool.Program{Name: "nginx", Package: "nginx"}

//go:embed nginx.conf
var configuration []byte

// Configure writes the configuration into a folder, with the addresses of each
// service's replicas, and returns the arguments that make nginx use it.
func Configure(folder, listen string, services map[string][]string) (arguments []string, err error) {
	var upstreams []byte
	for _, name := range slices.Sorted(maps.Keys(services)) {
		upstreams = fmt.Appendf(upstreams, "upstream %s {", name)
		for _, address := range services[name] {
			upstreams = fmt.Appendf(upstreams, " server %s max_fails=0;", address)
		}
		upstreams = append(upstreams, " keepalive 64; }\n"...)
	}
	main := filepath.Join(folder, "nginx.conf")
	arguments = []string{"-e", "stderr", "-p", folder, "-c", main}
	if os.Geteuid() == 0 {
		// Workers drop to nobody, whose group some builds of nginx name wrongly.
		nobody, err := user.Lookup("nobody")
		if err != nil {
			return nil, err
		}
		group, err := user.LookupGroupId(nobody.Gid)
		if err != nil {
			return nil, err
		}
		arguments = append(arguments, "-g", "user nobody "+group.Name+";")
	}
	return arguments, errors.Join(
		os.MkdirAll(folder, 0o700),
		os.WriteFile(main, configuration, 0o600),
		os.WriteFile(filepath.Join(folder, "upstreams.conf"), upstreams, 0o600),
		os.WriteFile(filepath.Join(folder, "listen.conf"), fmt.Appendf(nil, "listen %s;\n", listen), 0o600))
}
