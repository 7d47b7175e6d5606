package article

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
)

// LinkOut returns where a message or a feed of ours sends its reader: to the article's
// link if that is a web address, and else to its page in the web app at base.
func LinkOut(link, base string, id ID) string {
	return cmp.Or(webAddress(link), fmt.Sprint(base, "/articles/", id))
}

// webAddress returns a link in a form that every service takes, or else nothing.
func webAddress(link string) string {
	u, err := url.Parse(link)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return ""
	}
	var escaped strings.Builder
	for _, b := range []byte(u.String()) { // which leaves the query as it was
		if b <= ' ' || b > '~' || strings.IndexByte("\"<>|\\`", b) >= 0 {
			fmt.Fprintf(&escaped, "%%%02X", b)
		} else {
			escaped.WriteByte(b)
		}
	}
	if escaped.Len() > 1000 {
		return ""
	}
	return escaped.String()
}
