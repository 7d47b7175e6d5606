package query

import (
	"strings"
	"testing"
)

func TestParseGroupsOperators(t *testing.T) {
	for _, tc := range []struct{ name, text, want string }{
		{"AND binds tighter", "eth OR btc AND nft", "(eth OR (btc AND nft))"},
		{"brackets win", "(eth OR btc) AND nft", "((eth OR btc) AND nft)"},
		{"NOT binds tightest", "NOT eth AND btc", "((NOT eth) AND btc)"},
		{"NOT between words", "eth not btc", "(eth AND (NOT btc))"},
		{"any letter case", "eth or btc And nft", "(eth OR (btc AND nft))"},
		{"side by side", "eth btc(nft OR dao)", "(eth AND btc AND (nft OR dao))"},
		{"minus", `eth -btc -"a b" -(c OR d) -title:e`, `(eth AND (NOT btc) AND (NOT "a b") AND (NOT (c OR d)) AND (NOT title:e))`},
		{"other spellings of minus", "!a –b title:-c d", "((NOT a) AND (NOT b) AND (NOT title:c) AND d)"},
		{"a lone dash or ampersand", "Johnson & Johnson - results", "(Johnson AND Johnson AND results)"},
		{"symbols for operators", "a || b && c", "(a OR (b AND c))"},
		{"quoted operators", `"and" OR "not"`, `("and" OR "not")`},
		{"curly quotes", "“rate cut” „zins“", `("rate cut" AND "zins")`},
		{"NEAR binds before NOT", "-a near/5 b c", "((NOT (a NEAR/5 b)) AND c)"},
		{"NEAR chains and groups", `(a OR "b c") NEAR/2 d* NEAR/0 e`, `((a OR "b c") NEAR/2 d* NEAR/0 e)`},
		{"near alone is a word", "near protocol", "(near AND protocol)"},
		{"a field covers a group", "intitle:(a OR -b) c", "((title:a OR (NOT title:b)) AND c)"},
		{"a space after a field", `Title: "a b" feed:or`, `(title:"a b" AND feed:or)`},
		{"exact forms", `=WHO title:="New York"`, `(=WHO AND title:="New York")`},
		{"dates", "after:2026-01-31 before:2026/2/1", "(after:2026-01-31 AND before:2026-02-01)"},
		{"colons that name no field", "Breaking: 10:30", "(Breaking: AND 10:30)"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got, err := Parse(tc.text, DefaultLimits)
			if err != nil || got.String() != tc.want {
				t.Errorf("Parse(%q) = %v, %v; want %s", tc.text, got, err, tc.want)
			}
		})
	}
}

func TestParseNamesThePositionAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		" ":                       "position 1: the query is empty",
		"eth AND":                 "position 5: AND needs something after",
		"eth AND OR btc":          "position 5: AND needs something after",
		"OR eth":                  "position 1: OR needs something before",
		"été (eth":                "position 5: this bracket is never closed",
		"eth)":                    "position 4: this bracket was never opened",
		"eth ()":                  "position 5: these brackets are empty",
		`a "b c`:                  "position 3: this quote is never closed",
		`a ""`:                    "position 3: \"\" has no letter",
		"a colour:red":            `position 3: unknown field "colour"`,
		"title:":                  "position 1: title: needs a value",
		"after:01/02/2026":        "position 7: \"01/02/2026\" is not a date",
		"site:example.com/news":   "position 6: site: takes a host name",
		`"a b"~5`:                 "position 6: ~ is not an operator",
		"wom*n":                   "position 1: * can only end a word",
		"a NEAR/x b":              "position 3: NEAR needs a distance",
		"a NEAR/1001 b":           "position 3: NEAR needs a distance",
		"a NEAR/3 (b AND c)":      "position 3: each side of NEAR",
		"a NEAR/3 -b":             "position 3: each side of NEAR",
		"a NEAR/3 title:b":        "position 3: each side of NEAR",
		"a NEAR/3 after:2026-1-1": "position 3: each side of NEAR",
	} {
		if _, err := Parse(text, DefaultLimits); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("Parse(%q) = %v, want %s…", text, err, want)
		}
	}
}

func TestParseHoldsToItsLimits(t *testing.T) {
	for setting, sized := range map[string]func(over int) string{
		"max-query-bytes": func(over int) string { return strings.Repeat("a", 16<<10+over) },
		"max-query-terms": func(over int) string { return strings.Repeat("a ", 1024+over) },
		"max-query-depth": func(over int) string { return strings.Repeat("(", 64+over) + "a" + strings.Repeat(")", 64+over) },
	} {
		if _, err := Parse(sized(0), DefaultLimits); err != nil {
			t.Errorf("at %s: %v", setting, err)
		}
		if _, err := Parse(sized(1), DefaultLimits); err == nil || !strings.Contains(err.Error(), setting) {
			t.Errorf("past %s: got %v", setting, err)
		}
	}
}

func TestParseNoticesAndMixedWithOr(t *testing.T) {
	for text, want := range map[string]bool{"a OR b c": true, "a AND b OR c": true, "a OR (b c)": false, "a OR b OR c": false} {
		if q, _ := Parse(text, DefaultLimits); q.MixesAndOr != want {
			t.Errorf("Parse(%q).MixesAndOr = %v", text, q.MixesAndOr)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`eth AND (btc OR -"a b*") title:(=WHO NEAR/3 x) after:2026-01-31 site:a.b feed:"x y" C++`)
	f.Fuzz(func(t *testing.T, text string) {
		q, err := Parse(text, DefaultLimits)
		if err != nil {
			return
		}
		again, err := Parse(q.String(), Limits{1 << 20, 1024, 4096})
		if err != nil || again.String() != q.String() || len(again.Terms) != len(q.Terms) {
			t.Fatalf("%q prints as %s, which reads back as %v, %v", text, q, again, err)
		}
	})
}
