package routes

import (
	"cmp"
	"context"
	"net/http"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/server"
)

func (h *Routes) addAccounts(r *server.Router) {
	server.Handle(r, route(auth.Open, "POST", "/accounts", 201, "signUp", "Make an account, and sign in"), h.signUp)
	server.Handle(r, route(auth.Open, "POST", "/sessions", 200, "signIn", "Sign in"), h.signIn)
	server.Handle(r, route(auth.Account, "DELETE", "/sessions", 204, "signOut", "Sign out"), h.signOut)
	r.HandleRaw(route(auth.Open, "GET", "/sessions/link/{secret}", 303, "followLink", "Sign in as the operator, once"), server.Raw{}, h.followLink)
	server.Handle(r, route(auth.Read, "GET", "/me", 200, "getProfile", "Read your profile"), h.profile)
	server.Handle(r, route(auth.Account, "PATCH", "/me", 200, "changeProfile", "Change your profile or password"), h.change)
	server.Handle(r, route(auth.Read, "GET", "/interests", 200, "listInterests", "List the categories that can be interests"), h.interests)
	server.Handle(r, route(auth.Open, "POST", "/invitations/interests", 200, "listInterestsAsInvited", "The same before signing up, for whoever has an invitation"), h.interestsAsInvited)
}

type signedIn struct {
	Cookie http.Cookie `header:"Set-Cookie"`
	Body   api.Secret
}

func (h *Routes) signUp(ctx context.Context, in *server.Body[api.SignUp]) (*signedIn, error) {
	secret, err := h.People.SignUp(ctx, in.Body)
	return &signedIn{h.Guard.SessionCookie(secret), api.Secret{Token: secret}}, err
}

func (h *Routes) signIn(ctx context.Context, in *server.Body[api.SignIn]) (*signedIn, error) {
	_, secret, err := h.Guard.Accounts.SignIn(ctx, in.Body.UserName, in.Body.Password, server.Client(ctx), auth.Session)
	return &signedIn{h.Guard.SessionCookie(secret), api.Secret{Token: secret}}, err
}

type signedOut struct {
	Cookie http.Cookie `header:"Set-Cookie"`
}

func (h *Routes) signOut(ctx context.Context, _ *struct{}) (*signedOut, error) {
	return &signedOut{h.Guard.SessionCookie("")}, h.Guard.Credentials.SignOut(ctx, auth.From(ctx))
}

func (h *Routes) followLink(w http.ResponseWriter, req *http.Request) error {
	if good, err := h.Guard.Credentials.Redeem(req.Context(), auth.Link, req.PathValue("secret")); !good {
		return cmp.Or(err, problem.NotFound.Errorf("this link is used or over 15 minutes old; `newslett link` prints a new one"))
	}
	secret, err := h.Guard.Credentials.Issue(req.Context(), &auth.Credential{Kind: auth.Session, Owner: auth.Operator})
	if err == nil {
		http.SetCookie(w, new(h.Guard.SessionCookie(secret)))
		http.Redirect(w, req, "/", http.StatusSeeOther)
	}
	return err
}

func (h *Routes) profile(ctx context.Context, _ *struct{}) (*server.Body[api.Profile], error) {
	return server.Reply(h.People.Profile(ctx, auth.From(ctx)))
}

func (h *Routes) change(ctx context.Context, in *server.Body[api.ProfileChange]) (*server.Body[api.Profile], error) {
	if err := h.People.Change(ctx, auth.From(ctx), in.Body, server.Client(ctx)); err != nil {
		return nil, err
	}
	return h.profile(ctx, nil)
}

func (h *Routes) interests(ctx context.Context, _ *struct{}) (*server.Body[api.Interests], error) {
	interests, err := h.People.Interests(ctx)
	return server.Reply(api.Interests{Interests: interests}, err)
}

func (h *Routes) interestsAsInvited(ctx context.Context, in *server.Body[api.Secret]) (*server.Body[api.Interests], error) {
	if err := h.People.Admit(ctx, in.Body.Token); err != nil {
		return nil, err
	}
	return h.interests(ctx, nil)
}
