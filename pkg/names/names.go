// Package names says whose a channel or a device is. A member's start with the
// member's user name and a dot; all others are the operator's.
package names

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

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

var validChannel = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_.:@-]{0,127}$`)

// CheckChannel says whether a channel can have the name.
func CheckChannel(name string) error {
	if !validChannel.MatchString(name) {
		return problem.Invalid.Errorf("a channel's name must be 1 to 128 letters, digits and _ . : @ -, and start with a letter, a digit or _")
	}
	return nil
}

// CheckDevice says whether a device, or one of its services, can have the name.
func CheckDevice(name string) error {
	const maxBytes = 128
	if slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return part == "." || part == ".." }) {
		return problem.Invalid.Errorf("a device or a service cannot be named . or .., for no address could reach it")
	}
	if name == "" || len(name) > maxBytes || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return problem.Invalid.Errorf("the name of a device or a service must be 1 to %d bytes of UTF-8, with no control characters", maxBytes)
	}
	return nil
}

// Channel is Member for a channel, which the operator may use only if it is no member's.
func Channel(ctx context.Context, accounts *auth.Accounts, caller auth.Caller, name string) (string, error) {
	if err := CheckChannel(name); err != nil {
		return "", err
	}
	member, err := Member(ctx, accounts, caller, name)
	if err == nil && member != "" && !caller.IsMember() {
		err = problem.Forbidden.Errorf("channels that start with %q are a member's", member+".")
	}
	return member, err
}

// Own returns what Member gives for the caller's own names.
func Own(caller auth.Caller) string {
	if caller.IsMember() {
		return caller.Owner
	}
	return ""
}
