package serve

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/newslett/newslett/cmd/newslett/internal/cli"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
)

// OperatorCommands go straight to the store, since whoever can read the data is the operator.
type OperatorCommands struct {
	Token token `cmd:"" help:"Print a new operator token."`
	Link  link  `cmd:"" help:"Print a link that signs a browser in as the operator, once."`
	User  struct {
		Invite        invite        `cmd:"" help:"Print an invitation, good for one sign-up within a week."`
		List          listUsers     `cmd:"" help:"List the members."`
		ResetPassword resetPassword `cmd:"" help:"Print a new password for a member, and end their sessions and tokens."`
		Disable       disable       `cmd:"" help:"Lock a member out, and keep what is theirs."`
		Enable        enable        `cmd:"" help:"Let a disabled member sign in again."`
		Delete        deleteUser    `cmd:"" help:"Delete a member and everything that is theirs."`
	} `cmd:"" help:"Manage members."`
}

// Direct is the settings that reach the store.
type Direct struct {
	Storage
	Logging
}

func (d *Direct) with(ctx context.Context, work func(*auth.Guard) error) error {
	db, closeStore, err := d.open(ctx, d.Logger())
	if err != nil {
		return err
	}
	defer closeStore()
	guard, err := openGuard(ctx, db, time.Hour) // these commands make no sessions
	if err != nil {
		return err
	}
	return work(guard)
}

func (d *Direct) print(ctx context.Context, prefix string, credential auth.Credential) error {
	return d.with(ctx, func(g *auth.Guard) error {
		credential.Owner = auth.Operator
		secret, err := g.Credentials.Issue(ctx, &credential)
		if err == nil {
			fmt.Println(prefix + secret)
		}
		return err
	})
}

type token struct {
	Direct
	Name   string   `env:"-" default:"command line" help:"What the token is for."`
	Scopes []string `env:"-" help:"Limit it to some of read, feeds, alerts, channels and notifications."`
	Revoke string   `env:"-" placeholder:"TOKEN" help:"Revoke this token instead."`
}

func (t *token) Run(ctx context.Context) (err error) {
	if t.Revoke != "" {
		return t.with(ctx, func(g *auth.Guard) error { return g.Credentials.RevokeToken(ctx, auth.Operator, auth.HashOf(t.Revoke)) })
	}
	credential := auth.Credential{Kind: auth.Token, Name: t.Name}
	if t.Scopes != nil {
		if credential.Scopes, err = auth.ReadScopes(t.Scopes); err != nil {
			return err
		}
	}
	return t.print(ctx, "", credential)
}

type link struct {
	Direct
	PublicURL string `help:"The server's address in public mode."`
	Listen    string `default:"127.0.0.1:3003" help:"Its address in local mode."`
}

func (l *link) Run(ctx context.Context) error {
	return l.print(ctx, strings.TrimSuffix(cmp.Or(l.PublicURL, cli.ServerAt(l.Listen)), "/")+api.LinkPath, auth.Credential{Kind: auth.Link})
}

type invite struct{ Direct }

func (i *invite) Run(ctx context.Context) error {
	return i.print(ctx, "", auth.Credential{Kind: auth.Invitation})
}

type listUsers struct{ Direct }

func (l *listUsers) Run(ctx context.Context) error {
	return l.with(ctx, func(g *auth.Guard) error {
		members, err := g.Accounts.Members(ctx)
		for _, m := range members {
			fmt.Printf("%-24s joined %s%s\n", m.Owner, m.Created.Format(time.DateOnly), map[bool]string{true: ", disabled"}[m.Disabled])
		}
		return err
	})
}

// OneUser is the settings of a command about one member.
type OneUser struct {
	Direct
	UserName string `arg:"" help:"The member's user name."`
}

func (u *OneUser) apply(ctx context.Context, change func(*auth.Accounts, context.Context, string) error) error {
	return u.with(ctx, func(g *auth.Guard) error { return change(g.Accounts, ctx, strings.ToLower(u.UserName)) })
}

type (
	resetPassword struct{ OneUser }
	disable       struct{ OneUser }
	enable        struct{ OneUser }
	deleteUser    struct{ OneUser }
)

func (r *resetPassword) Run(ctx context.Context) error {
	text := rand.Text()
	password, err := auth.NewPassword(ctx, text)
	if err != nil {
		return err
	}
	err = r.apply(ctx, func(a *auth.Accounts, ctx context.Context, owner string) error {
		return a.ResetPassword(ctx, owner, password)
	})
	if err == nil {
		fmt.Println(text)
	}
	return err
}

func (d *disable) Run(ctx context.Context) error    { return d.apply(ctx, (*auth.Accounts).Disable) }
func (e *enable) Run(ctx context.Context) error     { return e.apply(ctx, (*auth.Accounts).Enable) }
func (d *deleteUser) Run(ctx context.Context) error { return d.apply(ctx, (*auth.Accounts).Delete) }
