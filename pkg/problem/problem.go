// Package problem holds the errors that are the caller's to fix. Their text is
// shown to people; every other error is logged and stays private.
package problem

import "fmt"

// Kind says what sort of mistake was made. The HTTP layer maps it to a status.
type Kind int

const (
	Invalid Kind = iota + 1
	Unauthorized
	Forbidden
	NotFound
	Conflict
	TooLarge
	TooMany
	Unavailable
)

// Error tells a person what to fix.
type Error struct {
	Kind   Kind
	Detail string
}

func (e *Error) Error() string { return e.Detail }

// Errorf returns a problem of this kind.
func (k Kind) Errorf(format string, args ...any) error {
	return &Error{Kind: k, Detail: fmt.Sprintf(format, args...)}
}
