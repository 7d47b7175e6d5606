package pages

import (
	"net/http"
	"slices"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/server"
)

type preferencesPage struct {
	Me     *api.Profile
	Fields *profileFields
	Tokens []api.Token
	// Wanted is the token that was asked for and refused, and Made one that is shown this once.
	Wanted api.TokenRequest
	Made   api.Token

	ProfileError, PasswordError, TokenError string
}

func preferences(v *visit) error { return showPreferences(v, preferencesPage{}) }

func showPreferences(v *visit, page preferencesPage) error {
	var offered api.Interests
	err := together(into(v.ctx, &page.Tokens, v.api.Tokens), func() (err error) {
		offered, err = v.api.Interests(v.ctx, "")
		return err
	})
	if err != nil {
		return err
	}
	if page.Me = v.me; page.Fields == nil {
		page.Fields = &profileFields{Profile: *v.me}
	}
	page.Fields.Choices = offered.Interests
	for _, held := range v.me.Interests { // its category may have gone since
		if !slices.Contains(offered.Interests, held) {
			page.Fields.Choices = append(page.Fields.Choices, held)
		}
	}
	return v.show("preferences", page)
}

func changeProfile(v *visit) error {
	p := v.profileFields()
	_, err := v.api.ChangeMe(v.ctx, api.ProfileChange{
		FullName: &p.FullName, Email: &p.Email, Affiliation: &p.Affiliation, Interests: new(append([]string{}, p.Interests...)), Private: &p.Private,
	})
	if err != nil {
		return showPreferences(v, preferencesPage{Fields: &p, ProfileError: v.refusal(err)})
	}
	return v.done("/preferences", "Profile saved.")
}

func changePassword(v *visit) error {
	change := api.ProfileChange{Password: new(v.req.PostForm.Get("password")), CurrentPassword: v.req.PostForm.Get("currentPassword")}
	if _, err := v.api.ChangeMe(v.ctx, change); err != nil {
		return showPreferences(v, preferencesPage{PasswordError: v.refusal(err)})
	}
	return v.done("/preferences", "Password changed. Your other sessions have ended.")
}

// changePicture takes the file itself as its body.
func changePicture(v *visit) error {
	if v.has("remove") {
		if err := v.api.RemovePicture(v.ctx); err != nil {
			return err
		}
		return v.done("/preferences", "Picture removed.")
	}
	if _, err := v.api.SetPicture(v.ctx, server.Upload(v.w, v.req)); err != nil {
		return err
	}
	return v.done("/preferences", "Picture saved.")
}

func changeTokens(v *visit) error {
	if v.has("revoke") {
		if err := v.api.RevokeToken(v.ctx, v.field("revoke")); err != nil {
			return err
		}
		return v.done("/preferences#tokens", "Token revoked.")
	}
	wanted := api.TokenRequest{Name: v.field("name"), Scopes: append([]string{}, v.req.Form["scopes"]...)}
	made, err := v.api.MakeToken(v.ctx, wanted)
	if err != nil {
		return showPreferences(v, preferencesPage{Wanted: wanted, TokenError: v.refusal(err)})
	}
	v.status = http.StatusCreated
	return showPreferences(v, preferencesPage{Made: made})
}
