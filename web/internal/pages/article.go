package pages

import (
	"strconv"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/web/internal/view"
)

type articlePage struct {
	api.FullArticle
	Minutes  int
	FeedLink string
	// Address is the one to share: the original's, if it has one.
	Address string
	// Me is nil for the operator, who can neither like nor share.
	Me      *api.Profile
	Like    api.Story
	Friends api.Friends
}

// CategoryLink finds the articles of a category.
func (articlePage) CategoryLink(name string) string {
	return filter{Query: "category:" + quoted(name)}.Link()
}

// id returns the number in the path.
func (v *visit) id(bits int) (uint64, error) {
	id, err := strconv.ParseUint(v.req.PathValue("id"), 10, bits)
	if err != nil {
		return 0, errNoPage
	}
	return id, nil
}

func readArticle(v *visit) error {
	id, err := v.id(32)
	if err != nil {
		return err
	}
	page := articlePage{Like: api.Story{ID: uint32(id)}}
	calls := []func() error{func() (err error) {
		page.FullArticle, err = v.api.Article(v.ctx, uint32(id))
		return err
	}}
	if !v.me.Operator {
		page.Me, calls = v.me, append(calls, into(v.ctx, &page.Friends, v.api.Friends), func() error {
			liked, err := v.api.Liked(v.ctx, uint32(id))
			page.Like.Liked = liked[uint32(id)]
			return err
		})
	}
	if err := together(calls...); err != nil {
		return err
	}
	const bytesAMinute = 1400 // unlike words, that holds for Chinese too
	page.Minutes, page.FeedLink = len(page.Text)/bytesAMinute, filter{Feed: page.Feed}.Link()
	if page.Address = page.Link; view.Host(page.Link) == "" {
		page.Address = v.BaseURL + v.req.URL.Path
	}
	return v.show("article", page)
}

func changeLike(v *visit) error {
	id, err := v.id(32)
	if err != nil {
		return err
	}
	story, change := api.Story{ID: uint32(id), Liked: v.has("like")}, v.api.Unlike
	if story.Liked {
		change = v.api.Like
	}
	if err := change(v.ctx, story.ID); err != nil {
		return err
	}
	return v.replaceOrReturn("article", "like", story)
}

func listLikes(v *visit) error {
	likes, err := v.api.Likes(v.ctx, pageSize, v.field("cursor"))
	if err != nil {
		return err
	}
	return v.show("likes", likes)
}
