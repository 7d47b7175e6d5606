package e2e

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/md5"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/storetest"
)

func encrypt(token, password string) string {
	first := md5.Sum([]byte(token))
	second := md5.Sum(append(first[:], token...))
	iv := md5.Sum(append(second[:], token...))
	padding := aes.BlockSize - len(password)%aes.BlockSize
	text := append([]byte(password), bytes.Repeat([]byte{byte(padding)}, padding)...)
	cipher.NewCBCEncrypter(must(aes.NewCipher(append(first[:], second[:]...))), iv[:]).CryptBlocks(text, text)
	return base64.StdEncoding.EncodeToString(text)
}

func readerMessage(kind, content string) string {
	return fmt.Sprintf(`{"msgType":"_#%s#_","content":%s}`, kind, content)
}

func done(kind string) string { return readerMessage(kind, `{"result":true,"errorMsg":""}`) }

// login sends its message a byte at a time.
func (c *terminal) login(name, password string, accepted bool) *terminal {
	c.t.Helper()
	var token struct{ Content string }
	storetest.Must(c.t, json.Unmarshal([]byte(c.read()), &token))
	equal(c.t, "random bytes in the token", len(must(base64.StdEncoding.DecodeString(token.Content))), 128)
	for _, b := range []byte(readerMessage("LOGIN", fmt.Sprintf(`{"userName":%q,"password":%q}`, name, encrypt(token.Content, password)))) {
		must(c.Write([]byte{b}))
	}
	c.expect(readerMessage("LOGIN", fmt.Sprint(accepted)))
	return c
}

// tell sends messages run together, with nothing between them.
func (c *terminal) tell(kindsAndContents ...string) {
	var all string
	for i := 0; i < len(kindsAndContents); i += 2 {
		all += readerMessage(kindsAndContents[i], kindsAndContents[i+1])
	}
	must(io.WriteString(c, all))
}

func TestReaderSocket(t *testing.T) {
	defer parallel(t)()
	address, site := harness.FreeAddress(), newSite(t)
	n := serve(t, loopbackAllowed, "NEWSLETT_READER_LISTEN="+address)
	member := n.signUp("member")
	n.signUp("other")
	connect(t, address).login("member", "a wrong guess", false).expectClosed()
	connect(t, address).login("nobody", password, false).expectClosed()
	browser := connect(t, address)
	browser.say("POST / HTTP/1.1\r\n", `…TOKEN…`, readerMessage("LOGIN", "false"))
	browser.expectClosed()

	url := site.Serve("/feed", strings.Replace(strings.Replace(rss("cafe"), "UTF-8", "ISO-8859-1", 1), "Test", "Caf\xe9", 1))
	n.follow(api.Feed{Name: "already polled", URL: url})
	element := func(name string) string { return fmt.Sprintf(`{"url":%q,"name":%q}`, url, name) }
	update := func(name, content string) string {
		return readerMessage("UPDATE", fmt.Sprintf(`{"name":%q,"url":%q,"content":"%s","lastChecked":"… GMT"}`, name, url, content))
	}
	app := connect(t, address).login("Member", password, true)
	app.tell("ADD", "["+element("port")+","+element("twice")+`,{"url":"no url","name":"bad"}]`, "MODIFY", "["+element("harbour")+"]",
		"UPDATE", `{"urls":[]}`, "UPDATE", fmt.Sprintf(`{"urls":[%q]}`, url), "SHOUT", "1", "PUSH", `"yes"`)
	app.expect(done("ADD"), `…"result":false,"errorMsg":"…already…`, `…"result":false,"errorMsg":"rssUrl must…`, done("MODIFY"),
		update("harbour", `…encoding=\"UTF-8\"…<title>Café</title>…`), update("harbour", ""), `…ERROR…msgType must…`, `…PUSH…true or false…`)
	equal(t, "the same list over HTTP", member.feed("harbour").URL, url)

	other := connect(t, address).login("other", password, true)
	other.tell("REMOVE", "["+element("")+"]", "ADD", "["+element("theirs")+"]", "UPDATE", "null")
	other.expect(`…"result":false…`, done("ADD"), update("theirs", "…Café…"))
	other.tell("REMOVE", "["+element("")+"]", "ADD", "["+element("again")+"]", "UPDATE", "null")
	other.expect(done("REMOVE"), done("ADD"), update("again", "…Café…"))

	app.tell("PUSH", "true")
	app.expect(done("PUSH"))
	site.Serve("/feed", rss("second"))
	n.refresh("already polled")
	app.expect(update("harbour", "…second…"))
	other.tell("PUSH", "false")
	other.expect(done("PUSH")) // and no document came before it

	// The switch, and what the member has had, outlast the connection and the server.
	n.crashAndRestart()
	site.Serve("/feed", rss("third"))
	n.refresh("already polled")
	app = connect(t, address).login("member", password, true)
	app.expect(update("harbour", "…third…"))
	app.tell("REMOVE", "["+element("")+"]")
	app.expect(done("REMOVE"))
	equal(t, "feeds left", len(must(member.Feeds(n.ctx))), 0)

	member.answers(200, "", "PATCH", mePath, fmt.Sprintf(`{"password":"a new password","currentPassword":%q}`, password))
	app.expectClosed()
}

func TestReaderSocketSendsAFeedLargerThanAMongoDBDocument(t *testing.T) {
	defer parallel(t)()
	address := harness.FreeAddress()
	serve(t, loopbackAllowed, "NEWSLETT_READER_LISTEN="+address).signUp("member")
	document := rss("large") + "<!--" + strings.Repeat("x", 17<<20) + "-->"
	app := connect(t, address).login("member", password, true)
	app.tell("ADD", fmt.Sprintf(`[{"url":%q,"name":"large"}]`, newSite(t).Serve("/feed", document)), "UPDATE", "{}")
	app.expect(done("ADD"))
	var update struct{ Content struct{ Content string } }
	storetest.Must(t, json.Unmarshal([]byte(app.read()), &update))
	equal(t, "the document came whole", update.Content.Content == document, true)
}

func TestTheExampleClientSpeaksTheReaderProtocol(t *testing.T) {
	defer parallel(t)()
	address := harness.FreeAddress()
	serve(t, loopbackAllowed, "NEWSLETT_READER_LISTEN="+address).signUp("member")
	url := newSite(t).Serve("/feed", rss("first"))
	run := func(password string, lines ...string) (string, error) {
		client := exec.Command("go", "run", filepath.Join(must(harness.Root()), "examples", "reader"), "-address", address, "member")
		client.Env, client.Stdin = append(os.Environ(), "READER_PASSWORD="+password), strings.NewReader(strings.Join(lines, "\n"))
		output, err := client.CombinedOutput()
		return string(output), err
	}
	output := must(run(password, "add "+url+" port", "modify "+url+" the harbour", "update", "shout", "push off", "remove "+url))
	contains(t, output, done("ADD"), done("MODIFY"), `"name":"the harbour"`, "<title>first", "the commands are", done("PUSH"), done("REMOVE"))
	output, err := run("a wrong guess", "update")
	equal(t, "a wrong password fails", err != nil && strings.Contains(output, "refused"), true)
}
