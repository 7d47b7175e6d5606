package api

import "time"

// SignUp makes an account.
type SignUp struct {
	UserName    string   `json:"userName"`
	Password    string   `json:"password"`
	FullName    string   `json:"fullName"`
	Email       string   `json:"email"`
	Affiliation string   `json:"affiliation"`
	Interests   []string `json:"interests" doc:"Two or more of those that /interests lists."`
	Invite      string   `json:"invite,omitempty" doc:"An invitation, which public mode requires."`
}

// SignIn starts a session.
type SignIn struct {
	UserName string `json:"userName"`
	Password string `json:"password"`
}

// Secret is a session or an invitation. It is shown only once.
type Secret struct {
	Token string `json:"token"`
}

// Profile is what a member says of themselves.
type Profile struct {
	UserName    string   `json:"userName"`
	FullName    string   `json:"fullName"`
	Email       string   `json:"email"`
	Affiliation string   `json:"affiliation"`
	Interests   []string `json:"interests"`
	Private     bool     `json:"private"`
	Picture     string   `json:"picture,omitempty" doc:"A path on this server, which changes with the picture."`
	Operator    bool     `json:"operator,omitempty" doc:"The caller is the operator, who has no profile."`
}

// ProfileChange sets the fields that it has.
type ProfileChange struct {
	FullName        *string   `json:"fullName,omitempty"`
	Email           *string   `json:"email,omitempty"`
	Affiliation     *string   `json:"affiliation,omitempty"`
	Interests       *[]string `json:"interests,omitempty"`
	Private         *bool     `json:"private,omitempty"`
	Password        *string   `json:"password,omitempty"`
	CurrentPassword string    `json:"currentPassword,omitempty" doc:"Needed to change the password."`
}

// Interests lists what members can choose from.
type Interests struct {
	Interests []string `json:"interests"`
}

// TokenRequest asks for an API token.
type TokenRequest struct {
	Name   string   `json:"name"`
	Scopes []string `json:"scopes" doc:"One or more of read, feeds, alerts, channels and notifications."`
}

// Token is an API token.
type Token struct {
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Scopes  []string  `json:"scopes" doc:"Empty for an operator's token that can do everything."`
	Created time.Time `json:"created"`
	Token   string    `json:"token,omitempty" doc:"Shown only when it is made."`
}

// LinkPath starts the address of a one-time sign-in link.
const LinkPath = Prefix + "/sessions/link/"
