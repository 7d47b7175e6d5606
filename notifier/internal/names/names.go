// Package names says whose a channel or a device is. A member's start with the
// member's user name and a dot; all others are the operator's.
package names

import (
	"cmp"
	"context"
	"strings"

	"github.com/newslett/newslett/notifier/internal/channel"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/problem"
)

// Member returns the member that a name belongs to, or "" if it is the
// operator's. It refuses a member any name but their own.
func Member(ctx context.Context, accounts *auth.Accounts, caller auth.Caller, name string) (string, error) {
	prefix, _, dotted := strings.Cut(name, ".")
	owner, notAName := auth.OwnerNamed(prefix)
	switch {
	case caller.IsMember() && (!dotted || owner != caller.Owner):
		return "", problem.Forbidden.Errorf("the names of your channels and devices must start with %q", caller.Owner+".")
	case caller.IsMember():
		return owner, nil
	case !dotted || notAName != nil:
		return "", nil
	}
	if exists, err := accounts.Exists(ctx, owner); !exists {
		return "", err
	}
	return owner, nil
}

// Channel returns the channel that a caller means, if the caller has the scope and may use it.
func Channel(ctx context.Context, accounts *auth.Accounts, caller auth.Caller, scope auth.Scope, name string) (channel.ID, error) {
	if err := cmp.Or(caller.May(scope), channel.CheckName(name)); err != nil {
		return "", err
	}
	member, err := Member(ctx, accounts, caller, name)
	if err == nil && member != "" && !caller.IsMember() {
		err = problem.Forbidden.Errorf("channels that start with %q are a member's", member+".")
	}
	return channel.IDOf(member, name), err
}

// Own returns what Member gives for the caller's own names.
func Own(caller auth.Caller) string {
	if caller.IsMember() {
		return caller.Owner
	}
	return ""
}
