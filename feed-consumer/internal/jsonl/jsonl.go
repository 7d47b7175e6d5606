// Package jsonl reads articles from JSON Lines, one line at a time.
package jsonl

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/newslett/newslett/feed-consumer/internal/dates"
	"github.com/newslett/newslett/feed-consumer/internal/feed"
	"github.com/newslett/newslett/feed-consumer/internal/ingest"
	"github.com/newslett/newslett/feed-consumer/internal/markup"
)

// maxLine leaves room for the longest text with every character escaped.
const maxLine = 8 << 20

// LineError is the fault of one line. The lines after it are still read.
type LineError struct {
	Line  int
	Cause error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Cause) }

// Read yields each line's entry, or a *LineError. Any other error is the last.
func Read(r io.Reader) iter.Seq2[*feed.Entry, error] {
	return func(yield func(*feed.Entry, error) bool) {
		lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
		lines.Buffer(make([]byte, 64<<10), maxLine)
		lines.Split(splitLines)
		number := 1
		for ; lines.Scan(); number++ {
			line := bytes.Trim(lines.Bytes(), " \t\x1a\ufeff")
			if len(line) == 0 {
				continue
			}
			entry, err := parse(line)
			if err != nil {
				err = &LineError{number, err}
			}
			if !yield(entry, err) {
				return
			}
		}
		if errors.Is(lines.Err(), bufio.ErrTooLong) {
			yield(nil, fmt.Errorf("line %d is longer than the limit of 8 MiB; each article must be on its own line", number))
		} else if lines.Err() != nil {
			yield(nil, fmt.Errorf("the upload broke off at line %d: %w", number, lines.Err()))
		}
	}
}

// splitLines is bufio.ScanLines that also ends a line at a lone CR.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	advance, line, err = bufio.ScanLines(data, atEOF)
	if advance == 0 && len(data) > 0 {
		line = data[:len(data)-1] // an LF may yet follow the last byte
	}
	if cr := bytes.IndexByte(line, '\r'); cr >= 0 {
		return cr + 1, line[:cr], nil
	} else if advance == 0 {
		return 0, nil, nil
	}
	return advance, line, err
}

type record struct {
	ID               scalar
	Title, Headline  scalar
	Text             scalar
	ShortDescription scalar `json:"short_description"`
	Link, URL        string
	Language         string
	Category         names
	Authors, Author  names
	Published, Date  scalar
}

func parse(line []byte) (*feed.Entry, error) {
	var r record
	if !utf8.Valid(line) {
		return nil, errors.New("it is not UTF-8; save the file as UTF-8")
	}
	if line[0] != '{' {
		return nil, errors.New("it is not a JSON object; write one object on each line, with no array around them")
	}
	if err := json.Unmarshal(line, &r); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return nil, fmt.Errorf("%s cannot be a JSON %s", strings.ToLower(wrong.Field), wrong.Value)
		}
		return nil, fmt.Errorf("it is not one whole JSON object: %w", err)
	}
	link := strings.TrimSpace(cmp.Or(r.Link, r.URL))
	e := &feed.Entry{
		GUID: string(r.ID), Link: markup.Link(nil, link), Language: r.Language,
		Title:   markup.OneLine(markup.Plain(string(cmp.Or(r.Title, r.Headline)))),
		Text:    markup.Plain(string(cmp.Or(r.Text, r.ShortDescription))),
		Authors: slices.Concat(r.Authors, r.Author), Categories: r.Category,
	}
	switch {
	case e.Title == "" && e.Text == "":
		return nil, errors.New("it has no title, headline, text or short_description")
	case len(e.Text) > ingest.MaxText:
		return nil, errors.New("its text is longer than the limit of 1 MiB")
	case link != "" && e.Link == "":
		return nil, fmt.Errorf("its link %.80q is not an http:// or https:// address", link)
	}
	var err error
	if written := strings.TrimSpace(string(cmp.Or(r.Published, r.Date))); written != "" {
		e.Published, err = dates.Parse(fmt.Sprintf("%.80s", written))
	}
	return e, err
}

// scalar is a string, or a number as it was written.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if data[0] == '-' || '0' <= data[0] && data[0] <= '9' {
		*s = scalar(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(s))
}

// names is one name, or an array of them.
type names []string

func (n *names) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	var written []scalar
	err := json.Unmarshal(data, &written)
	for _, name := range written[:min(len(written), feed.MaxLabels)] {
		if name := markup.OneLine(markup.Plain(string(name))); name != "" {
			*n = append(*n, name)
		}
	}
	return err
}
