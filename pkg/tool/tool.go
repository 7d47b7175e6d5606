// Package tool finds the programs that Newslett runs, and installs a missing
// one from conda-forge into the user's cache folder.
package tool

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/gofrs/flock"
)

// Program is an executable and the conda-forge package that has it.
type Program struct {
	Name    string
	Package string // may pin a version, as in mongodb=7.0
}

// Find returns the program on PATH, or else Install's.
func (p Program) Find(ctx context.Context, log *slog.Logger) (string, error) {
	if path, err := exec.LookPath(p.Name); err == nil {
		return path, nil
	}
	return p.Install(ctx, log)
}

// Install returns the copy in the cache folder, which it installs once.
func (p Program) Install(ctx context.Context, log *slog.Logger) (string, error) {
	prefix, err := p.prefix()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(prefix), 0o755)
	}
	if err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(filepath.Dir(prefix), "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()

	if path, err := p.Installed(); path != "" || err != nil {
		return path, err
	}
	installer, err := p.installer()
	if err != nil {
		return "", err
	}
	log.InfoContext(ctx, "installing "+p.Package+" from conda-forge; this happens once", "with", installer, "into", prefix)
	if err := os.RemoveAll(prefix); err != nil { // an install that was interrupted
		return "", err
	}
	install := exec.CommandContext(ctx, installer, "create", "-q", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge", p.Package)
	if output, err := install.CombinedOutput(); err != nil {
		return "", fmt.Errorf("install %s: %w\n%s", p.Package, err, output)
	}
	return filepath.Join(prefix, "bin", p.Name), os.WriteFile(filepath.Join(prefix, completeMark), nil, 0o644)
}

// ShareFileLimit passes the open-file limit that Go has raised for this process
// on to the programs that it starts. They would get the usual 1,024, which is
// too few for a database or a proxy.
func ShareFileLimit() {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) == nil {
		_ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit) // setting it at all is what stops Go from undoing it
	}
}

func (p Program) installer() (string, error) {
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is needed and was not found.\n"+
		"Either install %s and put %[1]s on your PATH,\n"+
		"or install micromamba (https://mamba.readthedocs.io), and Newslett will fetch it for you",
		p.Name, strings.ReplaceAll(p.Package, "=", " "))
}
