package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/newslett/newslett/pkg/api"
)

type importFile struct {
	Connection
	File            *os.File `arg:"" help:"OPML or JSON Lines; - for standard input."`
	Feed            string   `env:"-" help:"JSON Lines: the feed to put the articles in. By default, the file's name."`
	Language        string   `env:"-" help:"JSON Lines: the articles' language, such as fr."`
	ContentLocation string   `env:"-" help:"OPML: LINK to fetch each article's page."`
}

func (i *importFile) Run(ctx context.Context) error {
	defer i.File.Close()
	size := int64(-1)
	if info, err := i.File.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		size = info.Size()
	}
	bar := progressbar.DefaultBytesSilent(size)
	if term.IsTerminal(int(os.Stderr.Fd())) {
		bar = progressbar.DefaultBytes(size, "importing")
	}
	content := bufio.NewReader(io.TeeReader(i.File, bar))

	var result api.Imported
	var err error
	kind := "articles"
	start, _ := content.Peek(512) // a shorter file gives what it has
	if first := bytes.IndexAny(start, "<{"); first >= 0 && start[first] == '<' {
		kind = "feeds"
		result, err = i.client().ImportOPML(ctx, content, i.ContentLocation)
	} else if i.Feed == "" && i.File == os.Stdin {
		err = errors.New("name the feed that the articles belong to, with --feed")
	} else {
		base := filepath.Base(i.File.Name())
		result, err = i.client().ImportArticles(ctx, cmp.Or(i.Feed, strings.TrimSuffix(base, filepath.Ext(base))), i.Language, content)
	}
	if err := errors.Join(err, bar.Exit()); err != nil {
		return err
	}
	for _, reason := range result.Reasons {
		fmt.Fprintln(os.Stderr, "skipped", printable(reason))
	}
	fmt.Printf("Added %d %s, skipped %d\n", result.Added, kind, result.Skipped)
	if result.Invalid > 0 {
		return fmt.Errorf("%d of the %s could not be read", result.Invalid, kind)
	}
	return nil
}

type export struct{ Connection }

func (e *export) Run(ctx context.Context) error { return e.client().ExportOPML(ctx, os.Stdout) }
