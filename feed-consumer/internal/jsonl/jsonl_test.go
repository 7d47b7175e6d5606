package jsonl

import (
	"fmt"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
)

const clean = `{"title":"Café","text":"one\ntwo","authors":["A","B"],"published":"2026-01-13T10:00:00Z"}` + "\n" +
	`{"headline":1984,"short_description":"x","link":"https://n.example/","authors":"","category":"C","date":1768311000}` + "\n"

func readAll(text string) string {
	var all []string
	for e, err := range Read(iotest.OneByteReader(strings.NewReader(text))) {
		if err != nil {
			all = append(all, err.Error())
		} else {
			all = append(all, fmt.Sprintf("%s %q %s%v%v %d", e.Title, e.Text, e.Link, e.Authors, e.Categories, e.Published.Unix()))
		}
	}
	return strings.Join(all, "; ")
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	const want = `Café "one\ntwo" [A B][] 1768298400; 1984 "x" https://n.example/[][C] 1768311000`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"clean": clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "CR": strings.ReplaceAll(clean, "\n", "\r"),
		"BOM": "\ufeff" + clean, "UTF-16": utf16, "blank lines": "\n" + strings.ReplaceAll(clean, "\n", " \n\n"), "no last line end": strings.TrimSpace(clean),
	} {
		if got := readAll(text); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestABadLineIsNamedAndCostsOnlyItself(t *testing.T) {
	for line, want := range map[string]string{
		`{"title":"caf` + "\xe9" + `"}`: "not UTF-8", `{"title":"a"`: "not one whole JSON object", `{"name":"a"}`: "no title",
		`{"title":true}`: "title cannot be a JSON bool", `{"title":"a","link":"javascript:x"}`: "not an http", `{"title":"a","date":"soon"}`: "not a date",
	} {
		if got := readAll("\r\n" + line + "\r\n" + clean); !strings.HasPrefix(got, "line 2: ") || !strings.Contains(got, want) || !strings.Contains(got, "1984") {
			t.Errorf("%s: got %s", line, got)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(clean)
	f.Fuzz(func(t *testing.T, text string) {
		for e, err := range Read(strings.NewReader(text)) {
			if err == nil && e.Title+e.Text == "" {
				t.Errorf("an empty article from %q", text)
			}
		}
	})
}
