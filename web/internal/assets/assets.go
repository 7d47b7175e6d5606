// Package assets serves the stylesheet, the scripts and the icons from inside the binary.
package assets

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"sync"
	"time"
)

//go:embed files
var files embed.FS

// Pattern is the route that Serve expects.
const Pattern = "GET /assets/{version}/{name...}"

// version changes with any file, so that browsers may keep them for good.
var version = sync.OnceValue(func() string {
	hash := sha256.New()
	_ = fs.WalkDir(files, ".", func(path string, _ fs.DirEntry, _ error) error {
		content, _ := files.ReadFile(path) // a folder has none
		hash.Write(content)
		return nil
	})
	return fmt.Sprintf("%.5x", hash.Sum(nil))
})

// stylesheet is app.css: the files in styles, joined by name so that they take one request.
var stylesheet = sync.OnceValue(func() (joined []byte) {
	paths, _ := fs.Glob(files, "files/styles/*.css") // fails only for a bad pattern
	for _, path := range paths {
		content, _ := files.ReadFile(path) // it has just been listed
		joined = append(joined, content...)
	}
	return joined
})

// URL returns the path of a file.
func URL(name string) string { return "/assets/" + version() + "/" + name }

// Serve answers with a file. A page from another release gets this release's, but may not keep it.
func Serve(w http.ResponseWriter, req *http.Request) {
	if req.PathValue("version") == version() {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	if req.PathValue("name") == "app.css" {
		http.ServeContent(w, req, "app.css", time.Time{}, bytes.NewReader(stylesheet()))
		return
	}
	http.ServeFileFS(w, req, files, "files/"+req.PathValue("name"))
}
