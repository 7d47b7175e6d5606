package routes

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/newslett/newslett/feed-consumer/internal/feed"
	"github.com/newslett/newslett/feed-consumer/internal/jsonl"
	"github.com/newslett/newslett/feed-consumer/internal/opml"
	"github.com/newslett/newslett/feed-consumer/internal/source"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/articlelog"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/server"
)

func (h *Routes) exportOPML(w http.ResponseWriter, req *http.Request) error {
	feeds, err := h.List.Feeds(req.Context(), auth.From(req.Context()).Owner)
	if err != nil {
		return err
	}
	var document bytes.Buffer
	if err := opml.Write(&document, feeds); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/x-opml; charset=utf-8")
	w.Header().Set("Content-Disposition", `attachment; filename="newslett.opml"`)
	_, _ = document.WriteTo(w) // fails only if the client has left
	return nil
}

func (h *Routes) importOPML(w http.ResponseWriter, req *http.Request) error {
	body, err := h.readDocument(w, req)
	if err != nil {
		return err
	}
	feeds, err := opml.Read(body, req.Header.Get("Content-Type"))
	if err != nil {
		return err
	}
	result, err := h.List.Import(req.Context(), auth.From(req.Context()).Owner, feeds, req.URL.Query().Get("contentLocation"))
	if err == nil {
		server.WriteJSON(w, result)
	}
	return err
}

func (h *Routes) importArticles(w http.ResponseWriter, req *http.Request) error {
	name := req.URL.Query().Get("feed")
	if strings.TrimSpace(name) == "" {
		return problem.Invalid.Errorf("say which feed the articles belong to, with ?feed=NAME")
	}
	result, err := h.importLines(req.Context(), name, req.URL.Query().Get("language"), server.Upload(w, req))
	if err == nil {
		server.WriteJSON(w, result)
	}
	return err
}

const (
	chunkArticles = 1024
	chunkBytes    = 8 << 20
	maxReasons    = 100
)

// importLines stores one chunk while it reads the next.
func (h *Routes) importLines(ctx context.Context, name, language string, body io.Reader) (result api.Imported, err error) {
	var target *source.Source
	var chunk []*feed.Entry
	var storing errgroup.Group
	var size, lines int
	flush := func() (err error) {
		if err := storing.Wait(); err != nil || len(chunk) == 0 {
			return err
		}
		if err := h.List.CheckImport(ctx, auth.From(ctx).Owner); err != nil {
			return err
		}
		if target == nil { // only now, so that a file with nothing in it leaves no feed behind
			if target, err = h.List.ImportSource(ctx, auth.From(ctx).Owner, name, language); err != nil {
				return err
			}
		}
		entries := chunk
		chunk, size = nil, 0
		storing.Go(func() error {
			added, err := h.Ingester.Import(ctx, target, entries)
			result.Added += added
			if errors.Is(err, articlelog.ErrPurged) {
				return problem.Conflict.Errorf("the feed was purged during the import")
			}
			return err
		})
		return nil
	}

	var readErr error
	for entry, err := range jsonl.Read(body) {
		if _, oneLine := errors.AsType[*jsonl.LineError](err); err != nil && !oneLine {
			readErr = err
			break
		}
		if lines++; err != nil {
			if result.Invalid++; result.Invalid <= maxReasons {
				result.Reasons = append(result.Reasons, err.Error())
			}
			continue
		}
		if chunk, size = append(chunk, entry), size+len(entry.Title)+len(entry.Text); len(chunk) == chunkArticles || size > chunkBytes {
			if err := flush(); err != nil {
				return result, err
			}
		}
	}
	if err := cmp.Or(flush(), storing.Wait()); err != nil {
		return result, err
	}
	result.Skipped = lines - result.Added
	switch {
	case readErr != nil:
		return result, problem.Invalid.Errorf("%v; %d articles before it were added", readErr, result.Added)
	case lines == 0:
		return result, problem.Invalid.Errorf("the body is empty; send JSON Lines, as with curl --data-binary @FILE")
	case lines == result.Invalid:
		return result, problem.Invalid.Errorf("no line holds an article; %s", result.Reasons[0])
	}
	return result, nil
}
