package pages

import (
	"net/http"

	"github.com/newslett/newslett/pkg/api"
)

type signInForm struct {
	UserName, Next, Error string
	Public                bool
	// Ended is set if the browser still holds a session that is over.
	Ended bool
}

func (v *visit) signInForm() signInForm {
	return signInForm{UserName: v.field("userName"), Next: ownPath(v.field("next")), Public: v.isPublic(), Ended: v.me == nil && v.hasCookie()}
}

func signInPage(v *visit) error { return v.show("sign-in", v.signInForm()) }

func signIn(v *visit) error {
	form := v.signInForm()
	session, err := v.api.SignIn(v.ctx, api.SignIn{UserName: form.UserName, Password: v.req.PostForm.Get("password")})
	if err != nil {
		form.Error = v.refusal(err)
		return v.show("sign-in", form)
	}
	v.setSession(session.Token)
	return v.goTo(form.Next)
}

func (v *visit) setSession(secret string) {
	http.SetCookie(v.w, new(v.router.Guard.SessionCookie(secret)))
}

// signOut also clears a session that has ended, after which local mode takes the browser for the operator's.
func signOut(v *visit) error {
	if v.me != nil {
		if err := v.api.SignOut(v.ctx); err != nil {
			return err
		}
	}
	if v.setSession(""); v.has("stay") {
		return v.goTo("/")
	}
	return v.done("/sign-in", "You are signed out.")
}

// profileFields is what sign-up and the preferences share.
type profileFields struct {
	api.Profile
	// Choices is the interests on offer.
	Choices []string
}

func (v *visit) profileFields() profileFields {
	return profileFields{Profile: api.Profile{
		UserName: v.field("userName"), FullName: v.field("fullName"), Email: v.field("email"), Affiliation: v.field("affiliation"),
		Interests: v.req.Form["interests"], Private: v.has("private"),
	}}
}

type signUpForm struct {
	Fields        profileFields
	Invite, Error string
	// Unoffered is set if the form was refused, and there are no interests to offer but those chosen.
	Unoffered bool
}

func signUpPage(v *visit) error { return showSignUp(v, "") }

func showSignUp(v *visit, refusal string) error {
	form := signUpForm{Fields: v.profileFields(), Invite: v.field("invite"), Error: refusal}
	if v.isPublic() && form.Invite == "" {
		return v.show("sign-up", form)
	}
	if v.me == nil { // a session that has ended must not stand in the way of a new account
		v.api.Header.Del("Cookie")
	}
	offered, err := v.api.Interests(v.ctx, form.Invite)
	switch {
	case err == nil:
		form.Fields.Choices = offered.Interests
	case refusal == "":
		form.Error = v.refusal(err)
	default:
		form.Fields.Choices, form.Unoffered = form.Fields.Interests, true
	}
	return v.show("sign-up", form)
}

func signUp(v *visit) error {
	p := v.profileFields()
	session, err := v.api.SignUp(v.ctx, api.SignUp{
		UserName: p.UserName, Password: v.req.PostForm.Get("password"), FullName: p.FullName, Email: p.Email,
		Affiliation: p.Affiliation, Interests: append([]string{}, p.Interests...), Invite: v.field("invite"),
	})
	if err != nil {
		return showSignUp(v, v.refusal(err))
	}
	v.setSession(session.Token)
	return v.done("/", "Welcome to Newslett.")
}
