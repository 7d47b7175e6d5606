// Package assets serves the stylesheet, the scripts and the icons from inside the binary.
package assets

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"sync"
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

// URL returns the path of a file.
func URL(name string) string { return "/assets/" + version() + "/" + name }

// Serve answers with a file. A page from another release gets this release's, but may not keep it.
func Serve(w http.ResponseWriter, req *http.Request) {
	if req.PathValue("version") == version() {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(w, req, files, "files/"+req.PathValue("name"))
}
