package faults

import (
	"context"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/mail"
	"regexp"
	"strings"
	"sync"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/wake"
)

func (tr *traffic) addAlerts() {
	ctx, receiver := tr.t.Context(), harness.NewReceiver()
	tr.t.Cleanup(receiver.Close)
	hook := []api.Destination{{Type: api.ToWebhook, URL: receiver.Answer("/hook", answerSlowly())}}
	ferries := must(tr.operator.AddAlert(ctx, api.Alert{Name: "Ferries", Query: "ferry", To: hook}))
	must(tr.operator.AddAlert(ctx, api.Alert{Name: "Overlapping", Query: "ferry OR boat", To: hook}))
	trams := must(tr.operator.AddAlert(ctx, api.Alert{Name: "Trams", Query: "tram", To: []api.Destination{{Type: api.ToEmail, Address: "desk@news.example"}}}))
	tr.alerts[tr.ferries], tr.alerts[tr.trams] = ferries.ID, trams.ID

	byHook, byMail := tr.ferries.newReader("webhook", atLeastOnce), tr.trams.newReader("e-mail", atLeastOnce)
	verifier, tried := must(webhooks.NewWebhook(ferries.To[0].Secret)), map[string]bool{}
	tr.reading = append(tr.reading, each(func() []harness.Post { return receiver.Posts("") }, func(post harness.Post) {
		id := post.Header.Get("webhook-id")
		message, err := post.Message()
		if unsigned := verifier.Verify(post.Body, post.Header); err != nil || unsigned != nil || message.ID != id {
			tr.t.Errorf("the webhook %s has the id %s: %v; its signature: %v", id, message.ID, err, unsigned)
		}
		if tried[id] || !refusedAtFirst(id) {
			for _, a := range message.Articles {
				byHook.receive(entry{key: a.Title, message: id})
			}
		}
		tried[id] = true
	}), each(tr.mail.Letters, func(letter harness.Letter) {
		id, text, err := readLetter(letter.Raw)
		if err != nil {
			tr.t.Errorf("a letter cannot be read: %v", err)
		}
		for _, link := range linkPattern.FindAllStringSubmatch(text, -1) {
			byMail.receive(entry{key: link[1], message: id})
		}
	}))
}

var linkPattern = regexp.MustCompile(regexp.QuoteMeta(linkPrefix) + `(\w+)`)

// refusedAtFirst picks one message in sixteen, so that kills meet retries too.
func refusedAtFirst(id string) bool { return strings.HasSuffix(id, "0") }

// answerSlowly gives a kill the time to land between a delivery and its record.
func answerSlowly() http.HandlerFunc {
	var tried sync.Map
	return func(w http.ResponseWriter, req *http.Request) {
		id := req.Header.Get("webhook-id")
		if _, again := tried.LoadOrStore(id, true); !again && refusedAtFirst(id) {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			wake.Sleep(req.Context(), 400*time.Millisecond)
		}
	}
}

// each returns a loop that visits whatever a list gains.
func each[T any](list func() []T, visit func(T)) func(context.Context) {
	return func(ctx context.Context) {
		for visited := 0; wake.Sleep(ctx, 200*time.Millisecond); {
			for _, item := range list()[visited:] {
				visit(item)
				visited++
			}
		}
	}
}

// readLetter returns the Message-ID and the plain text.
func readLetter(raw string) (id, text string, err error) {
	letter, err := mail.ReadMessage(strings.NewReader(raw))
	if err != nil {
		return "", "", err
	}
	_, parameters, err := mime.ParseMediaType(letter.Header.Get("Content-Type"))
	if err != nil {
		return "", "", err
	}
	part, err := multipart.NewReader(letter.Body, parameters["boundary"]).NextPart()
	if err != nil {
		return "", "", err
	}
	plain, err := io.ReadAll(part)
	return letter.Header.Get("Message-ID"), string(plain), err
}
