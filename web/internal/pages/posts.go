package pages

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/web/internal/view"
)

const (
	postsPerPage = 10
	// commentsShown is how many a post has under it in a list.
	commentsShown = 3
	// offlineShown is how many friends who are away the home page names.
	offlineShown = 10
)

// shortened leaves each post its last few comments.
func shortened(list api.Posts) api.Posts {
	for i, p := range list.Posts {
		if earlier := len(p.Comments) - commentsShown; earlier > 0 {
			list.Posts[i].Comments, list.Posts[i].EarlierComments = p.Comments[earlier:], true
		}
	}
	return list
}

// timeline is a member's home.
func timeline(v *visit) error {
	page := struct {
		Me       *api.Profile
		Timeline api.Posts
		api.Friends
		Online, Offline []api.Person
		MoreOffline     int
		Recommended     api.Recommendations
		Trouble         string
		Found           peopleFound
	}{Me: v.me}
	err := together(into(v.ctx, &page.Friends, v.api.Friends), func() error {
		posts, err := v.api.Timeline(v.ctx, postsPerPage, v.field("cursor"))
		page.Timeline = shortened(posts)
		return err
	}, func() (err error) {
		if page.Recommended, err = v.api.Recommendations(v.ctx, 0); err != nil { // the timeline is worth having without them
			page.Trouble = view.Sentence(v.problem(err).Detail)
		}
		return nil
	})
	if err != nil {
		return err
	}
	page.Online = online(page.Friends.Friends)
	offline := slices.DeleteFunc(slices.Clone(page.Friends.Friends), func(p api.Person) bool { return p.Online })
	page.Offline, page.MoreOffline = offline[:min(len(offline), offlineShown)], max(0, len(offline)-offlineShown)
	return v.show("timeline", page)
}

func recommendations(v *visit) (err error) {
	var recommended api.Recommendations
	if v.req.Method == http.MethodPost {
		recommended, err = v.api.RecommendOthers(v.ctx)
	} else {
		recommended, err = v.api.Recommendations(v.ctx, 0)
	}
	if err != nil {
		return err
	}
	return v.replaceOrReturn("timeline", "recommended", recommended)
}

func wall(v *visit) (err error) {
	var page struct {
		api.PersonDetail
		Wall api.Posts
	}
	if page.PersonDetail, err = v.api.Person(v.ctx, v.req.PathValue("name")); err != nil {
		return err
	}
	if page.Visible {
		posts, err := v.api.Wall(v.ctx, page.UserName, postsPerPage, v.field("cursor"))
		if err != nil {
			return err
		}
		page.Wall = shortened(posts)
	}
	return v.show("wall", page)
}

// written returns a text area's content with the line ends that the API counts.
func (v *visit) written(name string) string { return strings.ReplaceAll(v.field(name), "\r\n", "\n") }

// addPost writes on the wall in the path, unless the form chooses another.
func addPost(v *visit) error {
	name := v.req.PathValue("name")
	if v.has("wall") {
		name = v.field("wall")
	}
	added, err := v.api.AddPost(v.ctx, name, api.NewPost{Text: v.written("text"), ArticleID: uint32(v.number("article"))})
	if err != nil {
		return err
	}
	if v.has("article") {
		return v.done("/people/"+url.PathEscape(added.Wall), "Shared.")
	}
	return v.replaceOrReturn("post", "post", added)
}

func showPost(v *visit) error {
	id, err := v.id(63)
	if err != nil {
		return err
	}
	found, err := v.api.Post(v.ctx, int64(id))
	if err != nil {
		return err
	}
	if v.inPlace() {
		return v.showPart("post", "comments", found)
	}
	return v.show("post", found)
}

func changePost(v *visit) error {
	id, err := v.id(63)
	if err != nil {
		return err
	}
	switch {
	case v.has("delete"):
		if err := v.api.RemovePost(v.ctx, int64(id)); err != nil || v.inPlace() {
			return err
		}
		return v.done("/", "Post deleted.")
	case v.has("uncomment"):
		comment, _ := strconv.ParseInt(v.field("uncomment"), 10, 64) // no comment has the id 0
		err = v.api.RemoveComment(v.ctx, int64(id), comment)
	default:
		_, err = v.api.AddComment(v.ctx, int64(id), v.written("text"))
	}
	if err != nil {
		return err
	}
	if v.inPlace() {
		return showPost(v)
	}
	return v.goTo(v.origin())
}
