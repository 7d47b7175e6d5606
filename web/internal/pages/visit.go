package pages

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/client"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/server"
	"github.com/newslett/newslett/web/internal/view"
)

// visit is one request for a page.
type visit struct {
	*Site
	w   http.ResponseWriter
	req *http.Request
	ctx context.Context
	api *client.Client
	// me is nil if nobody is signed in.
	me      *api.Profile
	section string
	// status is that of the page to be shown, if not 200.
	status int
}

func (s *Site) serve(w http.ResponseWriter, req *http.Request, r route) {
	v := &visit{Site: s, w: w, req: req, ctx: req.Context(), api: s.clientFor(req), section: r.section}
	if err := v.run(r); err != nil && v.ctx.Err() == nil {
		v.fail(err)
	}
}

func (v *visit) run(r route) error {
	me, err := v.api.Me(v.ctx)
	if err == nil {
		v.me = &me
	} else if r.who != everybody || statusOf(err) != http.StatusUnauthorized {
		return v.keepUnsent(err)
	}
	if r.who == members && me.Operator {
		return v.show("join", v.isPublic())
	}
	if err := v.readForm(); err != nil {
		return err
	}
	if err = r.handle(v); err != nil && v.has("text") {
		return v.keepUnsent(err)
	}
	return err
}

func (v *visit) isPublic() bool { return v.router.Guard.PublicURL != nil }

func (v *visit) hasCookie() bool { return len(v.req.CookiesNamed(auth.Cookie)) > 0 }

// readForm leaves alone a body that is an uploaded file.
func (v *visit) readForm() error {
	if strings.HasPrefix(v.req.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		v.req.Body = http.MaxBytesReader(v.w, server.Upload(v.w, v.req), v.router.MaxBodyBytes)
	}
	err := v.req.ParseForm()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return problem.TooLarge.Errorf("the form is larger than the limit of %d bytes (max-body-bytes)", v.router.MaxBodyBytes)
	} else if err != nil {
		return problem.Invalid.Errorf("the address or the form is malformed: %v", err)
	}
	return nil
}

// field returns a value from the form or the address.
func (v *visit) field(name string) string { return strings.TrimSpace(v.req.Form.Get(name)) }

func (v *visit) has(name string) bool { return v.req.Form.Has(name) }

// number returns a field that counts something, or else zero.
func (v *visit) number(name string) int {
	n, _ := strconv.ParseUint(v.field(name), 10, 32)
	return int(n)
}

// inPlace reports whether a script made the request, and keeps the rest of its page.
func (v *visit) inPlace() bool { return v.req.Header.Get("HX-Request") != "" }

// show answers with a page, or with only the part that htmx is about to replace.
func (v *visit) show(page string, body any) error {
	if target := v.req.Header.Get("HX-Target"); view.HasPart(page, target) {
		return v.showPart(page, target, body)
	}
	html, err := view.Page(page, view.Frame{Me: v.me, HasSession: v.hasCookie(), Section: v.section, Notice: v.takeNotice(), Body: body})
	return v.write(cmp.Or(v.status, http.StatusOK), html, err)
}

// showPart always answers 200: a part that explains a mistake is what was asked for.
func (v *visit) showPart(page, part string, body any) error {
	html, err := view.Part(page, part, body)
	return v.write(http.StatusOK, html, err)
}

func (v *visit) write(status int, html []byte, err error) error {
	if err == nil {
		v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
		v.w.WriteHeader(status)
		_, _ = v.w.Write(html) // fails only if the browser has left
	}
	return err
}

// goTo sends the browser to another page.
func (v *visit) goTo(path string) error {
	if v.inPlace() {
		v.w.Header().Set("HX-Redirect", path)
	} else {
		http.Redirect(v.w, v.req, path, http.StatusSeeOther)
	}
	return nil
}

// replaceOrReturn ends an action with the part that it changed or, without scripts, with the page that it came from.
func (v *visit) replaceOrReturn(page, part string, body any) error {
	if v.inPlace() {
		return v.showPart(page, part, body)
	}
	return v.goTo(v.origin())
}

// together makes a page's calls at once, and returns the first error.
func together(calls ...func() error) error {
	var all errgroup.Group
	for _, call := range calls {
		all.Go(call)
	}
	return all.Wait()
}

// into makes a call that needs only a context fit for together.
func into[T any](ctx context.Context, answer *T, call func(context.Context) (T, error)) func() error {
	return func() (err error) {
		*answer, err = call(ctx)
		return err
	}
}
