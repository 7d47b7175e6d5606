package routes

import (
	"context"

	"github.com/newslett/newslett/community/internal/people"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/server"
)

func describe(c *auth.Credential, secret string) api.Token {
	token := api.Token{ID: c.Hash, Name: c.Name, Scopes: []string{}, Created: c.Created, Token: secret}
	for _, scope := range c.Scopes {
		token.Scopes = append(token.Scopes, string(scope))
	}
	return token
}

func (h *Routes) tokens(ctx context.Context, _ *struct{}) (*server.Body[[]api.Token], error) {
	stored, err := h.Guard.Credentials.Tokens(ctx, auth.From(ctx).Owner)
	tokens := make([]api.Token, len(stored))
	for i := range stored {
		tokens[i] = describe(&stored[i], "")
	}
	return server.Reply(tokens, err)
}

func (h *Routes) makeToken(ctx context.Context, in *server.Body[api.TokenRequest]) (_ *server.Body[api.Token], err error) {
	caller := auth.From(ctx)
	token := &auth.Credential{Kind: auth.Token, Owner: caller.Owner}
	if token.Name, err = people.Line("name", in.Body.Name); err != nil {
		return nil, err
	}
	if token.Scopes, err = auth.ReadScopes(in.Body.Scopes); err != nil {
		return nil, err
	}
	if existing, err := h.Guard.Credentials.Tokens(ctx, caller.Owner); err != nil {
		return nil, err
	} else if caller.IsMember() && len(existing) >= h.MaxMemberTokens {
		return nil, problem.Conflict.Errorf("you have reached the limit of %d tokens (max-member-tokens); revoke one", h.MaxMemberTokens)
	}
	secret, err := h.Guard.Credentials.IssueFor(ctx, caller, token)
	return server.Reply(describe(token, secret), err)
}

type tokenPath struct {
	ID string `path:"id"`
}

func (h *Routes) revokeToken(ctx context.Context, in *tokenPath) (*struct{}, error) {
	return nil, h.Guard.Credentials.RevokeToken(ctx, auth.From(ctx).Owner, in.ID)
}
