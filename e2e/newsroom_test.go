package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/api"
)

var (
	papers = []struct{ name, category string }{
		{"Harbour Post", "Local"}, {"Coastal Wire", "Agencies"}, {"Transit Weekly", "Transport"}, {"The Ledger", "Business"}, {"Grid & Power", "Energy"},
	}
	// leadStories are made up, as is everything here. The first runs in three papers.
	leadStories = [][2]string{
		{"Harbour ferry to run on batteries from spring", "The harbour ferry will swap its diesel engines for batteries in the spring, the port authority said on Monday. Charging takes eight minutes at each pier, and the crossing should be quieter and a little quicker.\nThe refit was first proposed six years ago. It stalled twice, once over the cost of a cable to the north pier and once over who would own the charging gear.\nFares will not change this year. A second boat is to follow if the first gets through a winter without trouble."},
		{"Grid operator clears a cable for charging at the north pier", "A new undersea cable will let ferries and tugs charge at the north pier without dimming the island. Work starts in March, and a battery on the quay will cover the peaks."},
		{"Shipyard wins an order for four electric ferries", "The yard will hire ninety welders to build the boats, whose batteries come from a plant up the river. It is the largest order there in a decade."},
		{"Night ferries return after a two-year break", "Late crossings resume on Fridays and Saturdays. The operator says that electric boats make them cheap enough to run half empty."},
		{"Central bank holds rates as house prices cool", "The central bank left interest rates unchanged and hinted at a rate cut later in the year. House prices fell for a third month."},
		{"Old ferry batteries get a second life in a school", "Packs that no longer hold enough charge for a crossing now store the power from a school's roof."},
	}
)

// newsroom follows five papers with six weeks of news, and one feed that fails.
func (n *newslett) newsroom(site *harness.Site) {
	items := make([][]harness.Item, len(papers))
	publish := func(paper int, title, text string, age time.Duration) {
		address := fmt.Sprintf("https://%s.example/%d", strings.ToLower(strings.NewReplacer(" ", "", "&", "").Replace(papers[paper].name)), len(items[paper]))
		items[paper] = append(items[paper], harness.Item{
			GUID: address, Link: address, Title: title, Content: "<p>" + strings.ReplaceAll(text, "\n", "</p><p>"), Published: time.Now().Add(-age),
		})
	}
	for i, lead := range leadStories {
		publish([]int{0, 4, 3, 2, 3, 0}[i], lead[0], lead[1], time.Duration(1+4*i)*47*time.Minute)
	}
	for paper := 1; paper <= 2; paper++ {
		publish(paper, leadStories[0][0], leadStories[0][1], time.Hour)
	}
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("council pier tide island crossing winter fares crew tender cable quay budget vote repair timetable storm survey trial route dock")
	for i := range 150 {
		random.Shuffle(len(words), func(a, b int) { words[a], words[b] = words[b], words[a] })
		age := 24*time.Hour + time.Duration(min(random.IntN(1000), 220+random.IntN(1000))*(1+i%2)/2)*time.Hour
		publish(min(random.IntN(5), random.IntN(6)), fmt.Sprintf("Ferry notes: %s and %s", words[0], words[1]), "Electric boats: "+strings.Join(words, ", ")+".", age)
	}
	for i, paper := range papers {
		n.follow(api.Feed{Name: paper.name, Category: paper.category, URL: site.Serve(fmt.Sprint("/paper/", i), harness.RSS(items[i]...))})
	}
	n.follow(api.Feed{Name: "Island Gazette", Category: "Local", URL: site.Answer("/gone", 503, "")})
}
