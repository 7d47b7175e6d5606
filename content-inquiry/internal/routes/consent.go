package routes

import (
	_ "embed"
	"html/template"
	"net/http"

	"github.com/newslett/newslett/pkg/alert"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/server"
)

// Mail scanners follow links, so a GET only shows the button that makes the POST.
func (h *Routes) addConsent(r *server.Router) {
	for _, form := range []struct {
		path, id, what string
		consent        alert.Consent
	}{
		{alert.MailPath + "{secret}", "ConfirmAddress", "Confirm an e-mail address", alert.Confirmed},
		{alert.MailPath + "{secret}/unsubscribe", "Unsubscribe", "Stop one person's alerts to an e-mail address", alert.Unsubscribed},
	} {
		r.HandleRaw(server.Route{Method: "GET", Path: form.path, ID: "offer" + form.id, Needs: auth.Open, Summary: form.what + ": the page"},
			server.Raw{Gives: "text/html"}, h.consent(""))
		r.HandleRaw(server.Route{Method: "POST", Path: form.path, ID: "post" + form.id, Needs: auth.Open, TakesForms: true, Summary: form.what},
			server.Raw{Gives: "text/html"}, h.consent(form.consent))
	}
}

var (
	//go:embed consent.html
	consentText string
	consentPage = template.Must(template.New("").Parse(consentText))
)

func (h *Routes) consent(given alert.Consent) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, req *http.Request) error {
		address, err := h.Alerts.Saved.AddressWith(req.Context(), req.PathValue("secret"), given)
		if err != nil {
			return err
		}
		setPrivate(w, "text/html")
		_ = consentPage.Execute(w, map[string]any{ // fails only if the client has left
			"Address": address.Address, "Consent": string(address.Consent), "Path": alert.MailPath + address.Secret,
			"Sender": map[bool]string{true: "The operator", false: "The member " + address.Owner}[address.Owner == auth.Operator],
		})
		return nil
	}
}
