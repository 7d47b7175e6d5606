package snippet

import (
	"slices"
	"strings"
	"testing"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/index"
	"github.com/newslett/newslett/pkg/query"
)

func bracketed(s string, marks []api.Mark) string {
	runes := []rune(s)
	for _, m := range slices.Backward(marks) {
		runes = slices.Insert(slices.Insert(runes, m.End, ']'), m.Start, '[')
	}
	return string(runes)
}

func TestOnlyTheWordsThatMatchedAreMarked(t *testing.T) {
	filler := strings.Repeat("x ", 60)
	for _, tc := range []struct{ query, title, text, want string }{
		{"cafe", "Cafés", "Le 🙂 café\nouvre", "[Cafés] | Le 🙂 [café] ouvre"},
		{`"rate cut" rates`, "", "A cut, then rate cuts", " | A cut, then [rate cuts]"},
		{"=WHO OR (oil AND absent) -gas", "", "Who? The WHO, on oil", " | Who? The [WHO], on oil"},
		{"elan eth 1 fiord", "", "Élan, $ETH, ELAN, 1 and ﬁord", " | [Élan], [$ETH], [ELAN], [1] and [ﬁord]"},
		{"élan die", "", "Elan is dying", " | [Elan] is [dying]"},
		{"title:tide", "Tide", "tide", "[Tide] | tide"},
		{"a NEAR/1 b", "", "a x x x a x b", " | a x x x [a] x [b]"},
		{"東京 inst*", "", "明日は東京で instantly", " | 明日は[東京]で [instantly]"},
		{"oil gas", "", "oil " + filler + "oil and gas.", " | …x x x x x x x x [oil] and [gas]."},
		{"title:a", "a", filler, "[a] | " + strings.TrimSpace(filler[:80]) + "…"},
		{"a", "", "a" + strings.Repeat("-", 2000) + "a", " | [a]" + strings.Repeat("-", 999) + "…"},
	} {
		q, err := query.Parse(tc.query, query.DefaultLimits)
		if err != nil {
			t.Fatal(err)
		}
		passage, marks, titleMarks := bestPassage(&article.Article{Title: tc.title, Text: tc.text}, &index.Labels{}, q)
		if got := bracketed(tc.title, titleMarks) + " | " + bracketed(passage, marks); got != tc.want {
			t.Errorf("%s: got %q, want %q", tc.query, got, tc.want)
		}
	}
}
