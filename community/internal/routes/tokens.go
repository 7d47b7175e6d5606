package routes

import (
	"context"

	"github.com/newslett/newslett/community/internal/words"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/server"
)

func (h *Routes) addTokens(r *server.Router) {
	server.Handle(r, route(auth.Account, "GET", "/tokens", 200, "listTokens", "List your API tokens"), h.tokens)
	server.Handle(r, route(auth.Account, "POST", "/tokens", 201, "makeToken", "Make an API token"), h.makeToken)
	server.Handle(r, route(auth.Account, "DELETE", "/tokens/{id}", 204, "revokeToken", "Revoke an API token, and end its streams"), h.revokeToken)
}

func describe(c *auth.Credential, secret string) api.Token {
	token := api.Token{ID: c.Hash, Name: c.Name, Scopes: []string{}, Created: c.Created, Token: secret}
	for _, scope := range c.Scopes {
		token.Scopes = append(token.Scopes, string(scope))
	}
	return token
}

func (h *Routes) tokens(ctx context.Context, _ *struct{}) (*server.Body[[]api.Token], error) {
	stored, err := h.Guard.Credentials.List(ctx, auth.From(ctx).Owner, auth.Token)
	tokens := make([]api.Token, len(stored))
	for i := range stored {
		tokens[i] = describe(&stored[i], "")
	}
	return server.Reply(tokens, err)
}

func (h *Routes) makeToken(ctx context.Context, in *server.Body[api.TokenRequest]) (_ *server.Body[api.Token], err error) {
	caller := auth.From(ctx)
	token := &auth.Credential{Kind: auth.Token, Owner: caller.Owner}
	if token.Name, err = words.Line("name", in.Body.Name); err != nil {
		return nil, err
	}
	if token.Scopes, err = auth.ReadScopes(in.Body.Scopes); err != nil {
		return nil, err
	}
	if existing, err := h.Guard.Credentials.List(ctx, caller.Owner, auth.Token); err != nil {
		return nil, err
	} else if caller.IsMember() && len(existing) >= h.MaxMemberTokens {
		return nil, problem.Conflict.Errorf("you have reached the limit of %d tokens (max-member-tokens); revoke one", h.MaxMemberTokens)
	}
	secret, err := h.Guard.Credentials.IssueFor(ctx, caller, token)
	return server.Reply(describe(token, secret), err)
}

type idPath struct {
	ID string `path:"id"`
}

func (h *Routes) revokeToken(ctx context.Context, in *idPath) (*struct{}, error) {
	return nil, h.Guard.Credentials.RevokeToken(ctx, auth.From(ctx).Owner, in.ID)
}
