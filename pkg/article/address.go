package article

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var tracking = regexp.MustCompile(`(?i)^(utm_\w*|mc_[ce]id|_hs\w+|at_\w+|ns_\w+|pk_\w+|mtm_\w+|wt[._]\w+|` +
	`(fb|g|d|ms|y)clid|igshid|xtor|ito|ocid|ncid|cmpid|cmp|smid|ref|ref_src|phpsessid|jsessionid)(=|$)`)

// Address drops what varies between two addresses of one page: the scheme,
// www, a final slash, tracking parameters and the order of the others.
func Address(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return address
	}
	key := strings.TrimPrefix(strings.ToLower(u.Host), "www.") + strings.TrimSuffix(u.Path, "/")
	if kept := slices.DeleteFunc(strings.FieldsFunc(u.RawQuery, func(r rune) bool { return r == '&' }), tracking.MatchString); len(kept) > 0 {
		slices.Sort(kept)
		key += "?" + strings.Join(kept, "&")
	}
	if u.Fragment != "" && !tracking.MatchString(u.Fragment) {
		key += "#" + u.Fragment
	}
	return key
}
