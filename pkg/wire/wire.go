// Package wire reads the varint formats of events and index segments.
package wire

import (
	"encoding/binary"
	"errors"
)

// AppendBytes appends a length and then the bytes.
func AppendBytes[T string | []byte](b []byte, value T) []byte {
	return append(binary.AppendUvarint(b, uint64(len(value))), value...)
}

// Reader consumes a buffer. After damage it returns zeros, and Err says so.
type Reader struct {
	rest    []byte
	damaged bool
}

// NewReader reads from b, and shares it with the results of Bytes.
func NewReader(b []byte) *Reader { return &Reader{rest: b} }

// More reports whether anything is left.
func (r *Reader) More() bool { return len(r.rest) > 0 }

// Err reports whether the buffer made sense.
func (r *Reader) Err() error {
	if r.damaged {
		return errors.New("the stored bytes are damaged")
	}
	return nil
}

// Uint reads what binary.AppendUvarint wrote.
func (r *Reader) Uint() uint64 {
	value, size := binary.Uvarint(r.rest)
	r.advance(size)
	return value
}

// Int reads what binary.AppendVarint wrote.
func (r *Reader) Int() int64 {
	value, size := binary.Varint(r.rest)
	r.advance(size)
	return value
}

// Below reads a number that must be less than limit.
func (r *Reader) Below(limit int) int {
	value := r.Uint()
	if value >= uint64(limit) {
		r.advance(0)
		return 0
	}
	return int(value)
}

// Count reads the number of items to come, each of at least one byte.
func (r *Reader) Count() int { return min(r.Below(len(r.rest)), len(r.rest)) }

// Bytes reads what AppendBytes wrote.
func (r *Reader) Bytes() []byte {
	size := r.Count()
	value := r.rest[:size:size]
	r.rest = r.rest[size:]
	return value
}

func (r *Reader) advance(size int) {
	if size <= 0 {
		r.rest, r.damaged = nil, true
		return
	}
	r.rest = r.rest[size:]
}
