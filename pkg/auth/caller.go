// Package auth decides who a request comes from, and whether it may be made. It
// is the only writer of accounts' passwords and of credentials.
package auth

import (
	"context"
	"slices"

	"github.com/newslett/newslett/pkg/problem"
)

// Operator is the owner of whatever belongs to the person who runs the server.
// No member can have this name.
const Operator = "@operator"

// Scope is what a route needs of its caller.
type Scope string

const (
	// Open needs nothing.
	Open Scope = "open"
	// Account is for a session, or a token that has no scopes to limit it.
	Account Scope = "account"
	// Operate is Account, for the operator alone.
	Operate Scope = "operate"

	Read          Scope = "read"
	Feeds         Scope = "feeds"
	Alerts        Scope = "alerts"
	Channels      Scope = "channels"
	Notifications Scope = "notifications"
)

// ReadScopes checks the scopes that a token is to be limited to.
func ReadScopes(names []string) (scopes []Scope, err error) {
	for _, scope := range []Scope{Read, Feeds, Alerts, Channels, Notifications} {
		if slices.Contains(names, string(scope)) {
			scopes = append(scopes, scope)
		}
	}
	if len(scopes) == 0 || len(scopes) != len(slices.Compact(slices.Sorted(slices.Values(names)))) {
		return nil, problem.Invalid.Errorf("scopes must be one or more of read, feeds, alerts, channels and notifications")
	}
	return scopes, nil
}

// Caller is who made a request.
type Caller struct {
	// Owner is Operator, or a member's name in lower case.
	Owner string
	// credential is nil for local mode's operator.
	credential *Credential
}

// LocalOperator is who a request without credentials is, in local mode.
var LocalOperator = Caller{Owner: Operator}

// IsMember reports whether the caller is anybody but the operator.
func (c Caller) IsMember() bool { return c.Owner != Operator }

// May returns nil if the caller has the scope.
func (c Caller) May(scope Scope) error {
	switch {
	case scope == Operate && c.IsMember():
		return problem.Forbidden.Errorf("only the operator may do this")
	case c.credential == nil || len(c.credential.Scopes) == 0 || slices.Contains(c.credential.Scopes, scope):
		return nil
	case scope == Account || scope == Operate:
		return problem.Forbidden.Errorf("a token with scopes may not do this; sign in instead")
	}
	return problem.Forbidden.Errorf("this token lacks the scope %q", scope)
}

type callerKey struct{}

// With returns a context that carries the caller.
func With(ctx context.Context, c Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}

// From returns the caller of a route that is not open.
func From(ctx context.Context) Caller { return ctx.Value(callerKey{}).(Caller) }
