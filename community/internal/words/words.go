// Package words checks the plain text that members type.
package words

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/newslett/newslett/pkg/problem"
)

// Line returns a field's value trimmed, if it is one short line.
func Line(field, value string) (string, error) {
	value = strings.TrimSpace(value)
	if value == "" || utf8.RuneCountInString(value) > 200 || strings.ContainsFunc(value, unicode.IsControl) {
		return "", problem.Invalid.Errorf("%s must be one line of 1 to 200 characters", field)
	}
	return value, nil
}

// Passage returns a post, a comment or a message trimmed, and with plain line ends.
func Passage(text string, maxBytes int) (string, error) {
	text = strings.TrimSpace(lineEnds.Replace(text))
	switch {
	case text == "":
		return "", problem.Invalid.Errorf("text must not be empty")
	case len(text) > maxBytes:
		return "", problem.TooLarge.Errorf("text is longer than the limit of %d bytes (max-text-bytes)", maxBytes)
	case strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }):
		return "", problem.Invalid.Errorf("text must hold no control characters but line ends and tabs")
	}
	return text, nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
