package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/storetest"
)

// accessRow says what a route answers, in public mode, to:
//
//	nobody, a stranger, the owner, the owner's read-only token, the operator.
//
// In local mode nobody is the operator. The things that a row names belong to
// the owner. Where all may call, a request that is refused for its content (400
// or 404) shows that it got past the guard. ~ stands for /newslett/api.
type accessRow struct {
	route, url, body string
	statuses         [5]int
}

// cast is the callers, for rows that must first make the things that they name.
type cast struct{ stranger, owner, operator *newslett }

var access = []accessRow{
	{"GET /help/notifier", "", "", [5]int{200, 200, 200, 200, 200}},
	{"GET /pending", "", "", [5]int{200, 200, 200, 200, 200}},
	{"GET /status", "", "", [5]int{204, 204, 204, 204, 204}},
	{"GET /version", "", "", [5]int{200, 200, 200, 200, 200}},
	{"GET ~/openapi.json", "", "", [5]int{401, 200, 200, 200, 200}},

	{"GET ~/search", "", "", [5]int{401, 200, 200, 200, 200}},
	{"GET ~/search/explain", "", "", [5]int{401, 200, 200, 200, 200}},
	{"GET ~/search/stream", "", "", [5]int{401, 200, 200, 200, 200}},
	{"GET /subscribe", "", "", [5]int{401, 101, 101, 101, 101}},
	{"GET ~/articles/{id}", "~/articles/1", "", [5]int{401, 404, 200, 200, 404}},
	{"POST ~/query/stdout", "", `{"text":"a"}`, [5]int{401, 403, 403, 403, 200}},

	{"GET ~/feed/rss", "", "", [5]int{401, 200, 200, 200, 200}},
	{"POST ~/feed/rss", "", `{}`, [5]int{401, 400, 400, 403, 400}},
	{"PUT ~/feed/rss", "", `{"name":"notes"}`, [5]int{401, 404, 200, 403, 404}},
	{"PATCH ~/feed/rss", "", `{"names":["notes"]}`, [5]int{401, 404, 200, 403, 404}},
	{"POST ~/feed/refresh", "", `{"name":"notes"}`, [5]int{401, 404, 200, 403, 404}},
	{"DELETE ~/feed/rss", "", `{"name":"notes"}`, [5]int{401, 404, 200, 403, 404}},
	{"GET ~/feed/opml", "", "", [5]int{401, 200, 200, 200, 200}},
	{"POST ~/feed/opml", "", "<opml></opml>", [5]int{401, 200, 200, 403, 200}},
	{"POST ~/feed/articles", "~/feed/articles?feed=more", `{"title":"a"}`, [5]int{401, 200, 200, 403, 200}},
	{"GET ~/feed/sample.xml", "", "", [5]int{200, 200, 200, 200, 200}},
	{"GET ~/feed/websub/{callback}", "~/feed/websub/x", "", [5]int{404, 404, 404, 404, 404}},
	{"POST ~/feed/websub/{callback}", "~/feed/websub/x", "", [5]int{404, 404, 404, 404, 404}},

	{"GET /notifications", "", "", [5]int{401, 200, 200, 200, 200}},
	{"POST /notifications/{device}", "/notifications/owner.d", "", [5]int{401, 403, 201, 403, 201}},
	{"POST /notifications/{device}/{service}", "/notifications/owner.d/s", "", [5]int{401, 403, 201, 403, 201}},
	{"GET /notifications/{device}", "/notifications/owner.d", "", [5]int{200, 200, 200, 200, 200}},
	{"GET /notifications/{device}/{service}", "/notifications/owner.d/s", "", [5]int{200, 200, 200, 200, 200}},
	{"DELETE /notifications/{device}/{service}", "/notifications/owner.d/s", "", [5]int{401, 403, 204, 403, 204}},
	{"DELETE /notifications/{device}", "/notifications/owner.d", "", [5]int{401, 403, 204, 403, 204}},
	{"GET /channels", "", "", [5]int{401, 200, 200, 200, 200}},
	{"POST /publish/{channel}", "/publish/owner.c", "a", [5]int{401, 403, 200, 403, 403}},
	{"GET /channels/{channel}/ws", "/channels/owner.c/ws", "", [5]int{401, 403, 101, 101, 403}},
	{"GET /channels/{channel}/sse", "/channels/owner.c/sse", "", [5]int{401, 403, 200, 200, 403}},
}

func TestEveryRouteForEveryCallerInBothModes(t *testing.T) {
	for mode, settings := range map[string][]string{"local": nil, "public": {"NEWSLETT_PUBLIC_URL=https://news.example"}} {
		t.Run(mode, func(t *testing.T) {
			defer parallel(t)()
			operator, _ := behindProxy(t, settings...)
			operator.signInAsOperator()
			owner := operator.signUp("owner")
			owner.add("notes", "private", "tide")
			c := cast{operator.signUp("stranger"), owner, operator}
			callers := [5]*newslett{operator.with(""), c.stranger, owner, owner.scoped("read"), operator}
			// The community's rows come last, since they end with signing out.
			rows := slices.Concat(alertAccess(c), webAccess(c), operationAccess(c), access, communityAccess(c))
			expand := strings.NewReplacer("~", api.Prefix).Replace

			var document struct {
				Paths map[string]map[string]json.RawMessage
			}
			storetest.Must(t, operator.Call(operator.ctx, "GET", api.Prefix+"/openapi.json", nil, &document))
			for _, row := range rows {
				method, path, _ := strings.Cut(expand(row.route), " ")
				if _, described := document.Paths[path][strings.ToLower(method)]; !described {
					t.Errorf("%s is not in the OpenAPI document", row.route)
				}
				delete(document.Paths[path], strings.ToLower(method))
				if mode == "local" {
					row.statuses[0] = row.statuses[4]
				}
				for _, i := range []int{0, 1, 3, 4, 2} { // the owner last, who may remove the thing
					got := callers[i].status(method, cmp.Or(expand(row.url), path), row.body, row.statuses[2] == 101)
					equal(t, fmt.Sprint(row.route, " for caller ", i), got, row.statuses[i])
				}
			}
			for path, methods := range document.Paths {
				for method := range methods {
					t.Errorf("%s %s has no row in the table", method, path)
				}
			}
		})
	}
}

// status makes a request, and does not wait for the end of a stream.
func (n *newslett) status(method, path, body string, upgrade bool, headers ...string) int {
	if upgrade {
		headers = append(headers, "Connection", "Upgrade", "Upgrade", "websocket", "Sec-WebSocket-Version", "13", "Sec-WebSocket-Key", "AAAAAAAAAAAAAAAAAAAAAA==")
	}
	response := must(http.DefaultClient.Do(n.newRequest(method, path, body, headers)))
	response.Body.Close()
	return response.StatusCode
}

func TestEachScopeOpensOnlyItsOwnRoutes(t *testing.T) {
	defer parallel(t)()
	n := serve(t)
	calls := map[string]string{"read": "GET " + mePath, "feeds": "POST " + api.Prefix + "/feed/refresh", "channels": "POST /publish/c", "notifications": "POST /notifications/d"}
	for granted := range calls {
		token := n.scoped(granted)
		for scope, call := range calls {
			method, path, _ := strings.Cut(call, " ")
			equal(t, call+" with the scope "+granted, token.status(method, path, "{}", false) < 300, scope == granted)
		}
	}
}

func TestAPageOnAnAllowedOriginNeedsAReadOnlyToken(t *testing.T) {
	for mode, setting := range map[string]string{"local": "NEWSLETT_PUBLIC_URL=", "public": "NEWSLETT_PUBLIC_URL=https://news.example"} {
		t.Run(mode, func(t *testing.T) {
			defer parallel(t)()
			const allowed = "https://dashboard.example"
			n := serve(t, setting, "NEWSLETT_ALLOW_ORIGINS="+allowed+":443/")
			n.signInAsOperator()
			member, page := n.signUp("member"), n.with("")
			reader, writer := member.scoped("read").Token, member.scoped("read", "feeds").Token
			for path, want := range map[string]int{"": 401, "?token=" + reader: 101, "?token=" + writer: 401, "?token=" + member.Token: 401} {
				equal(t, "a socket at "+path, page.status("GET", "/subscribe"+path, "", true, "Origin", allowed, "Cookie", "newslett_session="+member.Token), want)
			}
			equal(t, "from another origin", page.status("GET", "/subscribe?token="+reader, "", true, "Origin", "https://other.example"), 403)
			equal(t, "an event stream", page.status("GET", api.Prefix+"/search/stream?token="+reader, "", false, "Origin", allowed), 200)
			equal(t, "not a stream", page.status("GET", api.Prefix+"/search?token="+reader, "", false), 401)
			response, _ := n.with(reader).request("GET", api.Prefix+"/search", "", "Origin", allowed)
			equal(t, "CORS", fmt.Sprint(response.StatusCode, " ", response.Header.Get("Access-Control-Allow-Origin")), "200 "+allowed)
		})
	}
}
