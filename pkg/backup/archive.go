// Package backup copies a store to an archive while it is in use, and fills an
// empty store from one. It knows no collection by name but those it leaves out.
//
// An archive is a Zstandard stream, with that format's checksum, of BSON
// documents: a Header, and then steps, each followed by its documents. Doing the
// steps in order leaves a store as the original was at one instant.
package backup

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/pkg/format"
	"github.com/newslett/newslett/pkg/lease"
	"github.com/newslett/newslett/pkg/roster"
)

const magic = "newslett backup"

// Header says what an archive holds.
type Header struct {
	Magic   string        `bson:"magic"`
	Build   string        `bson:"build"`
	Started time.Time     `bson:"started"`
	Format  format.Record `bson:"format"`
	// Bytes is about the size of the documents, for showing progress.
	Bytes int64 `bson:"bytes"`
}

type action string

const (
	create action = "create" // followed by the collection's options
	insert action = "insert"
	remove action = "remove" // followed by documents of only an _id
	index  action = "index"  // followed by the indexes' specifications
	finish action = "finish"
)

type step struct {
	Action     action `bson:"action"`
	Collection string `bson:"collection,omitempty"`
	Documents  int    `bson:"documents"`
}

// Progress is told how many bytes of documents are done, of about how many.
type Progress func(done, total int64)

// A step holds about this much, so neither end needs more memory.
const (
	stepBytes     = 4 << 20
	stepDocuments = 4096
)

// isData is false for the collections that only running processes need, and for
// the format, which is in the header.
func isData(collection string) bool {
	switch collection {
	case format.Collection, lease.Collection, roster.Collection, "secret", marks:
		return false
	}
	return !strings.HasPrefix(collection, "system.")
}

type writer struct{ *zstd.Encoder }

func newWriter(to io.Writer, h Header) (writer, error) {
	compressor, err := zstd.NewWriter(to, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(true))
	if err != nil {
		return writer{}, err
	}
	w := writer{compressor}
	return w, w.encode(h)
}

func (w writer) encode(value any) error {
	document, err := bson.Marshal(value)
	if err == nil {
		_, err = w.Write(document)
	}
	return err
}

func (w writer) step(a action, collection string, documents ...bson.Raw) error {
	if len(documents) == 0 && a != finish {
		return nil
	}
	err := w.encode(step{a, collection, len(documents)})
	for i := 0; err == nil && i < len(documents); i++ {
		_, err = w.Write(documents[i])
	}
	return err
}

// Archive is one that is being read.
type Archive struct {
	Header
	in *bufio.Reader
}

// Open reads an archive's header, and refuses one that is too new.
func Open(from io.Reader) (*Archive, error) {
	// With no goroutines of its own, it needs no closing.
	decompressor, err := zstd.NewReader(from, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	a := &Archive{in: bufio.NewReader(decompressor)}
	if err := a.decode(&a.Header); errors.Is(err, zstd.ErrMagicMismatch) || err == nil && a.Magic != magic {
		return nil, errors.New("this is not a file as `newslett backup` wrote it")
	} else if err != nil {
		return nil, damaged(err)
	}
	return a, a.Format.Check()
}

func damaged(cause error) error { return fmt.Errorf("the backup is damaged or cut short: %w", cause) }

func (a *Archive) document() (bson.Raw, error) {
	const smallest, largest = 5, 17 << 20
	length, err := a.in.Peek(4)
	if err != nil {
		return nil, err
	}
	size := binary.LittleEndian.Uint32(length)
	if size < smallest || size > largest {
		return nil, fmt.Errorf("a document of %d bytes", size)
	}
	document := make(bson.Raw, size)
	if _, err := io.ReadFull(a.in, document); err != nil {
		return nil, err
	}
	return document, document.Validate()
}

func (a *Archive) decode(into any) error {
	document, err := a.document()
	if err != nil {
		return err
	}
	return bson.Unmarshal(document, into)
}

// each visits the steps. The checksum comes last, so only a nil error says that they were sound.
func (a *Archive) each(progress Progress, visit func(step, []bson.Raw) error) error {
	for done := int64(0); ; {
		var s step
		if err := a.decode(&s); err != nil {
			return damaged(err)
		}
		if s.Action == finish {
			break
		}
		var documents []bson.Raw
		for range s.Documents {
			document, err := a.document()
			if err != nil {
				return damaged(err)
			}
			documents, done = append(documents, document), done+int64(len(document))
		}
		if err := visit(s, documents); err != nil {
			return err
		}
		progress(done, a.Bytes)
	}
	if _, err := a.in.ReadByte(); err == nil {
		return damaged(errors.New("more follows its end"))
	} else if err != io.EOF {
		return damaged(err)
	}
	return nil
}

// Verify reads the archive to its end.
func (a *Archive) Verify(progress Progress) error {
	return a.each(progress, func(step, []bson.Raw) error { return nil })
}
