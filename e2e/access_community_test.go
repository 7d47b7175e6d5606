package e2e

import (
	"fmt"
	"image"
	"image/png"
	"strings"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/storetest"
)

func communityAccess(c cast) []accessRow {
	var spare api.Token
	storetest.Must(c.owner.t, c.owner.Call(c.owner.ctx, "POST", tokensPath, api.TokenRequest{Name: "spare", Scopes: []string{"read"}}, &spare))
	owner, friend, ctx := member{c.owner, "owner"}, member{c.operator.signUp("friend"), "friend"}, c.owner.ctx
	third := member{c.operator.signUp("third"), "third"}
	owner.befriend(friend, third)
	postID := owner.write(owner, "a")
	post := fmt.Sprint("~/posts/", postID)
	comment := fmt.Sprint(post, "/comments/", must(owner.AddComment(ctx, postID, "a")).ID)
	chat := "~/chats/" + owner.bring(friend, "")
	invitation := func(from member, into string) string {
		return "~/chats/invitations/" + must(from.InviteToChat(ctx, api.ChatInvite{UserName: "owner", Chat: into})).ID
	}
	friend.befriend(third)
	accepted, declined := invitation(third, third.bring(friend, "")), invitation(third, "")
	var picture strings.Builder
	storetest.Must(owner.t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
	owner.add("kept", "liked", "tide")
	like := fmt.Sprint("~/likes/", owner.idOf("liked"))
	return []accessRow{
		{"GET ~/friends", "", "", [5]int{401, 200, 200, 200, 403}},
		{"PUT ~/friends/{userName}", "~/friends/friend", "", [5]int{401, 200, 200, 403, 403}},
		{"GET ~/people", "~/people?q=test", "", [5]int{401, 200, 200, 200, 403}},
		{"GET ~/people/{userName}", "~/people/owner", "", [5]int{401, 200, 200, 200, 403}},
		{"GET ~/people/{userName}/graph", "~/people/owner/graph", "", [5]int{401, 403, 200, 200, 403}},
		{"PUT ~/pictures", "", picture.String(), [5]int{401, 200, 200, 403, 403}},
		{"GET ~/pictures/{userName}", "~/pictures/owner", "", [5]int{401, 200, 200, 200, 200}},
		{"DELETE ~/pictures", "", "", [5]int{401, 204, 204, 403, 403}},

		{"GET ~/timeline", "", "", [5]int{401, 200, 200, 200, 403}},
		{"GET ~/walls/{userName}", "~/walls/owner", "", [5]int{401, 403, 200, 200, 403}},
		{"POST ~/walls/{userName}", "~/walls/owner", `{"text":"a"}`, [5]int{401, 403, 201, 403, 403}},
		{"GET ~/posts/{id}", post, "", [5]int{401, 404, 200, 200, 403}},
		{"POST ~/posts/{id}/comments", post + "/comments", `{"text":"a"}`, [5]int{401, 404, 201, 403, 403}},
		{"DELETE ~/posts/{id}/comments/{comment}", comment, "", [5]int{401, 404, 204, 403, 403}},
		{"DELETE ~/posts/{id}", post, "", [5]int{401, 404, 204, 403, 403}},

		{"PUT ~/likes/{articleId}", like, "", [5]int{401, 404, 204, 403, 403}},
		{"GET ~/likes", "", "", [5]int{401, 200, 200, 200, 403}},
		{"GET ~/likes/ids", "", "", [5]int{401, 200, 200, 200, 403}},
		{"GET ~/recommendations", "", "", [5]int{401, 200, 200, 200, 403}},
		{"POST ~/recommendations", "", "", [5]int{401, 200, 200, 403, 403}},
		{"DELETE ~/likes/{articleId}", like, "", [5]int{401, 204, 204, 403, 403}},

		{"GET ~/chats", "", "", [5]int{401, 200, 200, 403, 403}},
		{"GET ~/chats/socket", "", "", [5]int{401, 101, 101, 403, 403}},
		{"GET ~/chats/stream", "", "", [5]int{401, 200, 200, 403, 403}},
		{"POST ~/chats/invitations", "", `{"userName":"third"}`, [5]int{401, 403, 201, 403, 403}},
		{"PUT ~/chats/invitations/{id}", accepted, "", [5]int{401, 404, 200, 403, 403}},
		{"DELETE ~/chats/invitations/{id}", declined, "", [5]int{401, 404, 204, 403, 403}},
		{"GET ~/chats/{id}", chat, "", [5]int{401, 404, 200, 403, 403}},
		{"POST ~/chats/{id}/messages", chat + "/messages", `{"text":"a"}`, [5]int{401, 404, 201, 403, 403}},
		{"GET ~/chats/{id}/messages", chat + "/messages", "", [5]int{401, 404, 200, 403, 403}},
		{"PUT ~/chats/{id}/read", chat + "/read", "", [5]int{401, 404, 204, 403, 403}},
		{"DELETE ~/chats/{id}", chat, "", [5]int{401, 404, 204, 403, 403}},
		{"DELETE ~/friends/{userName}", "~/friends/friend", "", [5]int{401, 204, 204, 403, 403}},

		{"GET ~/members", "", "", [5]int{401, 403, 403, 403, 200}},
		{"PATCH ~/members/{userName}", "~/members/friend", `{"disabled":true}`, [5]int{401, 403, 403, 403, 204}},
		{"DELETE ~/members/{userName}", "~/members/nobody", "", [5]int{401, 403, 403, 403, 404}},
		{"GET ~/invitations", "", "", [5]int{401, 403, 403, 403, 200}},
		{"DELETE ~/invitations/{id}", "~/invitations/x", "", [5]int{401, 403, 403, 403, 404}},
		{"POST ~/invitations/interests", "", `{"token":"` + must(c.operator.Invite(ctx)).Token + `"}`, [5]int{200, 200, 200, 200, 200}},
		{"POST ~/accounts", "", `{}`, [5]int{400, 400, 400, 400, 400}},
		{"POST ~/sessions", "", `{"userName":"owner","password":"` + password + `"}`, [5]int{200, 200, 200, 200, 200}},
		{"GET ~/sessions/link/{secret}", "~/sessions/link/x", "", [5]int{404, 404, 404, 404, 404}},
		{"GET ~/me", "", "", [5]int{401, 200, 200, 200, 200}},
		{"PATCH ~/me", "", `{}`, [5]int{401, 200, 200, 403, 403}},
		{"GET ~/interests", "", "", [5]int{401, 200, 200, 200, 200}},
		{"POST ~/invitations", "", "", [5]int{401, 403, 403, 403, 201}},
		{"GET ~/tokens", "", "", [5]int{401, 200, 200, 403, 200}},
		{"POST ~/tokens", "", `{"name":"a","scopes":["read"]}`, [5]int{401, 201, 201, 403, 201}},
		{"DELETE ~/tokens/{id}", "~/tokens/" + spare.ID, "", [5]int{401, 404, 204, 403, 404}},
		{"DELETE ~/sessions", "", "", [5]int{401, 204, 204, 403, 204}},
	}
}
