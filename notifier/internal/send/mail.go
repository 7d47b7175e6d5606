package send

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"html/template"
	"net"
	netmail "net/mail"
	"net/url"
	"strconv"
	"strings"

	"github.com/wneessen/go-mail"

	"github.com/newslett/newslett/pkg/alert"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/outbox"
)

// MailConfig says how e-mail leaves.
type MailConfig struct {
	SMTPURL  string `name:"smtp-url" placeholder:"URL" help:"The mail server, as smtp://USER:PASSWORD@HOST:587, or smtps:// for TLS from the start."`
	MailFrom string `placeholder:"ADDRESS" help:"The sender of e-mail. By default, the user at the mail server if that is an address."`
}

// Check says what is wrong with the settings, without quoting them.
func (c MailConfig) Check() (err error) {
	if c.SMTPURL != "" {
		_, _, err = c.client()
	}
	if _, notOne := netmail.ParseAddress(c.MailFrom); c.MailFrom != "" && notOne != nil {
		err = errors.New("NEWSLETT_MAIL_FROM must be an e-mail address")
	}
	return err
}

// client insists on TLS, unless the server is on this machine or the URL says tls=off.
func (c MailConfig) client() (_ *mail.Client, user string, _ error) {
	u, err := url.Parse(c.SMTPURL)
	if err != nil || u.Scheme != "smtp" && u.Scheme != "smtps" || u.Hostname() == "" {
		return nil, "", errors.New("NEWSLETT_SMTP_URL must be like smtp://USER:PASSWORD@HOST:587, with any @ : / # or ? in the password written as %40 and so on")
	}
	port, policy, logIn := 587, mail.TLSMandatory, mail.SMTPAuthAutoDiscover
	options := []mail.Option{mail.WithTimeout(timeout), mail.WithoutNoop(), mail.WithoutRset()}
	if u.Scheme == "smtps" {
		port, options = 465, append(options, mail.WithSSL())
	} else if auth.IsLoopback(u.Hostname()) || u.Query().Get("tls") == "off" {
		port, policy, logIn = 25, mail.NoTLS, mail.SMTPAuthPlainNoEnc
	}
	given, _ := strconv.Atoi(u.Port()) // zero if there is none
	options = append(options, mail.WithTLSPolicy(policy), mail.WithPort(cmp.Or(given, port)))
	if password, _ := u.User.Password(); u.User != nil {
		options = append(options, mail.WithSMTPAuth(logIn), mail.WithUsername(u.User.Username()), mail.WithPassword(password))
	}
	client, err := mail.NewClient(u.Hostname(), options...)
	return client, u.User.Username(), err
}

func (s *Sender) email(ctx context.Context, m *Message) error {
	if s.Mail.SMTPURL == "" {
		return errors.New("this server has no mail server; its operator must set NEWSLETT_SMTP_URL")
	}
	client, user, err := s.Mail.client()
	if err != nil {
		return err
	}
	letter, err := s.letter(m, user)
	if err != nil {
		return &Refusal{Reason: "the e-mail could not be written: " + err.Error(), Final: true}
	}
	err = client.DialAndSendWithContext(ctx, letter)
	if letter.IsDelivered() { // whatever came of saying goodbye
		return nil
	}
	if refused, ok := errors.AsType[*mail.SendError](err); ok && refused.ErrorCode() != 0 {
		return &Refusal{
			Reason: "the mail server said: " + line(err.Error(), 300),
			Final:  refused.ErrorCode() >= 500 && (refused.Reason == mail.ErrSMTPRcptTo || refused.Reason == mail.ErrSMTPDataClose),
		}
	}
	s.Log.WarnContext(ctx, "reach the mail server", "err", err)
	return errors.New("the mail server could not be reached, or refused the login; the server's log has the cause")
}

var (
	//go:embed mail.html
	pageText string
	page     = template.Must(template.New("").Parse(pageText))
)

func (s *Sender) letter(m *Message, user string) (*mail.Msg, error) {
	host := "localhost"
	if u, err := url.Parse(s.BaseURL); err == nil && net.ParseIP(u.Hostname()) == nil {
		host = u.Hostname()
	}
	if !strings.Contains(user, "@") {
		user = "newslett@" + host
	}
	letter, manage := mail.NewMsg(mail.WithNoDefaultUserAgent()), s.BaseURL+alert.MailPath+m.MailSecret
	letter.SetMessageIDWithValue(m.ID + "@" + host)
	letter.SetGenHeader("Auto-Submitted", "auto-generated")
	letter.SetListUnsubscribe(manage + "/unsubscribe")
	letter.SetListUnsubscribePost()

	o, footer := m.outline(s.BaseURL, Room(api.ToEmail)), "Stop these e-mails: "+manage+"/unsubscribe"
	if m.Kind == outbox.Consent { // it goes to a stranger, so it has none of the member's words
		o = outline{Subject: "Confirm your address for Newslett alerts", Parts: []part{{Entries: []entry{{
			"Confirm this address", manage, host, fmt.Sprintf("The member %s wants news alerts sent to this address. Unless you confirm it, none will be.", m.Owner),
		}}}}}
	}
	letter.Subject(strings.ReplaceAll(o.Subject, "=?", defuse("=?")))
	letter.SetBodyString(mail.TypeTextPlain, o.text()+"\n\n-- \n"+footer+"\n")
	return letter, errors.Join(
		letter.AddAlternativeHTMLTemplate(page, map[string]any{"Outline": o, "Unsubscribe": manage + "/unsubscribe"}),
		letter.From(cmp.Or(s.Mail.MailFrom, "Newslett <"+user+">")), letter.To(m.To.Address))
}
