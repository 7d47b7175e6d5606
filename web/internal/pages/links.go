package pages

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"
	"unicode"
)

// pageNear stands in for the addresses that show a page only in answer to a form.
var pageNear = map[string]string{
	"/alerts/save": "/alerts", "/feeds/save": "/feeds", "/feeds/preview": "/feeds",
	"/preferences/profile": "/preferences", "/preferences/password": "/preferences", "/preferences/tokens": "/preferences",
}

// origin returns the page that a form was sent from.
func (v *visit) origin() string {
	if first := v.req.PostForm.Get(sentFrom); first != "" {
		return ownPath(first)
	}
	from, err := url.Parse(v.req.Referer())
	if err != nil || from.Host != v.req.Host {
		return "/"
	}
	return cmp.Or(pageNear[from.Path], ownPath(from.RequestURI()))
}

// ownPath returns a path if it cannot lead to another site, and else the home page's.
// A browser reads a backslash as a slash, and skips a tab between two.
func ownPath(path string) string {
	misleads := strings.Contains(path, `\`) || strings.ContainsFunc(path, unicode.IsControl)
	if _, err := url.Parse(path); err != nil || misleads || !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") {
		return "/"
	}
	return path
}

// link adds those of the parameters, in pairs of name and value, that have a value.
func link(path string, pairs ...string) string {
	separator := "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			path, separator = path+separator+pairs[i]+"="+url.QueryEscape(pairs[i+1]), "&"
		}
	}
	return path
}

// choice is one of a row of links.
type choice struct {
	Label, Link string
	Count       int
	Current     bool
}

// pager places one page in a longer list. From counts from 1.
type pager struct {
	From, To, Of   int
	Previous, Next string
}

// pager returns the page that the address asks for, or the last if there is no such.
func (v *visit) pager(path string, size, total int) pager {
	page := min(v.number("page"), max(0, total-1)/size)
	p := pager{From: page*size + 1, To: min(total, (page+1)*size), Of: total}
	if page > 0 {
		p.Previous = link(path, "page", strconv.Itoa(page-1))
	}
	if p.To < total {
		p.Next = link(path, "page", strconv.Itoa(page+1))
	}
	return p
}
