package pages

import (
	"slices"

	"github.com/newslett/newslett/pkg/api"
)

// peopleFound is the answer to what has been typed of a name.
type peopleFound struct {
	Query string
	api.People
}

func circle(v *visit) error {
	var page struct {
		api.Friends
		Me    string
		Found peopleFound
		pager
	}
	page.Me = v.me.UserName
	if page.Found.Query = v.field("q"); page.Found.Query != "" {
		var err error
		if page.Found.People, err = v.api.FindPeople(v.ctx, page.Found.Query); err != nil {
			return err
		}
	}
	if v.inPlace() {
		return v.showPart("people", "people-found", page.Found)
	}
	if err := into(v.ctx, &page.Friends, v.api.Friends)(); err != nil {
		return err
	}
	const friendsPerPage = 50
	page.pager = v.pager("/people", friendsPerPage, len(page.Friends.Friends))
	page.Friends.Friends = page.Friends.Friends[page.From-1 : page.To]
	return v.show("people", page)
}

func online(friends []api.Person) []api.Person {
	const mostShown = 30
	present := slices.DeleteFunc(slices.Clone(friends), func(p api.Person) bool { return !p.Online })
	return present[:min(len(present), mostShown)]
}

func changeFriendship(v *visit) (err error) {
	if v.has("end") {
		err = v.api.Unfriend(v.ctx, v.req.PathValue("name"))
	} else {
		_, err = v.api.Befriend(v.ctx, v.req.PathValue("name"))
	}
	if err != nil {
		return err
	}
	return v.done(v.origin(), map[string]string{
		"ask": "Friend request sent.", "accept": "You are now friends.",
		"withdraw": "Request withdrawn.", "reject": "Request rejected.", "unfriend": "You are no longer friends.",
	}[v.field("begin")+v.field("end")])
}

// graph only frames the drawing: the script asks the API for each person as they are opened.
func graph(v *visit) error {
	person, err := v.api.Person(v.ctx, v.req.PathValue("name"))
	if err != nil {
		return err
	}
	return v.show("graph", person)
}
