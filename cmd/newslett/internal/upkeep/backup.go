package upkeep

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/term"

	"github.com/newslett/newslett/cmd/newslett/internal/serve"
	"github.com/newslett/newslett/pkg/backup"
	"github.com/newslett/newslett/pkg/store"
)

type backUp struct {
	serve.Direct
	File  string `arg:"" type:"path" help:"The file to write; - for standard output."`
	Force bool   `env:"-" help:"Replace the file if it exists, once the new one is whole."`
}

func (b *backUp) Run(ctx context.Context, version serve.Version) error {
	if b.File == "-" && term.IsTerminal(int(os.Stdout.Fd())) {
		return errors.New("a backup is not text; name a file, or redirect standard output")
	}
	if info, err := os.Stat(b.File); b.File != "-" && err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file; name one, such as %s", b.File, "newslett-"+time.Now().Format(time.DateOnly)+".backup")
	} else if b.File != "-" && err == nil && !b.Force {
		return fmt.Errorf("%s exists; name another file, or add --force", b.File)
	}
	return with(ctx, b.Direct, false, func(db *store.Store) error {
		shown := newProgress("backing up", true)
		write := func(to io.Writer) error { return backup.Write(ctx, db, to, string(version), shown.report) }
		if b.File == "-" {
			return shown.end(write(os.Stdout), "Wrote the backup")
		}
		return shown.end(writeWhole(b.File, write), "Wrote "+b.File)
	})
}

// writeWhole gives a file its name only once it is on disk. Only its owner can
// read it, for it holds members' messages and the hashes of their passwords.
func writeWhole(path string, write func(io.Writer) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".partial-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

type restore struct {
	serve.Direct
	File  *os.File `arg:"" help:"A file that backup wrote; - for standard input."`
	Check bool     `env:"-" help:"Only check that the file is whole."`
}

func (r *restore) Run(ctx context.Context) error {
	defer r.File.Close()
	defer context.AfterFunc(ctx, func() { r.File.Close() })()
	// What can be read twice is checked first, so that a bad file leaves the store alone.
	if start, notSeekable := r.File.Seek(0, io.SeekCurrent); r.Check || notSeekable == nil {
		if err := r.verify(); err != nil || r.Check {
			return err
		}
		if _, err := r.File.Seek(start, io.SeekStart); err != nil {
			return err
		}
	}
	archive, err := backup.Open(r.File)
	if err != nil {
		return err
	}
	return with(ctx, r.Direct, true, func(db *store.Store) error {
		shown := newProgress("restoring", true)
		return shown.end(archive.Restore(ctx, db, shown.report), "Restored "+describe(archive))
	})
}

func (r *restore) verify() error {
	archive, err := backup.Open(r.File)
	if err != nil {
		return err
	}
	shown := newProgress("checking", true)
	return shown.end(archive.Verify(shown.report), "Checked "+describe(archive))
}

func describe(a *backup.Archive) string {
	return fmt.Sprintf("the backup of %s (format %d, by Newslett %s)", a.Started.Local().Format("2006-01-02 15:04 MST"), a.Format.Version, a.Build)
}
