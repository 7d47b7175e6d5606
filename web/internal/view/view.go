// Package view turns what the API answered into HTML. Each file in templates/
// is a page that defines "title" and "main"; templates/shared/ is for them all.
package view

import (
	"bytes"
	"embed"
	"html/template"
	"io/fs"
	"strings"
	"sync"

	"github.com/newslett/newslett/pkg/api"
)

//go:embed templates
var files embed.FS

// Frame is what surrounds every page.
type Frame struct {
	// Me is nil if nobody is signed in.
	Me *api.Profile
	// HasSession is set if there is one to sign out of.
	HasSession bool
	// Section is the part of the navigation that the page belongs to.
	Section string
	Notice  Notice
	Body    any
}

// Notice says how the last action went.
type Notice struct {
	Text   string
	Failed bool
}

// pages parses each on first use, which the command line thus never pays for.
var pages = func() map[string]func() *template.Template {
	paths, _ := fs.Glob(files, "templates/*.html") // fails only for a bad pattern
	all := map[string]func() *template.Template{}
	for _, path := range paths {
		all[strings.TrimSuffix(strings.TrimPrefix(path, "templates/"), ".html")] = sync.OnceValue(func() *template.Template {
			return template.Must(template.New("").Funcs(functions).ParseFS(files, "templates/shared/*.html", path))
		})
	}
	return all
}()

// Page renders a whole page.
func Page(page string, frame Frame) ([]byte, error) { return Part(page, "layout", frame) }

// HasPart reports whether a page defines a part.
func HasPart(page, part string) bool { return part != "" && pages[page]().Lookup(part) != nil }

// Part renders one part of a page.
func Part(page, part string, data any) ([]byte, error) {
	var html bytes.Buffer
	err := pages[page]().ExecuteTemplate(&html, part, data)
	return html.Bytes(), err
}
