package e2e

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/nginx"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/storetest"
)

// certificate writes one for 127.0.0.1, and returns the settings that trust it.
func certificate(t *testing.T) (certFile, keyFile string, trusting *tls.Config) {
	server := httptest.NewTLSServer(nil)
	server.Close()
	encode := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	return file(t, "cert.pem", encode("CERTIFICATE", server.Certificate().Raw)),
		file(t, "key.pem", encode("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)))),
		&tls.Config{RootCAs: server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs}
}

// The outer proxy is the one in docs/deployment.md, with its ports and paths changed.
func TestTheDeploymentPageWorks(t *testing.T) {
	defer parallel(t)()
	secure, plain, folder := harness.FreeAddress(), harness.FreeAddress(), t.TempDir()
	certFile, keyFile, trusting := certificate(t)
	n, _ := behindProxy(t, "NEWSLETT_PUBLIC_URL=https://"+secure, "NEWSLETT_TRUSTED_PROXIES=127.0.0.1", "NEWSLETT_MAX_REQUEST_RATE=40")
	page := string(must(os.ReadFile(filepath.Join(root, "docs", "deployment.md"))))
	servers := strings.NewReplacer("listen 443", "listen "+secure, "listen 80", "listen "+plain, "127.0.0.1:3003", n.address,
		"/etc/ssl/news/cert.pem", certFile, "/etc/ssl/news/key.pem", keyFile).Replace(regexp.MustCompile("(?s)```nginx\n(.*?)```").FindStringSubmatch(page)[1])
	configuration := file(t, "outer.conf", "daemon off; master_process off; user root; pid nginx.pid; events {} http { access_log off; "+
		"client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; scgi_temp_path t; uwsgi_temp_path t;\n"+servers+"}")
	outer := must(harness.Start(nil, must(nginx.Program.Find(t.Context(), slog.Default())), "-e", "stderr", "-p", folder, "-c", configuration))
	t.Cleanup(outer.Kill)
	storetest.Must(t, outer.AwaitPort(secure))

	// Each client has its own loopback address.
	call := func(from, method, url, body string, headers ...string) *http.Response {
		dialer := &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(from)}}
		transport := &http.Transport{TLSClientConfig: trusting, DialContext: dialer.DialContext, DisableKeepAlives: true}
		req := n.with("").newRequest(method, "/", body, headers)
		req.URL, req.Host = must(req.URL.Parse(url)), ""
		response := must(transport.RoundTrip(req))
		response.Body.Close()
		return response
	}
	n.signInAsOperator()
	n.signUp("member")
	n.answers(201, "", "POST", "/notifications/D", "")
	signIn := call("127.0.0.2", "POST", "https://"+secure+sessionsPath, fmt.Sprintf(`{"userName":"member","password":%q}`, password), "Origin", "https://"+secure)
	cookie := signIn.Cookies()[0]
	equal(t, "a Secure cookie", cookie.Secure, true)
	conn, _, err := (&websocket.Dialer{TLSClientConfig: trusting}).Dial("wss://"+secure+"/subscribe",
		http.Header{"Origin": {"https://" + secure}, "Cookie": {cookie.Name + "=" + cookie.Value}})
	storetest.Must(t, err)
	defer conn.Close()
	(&socket{conn, t}).expect("Welcome…")

	for request, want := range map[string]int{"GET /notifications/D": 200, "GET /notifications/E": 404, "POST /notifications/D": 403, "GET /notifications": 308, "GET " + mePath: 308} {
		method, path, _ := strings.Cut(request, " ")
		equal(t, request+" over plain HTTP", call("127.0.0.2", method, "http://"+plain+path, "").StatusCode, want)
	}

	var last int
	for i := 0; i < 200 && last != 429; i++ { // claiming other addresses gains it nothing
		claimed := fmt.Sprint("127.0.1.", i)
		last = call("127.0.0.3", "GET", "https://"+secure+api.SamplePath, "", "X-Forwarded-For", claimed, "X-Newslett-Peer", claimed).StatusCode
	}
	equal(t, "a client over its rate", last, 429)
	equal(t, "its device poll", call("127.0.0.3", "GET", "http://"+plain+"/notifications/D", "").StatusCode, 200)
	equal(t, "another client", call("127.0.0.4", "GET", "https://"+secure+api.SamplePath, "").StatusCode, 200)
}

func TestInPublicModeTheTCPPortsNeedTLSAndALogin(t *testing.T) {
	defer parallel(t)()
	certFile, keyFile, trusting := certificate(t)
	channels, reader := harness.FreeAddress(), harness.FreeAddress()
	n := serve(t, "NEWSLETT_PUBLIC_URL=https://news.example", "NEWSLETT_TLS_CERT="+certFile, "NEWSLETT_TLS_KEY="+keyFile,
		"NEWSLETT_PUBSUB_LISTEN="+channels, "NEWSLETT_READER_LISTEN="+reader, "NEWSLETT_MAX_CLIENT_CONNECTIONS=5", "NEWSLETT_MAX_REQUEST_RATE=100")
	n.signInAsOperator()
	member := n.signUp("member")
	secure := func(address string) *terminal {
		conn := must(tls.Dial("tcp", address, trusting))
		t.Cleanup(func() { conn.Close() })
		return &terminal{conn, bufio.NewReader(conn), t}
	}
	secure(reader).login("member", password, true)
	plain := connect(t, channels)
	plain.say("auth " + member.Token)
	if line, err := plain.lines.ReadString('\n'); err == nil {
		t.Errorf("without TLS it answered %q", line)
	}

	worker := secure(channels)
	for _, command := range []string{"list", "subscribe member.c", "publish member.c x"} {
		worker.say(command, `{"error":"unauthorized"…`)
	}
	worker.say("auth "+member.scoped("read").Token, "…authenticated…")
	worker.say("subscribe jobs\r\npublish member.c x\r\nsubscribe member.c", `{"error":"forbidden"…`, `{"error":"forbidden"…`, "…Joined…")
	for id := 1; id <= 3; id++ {
		must(member.Publish(n.ctx, "member.c", "", "x"))
		worker.expect(delivery("member.c", id, "x"))
	}
	eventually(t, "commands are refused", func() bool { worker.say("list"); return strings.Contains(worker.read(), "max-request-rate") })
	eventually(t, "connections are refused", func() bool {
		conn, err := tls.Dial("tcp", channels, trusting)
		if err == nil {
			t.Cleanup(func() { conn.Close() })
		}
		return err != nil
	})
	n.prints("user", "disable", "member")
	worker.expectClosed()
}
