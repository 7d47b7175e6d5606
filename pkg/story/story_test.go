package story

import (
	"strings"
	"testing"
	"time"

	"github.com/newslett/newslett/pkg/article"
)

const (
	lead = "The harbour board voted on Monday to dredge the northern channel, which has silted up since the storms of last winter.\n"
	rest = "Work will start in May and last for eleven weeks.\nThe board expects to spend 4.5 million on it, most of which is a grant."
	news = lead + rest
	note = "Qtly div 15 cts vs 15 cts prior\nPay April 30\nRecord April 15"
)

var noon = time.Date(2026, 5, 1, 12, 0, 0, 0, time.UTC)

type log struct {
	Memory
	last article.ID
}

func (l *log) add(a article.Article) article.ID {
	if l.last++; a.Published.IsZero() {
		a.Published = noon
	}
	a.ID, a.Arrived = l.last, a.Published
	return l.Add(&a, PrintOf(&a))
}

func TestCopiesAreToldFromOtherStories(t *testing.T) {
	for _, tc := range []struct {
		name                       string
		title, text, title2, text2 string
		want                       bool
	}{
		{"another headline", "Dredging", news, "Channel to reopen", news, true},
		{"a byline", "Dredging", news, "Other", "By Staff Writer\n" + news, true},
		{"a byline that runs on", "Dredging", "By Staff Writer " + lead, "Other", lead, true},
		{"two bylines", "Dredging", "By the desk\n" + news, "Dredging", "By our staff\n" + news, true},
		{"only the start", "Dredging", news, "Other", lead + "Work will start in…", true},
		{"other letter case and quotes", "Dredging", "“" + news + "”", "DREDGING", strings.ToUpper(news), true},
		{"a word mended", "Dredging", news, "Dredging", strings.Replace(news, "expects", "plans", 1), true},
		{"a short note, updated", "Acme sets payout", note, "UPDATE: Acme sets payout", note, true},
		{"Japanese", "港", "港湾局は月曜日、北側の水路を浚渫することを決めた。工事は五月に始まる。", "別の見出し", "港湾局は月曜日、北側の水路を浚渫することを決めた。", true},
		{"a long headline alone", "Harbour board votes to dredge the channel", "", "Harbour board votes to dredge the channel", "", true},
		{"two companies' notes", "Acme sets payout", note, "Bolt sets payout", note, false},
		{"two companies in one template", "Results", "Acme beat forecasts in a quarter that its board called the best of the year.\n" + news, "Results", "Bolt beat forecasts in a quarter that its board called the best of the year.\n" + news, false},
		{"another number", "Dredging", news, "Dredging", strings.Replace(news, "4.5", "6.5", 1), false},
		{"another word, under another headline", "Cots recalled", news + " It recalled cots.", "Prams recalled", news + " It recalled prams.", false},
		{"a new lead on the old text", "Dredging", news, "Dredging halted", "A court stopped the work on Friday after the pilots complained of it. " + news, false},
		{"a short new lead and a new headline", "Dredging", news, "Court steps in", "A court stopped the work. " + news, false},
		{"another ending", "Dredging", lead + "The board has filed for bankruptcy.", "Dredging", lead + "The board will meet again on the first Monday of the month to hear the pilots.", false},
		{"the same digits in another order", "Dredging", news, "Dredging", strings.Replace(news, "4.5", "5.4", 1), false},
		{"the same words in another order", "Acme buys Bolt", note, "Bolt buys Acme", note, false},
		{"a long byline", "Dredging", news, "Other", "By a staff writer of the evening paper\n" + news, true},
		{"a short headline alone", "Market update", "", "Market update", "", false},
		{"nothing at all", "", "", "", "", false},
	} {
		t.Run(tc.name, func(t *testing.T) {
			a, b := article.Article{Source: 1, Title: tc.title, Text: tc.text}, article.Article{Source: 2, Title: tc.title2, Text: tc.text2}
			for _, order := range [][]article.Article{{a, b}, {b, a}} {
				var l log
				if l.add(order[0]); l.add(order[1]) == 1 != tc.want {
					t.Errorf("with %q first, grouped is not %v", order[0].Title, tc.want)
				}
			}
		})
	}
}

func TestWhatAFeedRepeatsSaysNothing(t *testing.T) {
	var l log
	for i, step := range []struct {
		article.Article
		want article.ID
	}{
		{article.Article{Source: 1, Title: "Episode 1", Text: news}, 0},
		{article.Article{Source: 1, Title: "Episode 2", Text: news}, 0},
		{article.Article{Source: 2, Title: "Episode 3", Text: news}, 0},
		{article.Article{Source: 2, Title: "Episode 2", Text: news}, 2},
		{article.Article{Source: 1, Title: "a", Link: "https://news.example/live"}, 0},
		{article.Article{Source: 2, Title: "b", Link: "http://www.news.example/live/?utm_source=x"}, 5},
		{article.Article{Source: 1, Title: "c", Link: "https://news.example/live"}, 0},
		{article.Article{Source: 3, Title: "d", Link: "https://news.example/live"}, 0},
		{article.Article{Source: 1, Title: "e", Link: "https://news.example/"}, 0},
		{article.Article{Source: 2, Title: "f", Link: "https://news.example/"}, 0},
		{article.Article{Source: 1, Title: "The service is down", Text: "We are looking into it."}, 0},
		{article.Article{Source: 1, Title: "The service is down", Text: "We are looking into it."}, 0},
	} {
		if got := l.add(step.Article); got != step.want {
			t.Errorf("article %d is a copy of %d, want %d", i+1, got, step.want)
		}
	}
}

func TestACopyIsTiedToWhatEverybodySeesWithinTheWindow(t *testing.T) {
	var l log
	for i, step := range []struct {
		public bool
		day    int
		want   article.ID
	}{{false, 0, 0}, {false, 0, 1}, {true, 1, 2}, {false, 2, 3}, {true, 3, 3}, {true, 4, 3}, {true, 5, 0}, {true, 6, 7}} {
		if got := l.add(article.Article{Source: uint32(i), Text: news, Public: step.public, Published: noon.AddDate(0, 0, step.day)}); got != step.want {
			t.Errorf("article %d is a copy of %d, want %d", i+1, got, step.want)
		}
	}
}

func TestAForgottenArticleHasNoCopies(t *testing.T) {
	var l log
	l.add(article.Article{Source: 1, Link: "https://news.example/kept"})
	l.add(article.Article{Source: 1, Text: news})
	l.Forget(1)
	if byText, byLink := l.add(article.Article{Source: 2, Text: news}), l.add(article.Article{Source: 2, Link: "https://news.example/kept"}); byText != 0 || byLink != 1 {
		t.Errorf("they are copies of %d and %d, want 0 and 1", byText, byLink)
	}
}
