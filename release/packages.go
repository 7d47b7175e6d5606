package main

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"

	"github.com/goreleaser/nfpm/v2"
	"github.com/goreleaser/nfpm/v2/deb"
	"github.com/goreleaser/nfpm/v2/files"
)

// papers lists the files that go with the program.
func papers() []string {
	manual, _ := filepath.Glob("docs/*.md") // fails only for a bad pattern
	return append([]string{"README.md", "CHANGELOG.md", "LICENSE", noticesFile}, manual...)
}

func (r *release) archive(to io.Writer, folder, binary string) error {
	compressed := gzip.NewWriter(to)
	archive := tar.NewWriter(compressed)
	add := func(source, name string, mode int64) error {
		content, err := os.ReadFile(source)
		if err == nil {
			err = archive.WriteHeader(&tar.Header{Name: path.Join(folder, name), Mode: mode, Size: int64(len(content)), ModTime: r.date})
		}
		if err == nil {
			_, err = archive.Write(content)
		}
		return err
	}
	err := add(binary, "newslett", 0o755)
	for _, paper := range papers() {
		err = errors.Join(err, add(paper, paper, 0o644))
	}
	return errors.Join(err, archive.Close(), compressed.Close())
}

func (r *release) debianPackage(to io.Writer, t target, binary string) error {
	const parts, documents = "deploy/debian/", "/usr/share/doc/newslett/"
	file := func(source, destination string, mode os.FileMode) *files.Content {
		return &files.Content{Source: source, Destination: destination, FileInfo: &files.ContentFileInfo{Mode: mode, MTime: r.date}}
	}
	settings := file(parts+"settings", "/etc/default/newslett", 0o600) // it may come to hold passwords
	settings.Type = files.TypeConfig
	contents := files.Contents{
		settings,
		file(binary, "/usr/bin/newslett", 0o755),
		file(parts+"newslett-admin.sh", "/usr/sbin/newslett-admin", 0o755),
		file(parts+"newslett.service", "/usr/lib/systemd/system/newslett.service", 0o644),
		file("LICENSE", documents+"copyright", 0o644),
	}
	for _, paper := range papers() {
		contents = append(contents, file(paper, documents+paper, 0o644))
	}
	return deb.Default.Package(nfpm.WithDefaults(&nfpm.Info{
		Name: "newslett", Version: r.version, Platform: t.os, Arch: t.arch, Section: "web", Priority: "optional", MTime: r.date,
		Maintainer: "The Newslett project", Homepage: "https://github.com/newslett/newslett", License: "Apache-2.0",
		Description: "self-hosted news monitoring\nFollow feeds, write a boolean query once, and get every matching article.",
		Overridables: nfpm.Overridables{
			Depends:  []string{"ca-certificates", "passwd"},
			Suggests: []string{"mongodb-org-server"},
			Contents: contents,
			Scripts:  nfpm.Scripts{PostInstall: parts + "postinst.sh", PreRemove: parts + "prerm.sh", PostRemove: parts + "postrm.sh"},
		},
	}), to)
}
