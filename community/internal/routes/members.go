package routes

import (
	"context"
	"strings"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/server"
)

func (h *Routes) addMembers(r *server.Router) {
	server.Handle(r, route(auth.Operate, "GET", "/invitations", 200, "listInvitations", "List the invitations that can still be used"), h.invitations)
	server.Handle(r, route(auth.Operate, "POST", "/invitations", 201, "invite", "Make an invitation for one person"), h.invite)
	server.Handle(r, route(auth.Operate, "DELETE", "/invitations/{id}", 204, "revokeInvitation", "Revoke an invitation"), h.revokeInvitation)
	server.Handle(r, route(auth.Operate, "GET", "/members", 200, "listMembers", "List the members"), h.members)
	server.Handle(r, route(auth.Operate, "PATCH", "/members/{userName}", 204, "changeMember", "Lock a member out, or let them back in"), h.changeMember)
	server.Handle(r, route(auth.Operate, "DELETE", "/members/{userName}", 204, "deleteMember", "Delete a member and all that is theirs"), h.deleteMember)
}

func describeInvitation(c *auth.Credential, secret string) api.Invitation {
	return api.Invitation{ID: c.Hash, Created: c.Created, Expires: c.Expires, Token: secret}
}

func (h *Routes) invitations(ctx context.Context, _ *struct{}) (*server.Body[[]api.Invitation], error) {
	stored, err := h.Guard.Credentials.List(ctx, auth.Operator, auth.Invitation)
	invitations := make([]api.Invitation, len(stored))
	for i := range stored {
		invitations[i] = describeInvitation(&stored[i], "")
	}
	return server.Reply(invitations, err)
}

func (h *Routes) invite(ctx context.Context, _ *struct{}) (*server.Body[api.Invitation], error) {
	invitation := &auth.Credential{Kind: auth.Invitation, Owner: auth.Operator}
	secret, err := h.Guard.Credentials.Issue(ctx, invitation)
	return server.Reply(describeInvitation(invitation, secret), err)
}

func (h *Routes) revokeInvitation(ctx context.Context, in *idPath) (*struct{}, error) {
	return nil, h.Guard.Credentials.RevokeInvitation(ctx, in.ID)
}

type membersQuery struct {
	Limit  int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
	Cursor string `query:"cursor" doc:"The value of next from an earlier page."`
}

func (h *Routes) members(ctx context.Context, in *membersQuery) (*server.Body[api.Members], error) {
	return server.Reply(h.People.Members(ctx, in.Limit, in.Cursor))
}

type memberChange struct {
	Named
	Body api.MemberChange
}

func (h *Routes) changeMember(ctx context.Context, in *memberChange) (*struct{}, error) {
	if in.Body.Disabled {
		return nil, h.Guard.Accounts.Disable(ctx, strings.ToLower(in.UserName))
	}
	return nil, h.Guard.Accounts.Enable(ctx, strings.ToLower(in.UserName))
}

func (h *Routes) deleteMember(ctx context.Context, in *Named) (*struct{}, error) {
	return nil, h.Guard.Accounts.Delete(ctx, strings.ToLower(in.UserName))
}
