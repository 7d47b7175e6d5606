package harness

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/newslett/newslett/pkg/tool"
)

// Chromium returns the one on PATH.
func Chromium() (string, error) {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("there is no chromium on PATH")
}

// npmPackages check the web app. It embeds the last two, which are here for their types and to compare.
var npmPackages = []string{"axe-core@4.14.1", "@biomejs/biome@2.6.12", "typescript@7.1.2", "htmx.org@2.0.11", "cytoscape@3.35.1"}

// Node returns the one on PATH, or else conda-forge's.
func Node(ctx context.Context) (string, error) {
	return tool.Program{Name: "node", Package: "nodejs"}.Find(ctx, slog.Default())
}

// NodeModules returns the folder of npmPackages, which it installs once into the user's cache folder.
func NodeModules(ctx context.Context) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	prefix := filepath.Join(cache, "newslett", "tools", fmt.Sprintf("npm-%.4x", sha256.Sum256([]byte(strings.Join(npmPackages, " ")))))
	if err := os.MkdirAll(prefix, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(prefix, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	modules, complete := filepath.Join(prefix, "node_modules"), filepath.Join(prefix, ".complete")
	if _, err := os.Stat(complete); err == nil {
		return modules, nil
	}
	npm, err := tool.Program{Name: "npm", Package: "nodejs"}.Find(ctx, slog.Default())
	if err != nil {
		return "", err
	}
	install := exec.CommandContext(ctx, npm, append([]string{"install", "--prefix", prefix, "--ignore-scripts", "--no-audit", "--no-fund"}, npmPackages...)...)
	install.Env = append(os.Environ(), "PATH="+filepath.Dir(npm)+string(filepath.ListSeparator)+os.Getenv("PATH")) // its node is beside it
	if output, err := install.CombinedOutput(); err != nil {
		return "", fmt.Errorf("npm install: %w\n%s", err, output)
	}
	return modules, os.WriteFile(complete, nil, 0o644)
}
