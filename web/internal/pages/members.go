package pages

import "github.com/newslett/newslett/pkg/api"

type membersPage struct {
	api.Members
	Invitations []api.Invitation
	// Invited is the link of an invitation, which is shown this once.
	Invited string
}

func listMembers(v *visit) error { return showMembers(v, membersPage{}) }

func showMembers(v *visit, page membersPage) error {
	const membersPerPage = 50
	err := together(into(v.ctx, &page.Invitations, v.api.Invitations), func() (err error) {
		page.Members, err = v.api.Members(v.ctx, membersPerPage, v.field("cursor"))
		return err
	})
	if err != nil {
		return err
	}
	return v.show("members", page)
}

func changeMembers(v *visit) (err error) {
	var outcome string
	switch {
	case v.has("disable"):
		outcome, err = v.field("disable")+" is locked out.", v.api.SetMemberDisabled(v.ctx, v.field("disable"), true)
	case v.has("enable"):
		outcome, err = v.field("enable")+" can sign in again.", v.api.SetMemberDisabled(v.ctx, v.field("enable"), false)
	case v.has("delete"):
		outcome, err = v.field("delete")+" is deleted.", v.api.DeleteMember(v.ctx, v.field("delete"))
	case v.has("revoke"):
		outcome, err = "Invitation revoked.", v.api.RevokeInvitation(v.ctx, v.field("revoke"))
	default:
		invitation, err := v.api.Invite(v.ctx)
		if err != nil {
			return err
		}
		return showMembers(v, membersPage{Invited: v.BaseURL + link("/sign-up", "invite", invitation.Token)})
	}
	if err != nil {
		return err
	}
	return v.done(v.origin(), outcome)
}
