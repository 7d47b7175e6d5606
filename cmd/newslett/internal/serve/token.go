package serve

import (
	"context"
	"fmt"

	"github.com/newslett/newslett/pkg/auth"
)

// Token is `newslett token`. It goes straight to the store, since whoever can
// read the data is the operator.
type Token struct {
	Storage
	Logging
	Revoke string `env:"-" placeholder:"TOKEN" help:"Revoke this token instead."`
}

// Run prints or revokes a token.
func (t *Token) Run(ctx context.Context) error {
	db, closeStore, err := t.open(ctx, t.Logger())
	if err != nil {
		return err
	}
	defer closeStore()
	if t.Revoke != "" {
		return auth.NewTokens(db).Revoke(ctx, t.Revoke)
	}
	token, err := auth.NewTokens(db).Issue(ctx, auth.Operator)
	if err == nil {
		fmt.Println(token)
	}
	return err
}
