package pages

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/client"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/server"
	"github.com/newslett/newslett/web/internal/view"
)

const noticeCookie = "newslett_notice"

// done goes to a page, which then says what was done.
func (v *visit) done(path, text string) error { return v.tell(path, view.Notice{Text: text}) }

func (v *visit) tell(path string, notice view.Notice) error {
	text := fmt.Sprintf("%.300s", notice.Text) // which fits a cookie in any script
	value := url.Values{"text": {text}, "failed": {strconv.FormatBool(notice.Failed)}}
	http.SetCookie(v.w, &http.Cookie{Name: noticeCookie, Value: value.Encode(), Path: "/", MaxAge: int(time.Minute.Seconds()), HttpOnly: true, SameSite: http.SameSiteStrictMode})
	return v.goTo(path)
}

func (v *visit) takeNotice() view.Notice {
	cookie, err := v.req.Cookie(noticeCookie)
	if err != nil {
		return view.Notice{}
	}
	http.SetCookie(v.w, &http.Cookie{Name: noticeCookie, Path: "/", MaxAge: -1})
	value, _ := url.ParseQuery(cookie.Value) // what cannot be read is not shown
	return view.Notice{Text: value.Get("text"), Failed: value.Get("failed") == "true"}
}

func statusOf(err error) int {
	if p, ok := errors.AsType[*api.Problem](err); ok {
		return p.Status
	}
	return 0
}

func (v *visit) problem(err error) *api.Problem {
	if p, ok := errors.AsType[*api.Problem](err); ok {
		return p
	}
	if _, ok := errors.AsType[net.Error](err); ok && v.ctx.Err() == nil {
		v.router.Log.WarnContext(v.ctx, "the web app cannot reach the API; see NEWSLETT_API_URL", "err", err)
		err = problem.Unavailable.Errorf("a service is not answering; try again shortly")
	}
	return server.Problem(v.ctx, v.router.Log, err)
}

// refusal returns why a form was not accepted, for showing it again as it was filled in.
func (v *visit) refusal(err error) string {
	p := v.problem(err)
	v.status = p.Status
	return view.Sentence(p.Detail)
}

// fail answers a request whose handler gave up.
func (v *visit) fail(err error) {
	p := v.problem(err)
	shown := &api.Problem{Status: p.Status, Title: http.StatusText(p.Status), Detail: view.Sentence(p.Detail)}
	isPage := v.req.Method == http.MethodGet && !v.inPlace()
	switch {
	case v.req.Header["Upgrade"] != nil: // a script cannot read why a socket was refused
		err = v.live(func(context.Context, client.Stream, liveList) error { return p })
	case p.Status == http.StatusUnauthorized:
		next := v.origin()
		if isPage {
			next = v.req.URL.RequestURI()
		}
		err = v.goTo(link("/sign-in", "next", next))
	case v.inPlace():
		server.WriteProblem(v.w, shown)
		return
	case !isPage && v.req.Referer() != "" && v.me != nil:
		err = v.tell(v.origin(), view.Notice{Text: shown.Detail, Failed: true})
	default:
		v.status = p.Status
		err = v.show("error", shown)
	}
	if err != nil {
		v.router.WriteError(v.w, v.req, err)
	}
}
