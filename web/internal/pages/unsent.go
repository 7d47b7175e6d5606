package pages

import (
	"net/http"
	"net/url"

	"github.com/newslett/newslett/web/internal/view"
)

// sentFrom is the field in which a form that is sent again names the page that it was first sent from.
const sentFrom = "sentFrom"

type unsentForm struct {
	Action, Origin string
	Fields         url.Values
	// Trouble is empty if all that is needed is to sign in.
	Trouble string
}

// keepUnsent answers a request that failed. If it is a form that could work later, as after
// signing in or with another text, the page holds what was typed and offers to send it again.
// A script's request needs none of that, since its page is still there.
func (v *visit) keepUnsent(cause error) error {
	if v.req.Method != http.MethodPost || v.inPlace() || v.readForm() != nil || len(v.req.PostForm) == 0 || v.has("password") {
		return cause
	}
	form, p := unsentForm{Action: ownPath(v.req.URL.RequestURI()), Origin: v.origin(), Fields: v.req.PostForm}, v.problem(cause)
	switch v.status = p.Status; {
	case p.Status == http.StatusUnauthorized:
	case p.Status == http.StatusTooManyRequests, p.Status == http.StatusServiceUnavailable, v.field("text") != "":
		form.Trouble = view.Sentence(p.Detail)
	default:
		return p
	}
	form.Fields.Set(sentFrom, form.Origin)
	return v.show("unsent", form)
}
