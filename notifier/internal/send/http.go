package send

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/outbound"
)

// request is a POST. Its body is JSON unless a header says otherwise.
type request struct {
	url    string
	header http.Header
	body   []byte
	// final lists the statuses that, by the service's documentation, will not change on another try.
	final []int
}

func (s *Sender) webhook(ctx context.Context, m *Message) error {
	body, now := encode(m.body(Room(api.ToWebhook))), time.Now()
	var signatures []string
	for _, secret := range m.Secrets {
		signer, err := webhooks.NewWebhook(secret)
		if err != nil {
			return err
		}
		signature, err := signer.Sign(m.ID, now, body)
		if err != nil {
			return err
		}
		signatures = append(signatures, signature)
	}
	header := http.Header{}
	header.Set(webhooks.HeaderWebhookID, m.ID)
	header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(webhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	return s.post(ctx, m, request{m.To.URL, header, body, []int{http.StatusGone}})
}

// post follows no redirect, which would take the message and its secrets somewhere that nobody named.
func (s *Sender) post(ctx context.Context, m *Message, r request) error {
	req, err := http.NewRequestWithContext(ctx, "POST", r.url, bytes.NewReader(r.body))
	if err != nil {
		return &Refusal{Reason: "the URL is not valid", Final: true}
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", s.UserAgent)
	for name, values := range r.header {
		req.Header[name] = values
	}
	if m.Owner == auth.Operator {
		req = req.WithContext(outbound.Trusting(ctx, req.URL.Hostname()))
	}
	client := http.Client{Transport: s.Outbound, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(req)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		if wrapped.Timeout() {
			return fmt.Errorf("%s did not answer in time", req.URL.Host)
		}
		return fmt.Errorf("no answer from %s: %s", req.URL.Host, scrub(wrapped.Err.Error(), m))
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, 16<<10)) // the status decides
	if response.StatusCode/100 == 2 {
		return nil
	}
	return refusalOf(m, r, response, answer)
}

func refusalOf(m *Message, r request, response *http.Response, answer []byte) *Refusal {
	status := response.StatusCode
	refusal := &Refusal{
		Reason: strings.TrimSpace(fmt.Sprintf("%s answered %d %s", response.Request.URL.Host, status, http.StatusText(status))),
		Final:  slices.Contains(r.final, status), RetryAfter: outbound.RetryAfter(response.Header),
		OfMessage: status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity,
	}
	if m.To.Type == api.ToWebhook { // anybody's page, which can say anything
		return refusal
	}
	var said struct {
		Message     string  // Discord
		RetryAfter  float64 `json:"retry_after"`
		Error       string  // ntfy
		Description string  // Telegram
		Parameters  struct {
			RetryAfter float64 `json:"retry_after"`
		}
	}
	if json.Unmarshal(answer, &said) != nil && !bytes.ContainsAny(answer, "< ") { // Slack gives a bare code
		said.Error = string(answer)
	}
	const aYear = 365 * 24 * 60 * 60
	refusal.RetryAfter = max(refusal.RetryAfter, time.Duration(min(max(said.RetryAfter, said.Parameters.RetryAfter), aYear)*float64(time.Second)))
	if why := scrub(said.Message+said.Error+said.Description, m); why != "" {
		refusal.Reason += ": " + why
	}
	return refusal
}

// scrub takes out of a server's words whatever they repeat of the destination's secrets.
func scrub(text string, m *Message) string {
	secrets := m.To.Token
	if u, err := url.Parse(m.To.URL); err == nil {
		password, _ := u.User.Password()
		secrets = strings.Join([]string{secrets, password, u.Path, u.EscapedPath(), u.RawQuery}, "/")
	}
	for secret := range strings.FieldsFuncSeq(secrets, func(r rune) bool { return strings.ContainsRune("/&=:", r) }) {
		if len(secret) >= 4 {
			text = strings.ReplaceAll(text, secret, "…")
		}
	}
	return line(text, 200)
}
