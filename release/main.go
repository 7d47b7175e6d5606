// Release builds what users download: an archive for each system, a Debian
// package for each Linux, and their checksums. release.sh runs it.
package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	allTargets = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64"
	program    = "./cmd/newslett"
)

// target is a system, as Go names it.
type target struct{ os, arch string }

func readTargets(list string) (targets []target, err error) {
	for name := range strings.SplitSeq(list, ",") {
		if !strings.Contains(","+allTargets+",", ","+name+",") {
			return nil, fmt.Errorf("the target %q is not one of %s", name, allTargets)
		}
		system, arch, _ := strings.Cut(name, "/")
		targets = append(targets, target{system, arch})
	}
	return targets, nil
}

// run runs a program in the project's root, where go builds the product alone.
func (t target) run(name string, arguments ...string) (string, error) {
	command := exec.Command(name, arguments...)
	command.Env, command.Stderr = append(os.Environ(), "GOWORK=off", "CGO_ENABLED=0", "GOOS="+t.os, "GOARCH="+t.arch), os.Stderr
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w", name, arguments[0], err)
	}
	return strings.TrimSpace(string(output)), nil
}

// release is one version. Its files are dated by its commit, so that building it again gives the same bytes.
type release struct {
	version string
	date    time.Time
	out     string
	sums    bytes.Buffer
}

func main() {
	log.SetFlags(0)
	root := flag.String("root", ".", "The project's folder.")
	version := flag.String("version", "", "The version, such as 1.2.0. By default, the commit's tag, or one made from the commit.")
	targets := flag.String("targets", allTargets, "The systems to build for.")
	out := flag.String("out", "", "The folder to write to. By default, dist in the project's.")
	onlyNotices := flag.Bool("notices", false, "Only bring "+noticesFile+" up to date.")
	flag.Parse()

	r, err := &release{version: *version, out: "dist"}, error(nil)
	if *out != "" {
		r.out, err = filepath.Abs(*out)
	}
	if err = errors.Join(err, os.Chdir(*root)); err == nil {
		err = r.build(*targets, *onlyNotices)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func (r *release) build(list string, onlyNotices bool) error {
	targets, err := readTargets(list)
	if err != nil {
		return err
	}
	current, err := notices()
	if err != nil {
		return err
	}
	if onlyNotices {
		return os.WriteFile(noticesFile, current, 0o644)
	}
	if committed, _ := os.ReadFile(noticesFile); !bytes.Equal(committed, current) {
		return errors.New(noticesFile + " does not match the dependencies; run ./release.sh -notices")
	}
	if err := errors.Join(r.describe(), os.MkdirAll(r.out, 0o755)); err != nil {
		return err
	}
	for _, t := range targets {
		if err := r.buildFor(t); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(r.out, "SHA256SUMS"), r.sums.Bytes(), 0o644)
}

var semantic = regexp.MustCompile(`^\d+\.\d+\.\d+(-[0-9A-Za-z.]+)?$`)

func (r *release) describe() error {
	commit, err := target{}.run("git", "log", "-1", "--format=%ct %h %(describe:tags,match=v*)")
	if err != nil {
		return err
	}
	fields := strings.Fields(commit)
	seconds, err := strconv.ParseInt(fields[0], 10, 64)
	r.date = time.Unix(seconds, 0).UTC()
	if tag := fields[len(fields)-1]; r.version == "" && semantic.MatchString(strings.TrimPrefix(tag, "v")) {
		r.version = tag
	} else if r.version == "" {
		r.version = "0.0.0-" + r.date.Format("20060102150405") + ".g" + fields[1]
	}
	if r.version = strings.TrimPrefix(r.version, "v"); !semantic.MatchString(r.version) {
		return fmt.Errorf("the version %q is not like 1.2.0 or 1.2.0-rc.1", r.version)
	}
	return err
}

func (r *release) buildFor(t target) error {
	folder, err := os.MkdirTemp("", "newslett-release-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	binary := filepath.Join(folder, "newslett")
	// With the v, it reads as the version that go install stamps.
	if _, err := t.run("go", "build", "-trimpath", "-ldflags", "-s -w -X main.version=v"+r.version, "-o", binary, program); err != nil {
		return err
	}
	name := fmt.Sprintf("newslett_%s_%s_%s", r.version, t.os, t.arch)
	err = r.write(name+".tar.gz", func(to io.Writer) error { return r.archive(to, name, binary) })
	if err != nil || t.os != "linux" {
		return err
	}
	return r.write(fmt.Sprintf("newslett_%s_%s.deb", r.version, t.arch), func(to io.Writer) error { return r.debianPackage(to, t, binary) })
}

func (r *release) write(name string, fill func(io.Writer) error) error {
	var content bytes.Buffer
	if err := fill(&content); err != nil {
		return fmt.Errorf("make %s: %w", name, err)
	}
	fmt.Fprintf(&r.sums, "%x  %s\n", sha256.Sum256(content.Bytes()), name)
	fmt.Println(filepath.Join(r.out, name))
	return os.WriteFile(filepath.Join(r.out, name), content.Bytes(), 0o644)
}
