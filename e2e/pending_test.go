package e2e

import (
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/storetest"
)

// notifier is one replica, with its own two ports.
type notifier struct {
	*newslett
	tcp string
	own *newslett
}

func notifiers(t *testing.T, settings ...string) (a, b *notifier) {
	settings = append(database(t), settings...)
	replica := func() *notifier {
		n := &notifier{tcp: harness.FreeAddress(), own: at(t, harness.FreeAddress())}
		n.newslett = launch(t, append([]string{"NEWSLETT_PUBSUB_LISTEN=" + n.tcp, "NEWSLETT_PUBLISH_LISTEN=" + n.own.address}, settings...), "notifier")
		return n
	}
	return replica(), replica()
}

// polls returns a poll's status and body.
func (n *newslett) polls(path string) string {
	response, body := n.request("GET", "/notifications/"+path, "")
	return strings.TrimSpace(fmt.Sprint(response.StatusCode, " ", body))
}

func TestPendingNotificationsOnTwoReplicasAndAcrossARestart(t *testing.T) {
	defer parallel(t)()
	a, b := notifiers(t, "NEWSLETT_MAX_DEVICE_SERVICES=2")
	for i, step := range []struct{ method, path, poll string }{
		{"DELETE", "D", "404"},
		// One system notifies the device.
		{"POST", "D", "200 []"}, {"POST", "D", "200 []"}, {"DELETE", "D", "404"},
		// Several do.
		{"POST", "D/T", `200 ["T"]`}, {"POST", "D/S", `200 ["S","T"]`}, {"POST", "D/S", `200 ["S","T"]`},
		{"DELETE", "D/S", `200 ["T"]`}, {"DELETE", "D/S", `200 ["T"]`}, {"DELETE", "D/T", "404"},
		// A serviceless notification outlives the named ones, and clearing the device clears all.
		{"POST", "D/S", `200 ["S"]`}, {"POST", "D", `200 ["S"]`}, {"DELETE", "D/S", "200 []"},
		{"POST", "D/a%2Fb%20%22", `200 ["a/b \""]`}, {"DELETE", "D", "404"},
	} {
		writer, other := a, b
		if i%2 == 1 {
			writer, other = b, a
		}
		writer.answers(map[string]int{"POST": 201, "DELETE": 204}[step.method], "", step.method, "/notifications/"+step.path, "")
		equal(t, fmt.Sprint("after step ", i), writer.polls("D"), step.poll)
		eventually(t, "the other replica agrees", func() bool { return other.polls("D") == step.poll })
		if i%5 == 0 {
			writer.crashAndRestart()
			equal(t, fmt.Sprint("after step ", i, " and a crash"), writer.polls("D"), step.poll)
		}
	}

	for _, path := range []string{"c", "a/S", "a/T", "b", "d"} {
		a.answers(201, "", "POST", "/notifications/"+path, "")
	}
	a.answers(409, "max-device-services", "POST", "/notifications/a/U", "")
	a.answers(400, "128 bytes", "POST", "/notifications/"+strings.Repeat("x", 129), "")
	a.answers(400, "control", "POST", "/notifications/a%00", "")
	equal(t, "polls of one service", a.polls("a/S")+" "+a.polls("a/U")+" "+a.polls("b/S"), "200 404 404")
	for query, ids := range map[string]string{
		"": `"a","b","c","d"`, "?offset=1&count=2": `"b","c"`, "?offset=-1": `"d"`, "?offset=-3&count=1": `"b"`,
		"?offset=-9&count=1": `"a"`, "?offset=9": "", "?count=0": "",
	} {
		b.answers(200, `{"total":4,"ids":[`+ids+`]}`, "GET", "/notifications"+query, "")
	}
	b.answers(400, "count", "GET", "/notifications?count=-1", "")
	b.own.answers(200, "/notifications/{device}", "GET", "/", "")
	b.own.answers(200, "version", "GET", "/version", "")
	b.own.answers(204, "", "GET", "/status", "")
}

func TestRacingWritersLeaveBothReplicasLikeTheStore(t *testing.T) {
	defer parallel(t)()
	a, b := notifiers(t)
	var writers sync.WaitGroup
	for w, n := range []*notifier{a, b, a, b} {
		writers.Go(func() {
			for i := range 40 {
				n.request([]string{"POST", "POST", "DELETE"}[(i+w)%3], fmt.Sprintf("/notifications/D/%d", i%7), "")
			}
		})
	}
	writers.Wait()
	stored := launch(t, append(a.settings, "NEWSLETT_PUBSUB_LISTEN=off", "NEWSLETT_PUBLISH_LISTEN=off"), "notifier").polls("D")
	eventually(t, "both agree with the store", func() bool { return a.polls("D") == stored && b.polls("D") == stored })
}

// database opens the server's own, to do what only time or a fault would.
func (n *newslett) database() *store.Store {
	for _, setting := range n.settings {
		if name, ok := strings.CutPrefix(setting, "NEWSLETT_MONGO_DB="); ok {
			db := must(store.Open(n.ctx, storetest.URI(n.t), name, storetest.Log(n.t)))
			n.t.Cleanup(db.Close)
			return db
		}
	}
	panic("the server has no database of its own")
}

func TestAReplicaThatMissedExpiredChangesLoadsEverythingAgain(t *testing.T) {
	defer parallel(t)()
	a, _ := notifiers(t)
	db := a.database()
	must(db.Collection("pending").InsertOne(a.ctx, bson.M{"_id": "missed", "serviceless": true}))
	must(db.Raise(a.ctx, "pending", 1))
	equal(t, "a poll from memory", a.polls("missed"), "404")
	a.answers(201, "", "POST", "/notifications/next", "")
	equal(t, "polls after the next change", a.polls("missed")+" "+a.polls("next"), "200 [] 200 []")
}

func TestNothingForYouIsAsShortAsHTTPAllows(t *testing.T) {
	defer parallel(t)()
	front, back := behindProxy(t)
	for address, want := range map[string]string{
		back["notifier"].address: "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n",
		front.address:            "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\nConnection: keep-alive\r\n\r\n",
	} {
		conn := must(net.Dial("tcp", address))
		defer conn.Close()
		fmt.Fprint(conn, "GET /notifications/D HTTP/1.1\r\nHost: localhost\r\n\r\n")
		got := make([]byte, len(want))
		must(io.ReadFull(conn, got))
		equal(t, "the answer", string(got), want)
	}
	oldest := connect(t, front.address)
	oldest.say("GET /notifications/D HTTP/1.0\r\n", "HTTP/1.1 404…")
	front.answers(200, "Pending notifications", "GET", "/help/notifier", "")
	front.answers(200, "Pending notifications", "GET", "/pending", "")
	back["notifier"].stop()
	front.answers(503, "", "GET", "/status", "")
}
