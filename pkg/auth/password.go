package auth

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"github.com/newslett/newslett/pkg/problem"
)

// Password is an argon2id hash, with the costs that made it, so that they can rise.
type Password struct {
	Salt      []byte `bson:"salt"`
	Hash      []byte `bson:"argon2id"`
	Passes    uint32 `bson:"passes"`
	MemoryKiB uint32 `bson:"memoryKiB"`
}

// hashing caps the memory that passwords can take at once.
var hashing = make(chan struct{}, 4)

func withHashing(ctx context.Context, work func() error) error {
	select {
	case hashing <- struct{}{}:
		defer func() { <-hashing }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// blankPassword matches nothing, but takes as long to check as any other.
func blankPassword() Password {
	return Password{Salt: []byte(rand.Text()), Passes: 2, MemoryKiB: 19 << 10}
}

// NewPassword checks and hashes a password.
func NewPassword(ctx context.Context, text string) (Password, error) {
	p := blankPassword()
	if length := utf8.RuneCountInString(text); length < 8 || length > 256 {
		return p, problem.Invalid.Errorf("password must have 8 to 256 characters")
	}
	err := withHashing(ctx, func() error {
		p.Hash = p.derive(text)
		return nil
	})
	return p, err
}

// derive normalises first, since keyboards differ in how they encode an accent.
func (p Password) derive(text string) []byte {
	return argon2.IDKey(norm.NFC.Bytes([]byte(text)), p.Salt, p.Passes, p.MemoryKiB, 1, 32)
}

func (p Password) matches(text string) bool {
	return subtle.ConstantTimeCompare(p.derive(text), p.Hash) == 1
}
