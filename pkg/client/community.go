package client

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"

	"github.com/newslett/newslett/pkg/api"
)

// apiPath joins segments, of which each stays one whatever it holds.
func apiPath(segments ...any) string {
	path := api.Prefix
	for _, segment := range segments {
		path += "/" + url.PathEscape(fmt.Sprint(segment))
	}
	return path
}

// pageOf asks for the page after a cursor, or the first. A limit of 0 is the route's default.
func pageOf(path string, limit int, cursor string) string {
	if limit == 0 {
		return withQuery(path, "cursor", cursor)
	}
	return withQuery(path, "cursor", cursor, "limit", strconv.Itoa(limit))
}

// SignUp makes an account, and returns its first session.
func (c *Client) SignUp(ctx context.Context, form api.SignUp) (api.Secret, error) {
	return call[api.Secret](ctx, c, "POST", apiPath("accounts"), form)
}

// SignIn returns a new session.
func (c *Client) SignIn(ctx context.Context, form api.SignIn) (api.Secret, error) {
	return call[api.Secret](ctx, c, "POST", apiPath("sessions"), form)
}

// SignOut ends the client's session.
func (c *Client) SignOut(ctx context.Context) error {
	return c.Call(ctx, "DELETE", apiPath("sessions"), nil, nil)
}

// Me returns the caller's profile.
func (c *Client) Me(ctx context.Context) (api.Profile, error) {
	return call[api.Profile](ctx, c, "GET", apiPath("me"), nil)
}

// ChangeMe changes the caller's profile or password.
func (c *Client) ChangeMe(ctx context.Context, change api.ProfileChange) (api.Profile, error) {
	return call[api.Profile](ctx, c, "PATCH", apiPath("me"), change)
}

// Interests lists the categories to choose from. Before sign-up in public mode, it takes an invitation.
func (c *Client) Interests(ctx context.Context, invite string) (api.Interests, error) {
	if invite != "" {
		return call[api.Interests](ctx, c, "POST", apiPath("invitations", "interests"), api.Secret{Token: invite})
	}
	return call[api.Interests](ctx, c, "GET", apiPath("interests"), nil)
}

// Tokens lists the caller's API tokens.
func (c *Client) Tokens(ctx context.Context) ([]api.Token, error) {
	return call[[]api.Token](ctx, c, "GET", apiPath("tokens"), nil)
}

// MakeToken makes an API token.
func (c *Client) MakeToken(ctx context.Context, request api.TokenRequest) (api.Token, error) {
	return call[api.Token](ctx, c, "POST", apiPath("tokens"), request)
}

// RevokeToken ends an API token.
func (c *Client) RevokeToken(ctx context.Context, id string) error {
	return c.Call(ctx, "DELETE", apiPath("tokens", id), nil, nil)
}

// Invitations lists those that can still be used.
func (c *Client) Invitations(ctx context.Context) ([]api.Invitation, error) {
	return call[[]api.Invitation](ctx, c, "GET", apiPath("invitations"), nil)
}

// Invite makes an invitation to sign up.
func (c *Client) Invite(ctx context.Context) (api.Invitation, error) {
	return call[api.Invitation](ctx, c, "POST", apiPath("invitations"), nil)
}

// RevokeInvitation ends an invitation to sign up.
func (c *Client) RevokeInvitation(ctx context.Context, id string) error {
	return c.Call(ctx, "DELETE", apiPath("invitations", id), nil, nil)
}

// Members returns a page of the accounts.
func (c *Client) Members(ctx context.Context, limit int, cursor string) (api.Members, error) {
	return call[api.Members](ctx, c, "GET", pageOf(apiPath("members"), limit, cursor), nil)
}

// SetMemberDisabled locks a member out, or lets them back in.
func (c *Client) SetMemberDisabled(ctx context.Context, userName string, disabled bool) error {
	return c.Call(ctx, "PATCH", apiPath("members", userName), api.MemberChange{Disabled: disabled}, nil)
}

// DeleteMember deletes a member and all that is theirs.
func (c *Client) DeleteMember(ctx context.Context, userName string) error {
	return c.Call(ctx, "DELETE", apiPath("members", userName), nil, nil)
}

// FindPeople returns up to ten members of whose full names some word starts so.
func (c *Client) FindPeople(ctx context.Context, prefix string) (api.People, error) {
	return call[api.People](ctx, c, "GET", withQuery(apiPath("people"), "q", prefix), nil)
}

// Person returns one member.
func (c *Client) Person(ctx context.Context, userName string) (api.PersonDetail, error) {
	return call[api.PersonDetail](ctx, c, "GET", apiPath("people", userName), nil)
}

// Graph returns the start of the first person's friend graph or, if open is a name, what opening that person adds.
func (c *Client) Graph(ctx context.Context, first, open string) (api.Graph, error) {
	return call[api.Graph](ctx, c, "GET", withQuery(apiPath("people", first, "graph"), "open", open), nil)
}

// Friends returns the caller's friends, requests and suggestions.
func (c *Client) Friends(ctx context.Context) (api.Friends, error) {
	return call[api.Friends](ctx, c, "GET", apiPath("friends"), nil)
}

// Befriend asks somebody, or accepts if they have asked.
func (c *Client) Befriend(ctx context.Context, userName string) (api.Person, error) {
	return call[api.Person](ctx, c, "PUT", apiPath("friends", userName), nil)
}

// Unfriend withdraws a request, rejects one, or ends a friendship.
func (c *Client) Unfriend(ctx context.Context, userName string) error {
	return c.Call(ctx, "DELETE", apiPath("friends", userName), nil, nil)
}

// SetPicture replaces the caller's picture with a JPEG, PNG, GIF or WebP.
func (c *Client) SetPicture(ctx context.Context, image io.Reader) (api.Picture, error) {
	return call[api.Picture](ctx, c, "PUT", apiPath("pictures"), image)
}

// RemovePicture deletes the caller's picture.
func (c *Client) RemovePicture(ctx context.Context) error {
	return c.Call(ctx, "DELETE", apiPath("pictures"), nil, nil)
}

// Picture writes a member's picture, as a JPEG.
func (c *Client) Picture(ctx context.Context, userName string, to io.Writer) error {
	return c.Call(ctx, "GET", apiPath("pictures", userName), nil, to)
}

// Timeline returns a page of the caller's and their friends' posts.
func (c *Client) Timeline(ctx context.Context, limit int, cursor string) (api.Posts, error) {
	return call[api.Posts](ctx, c, "GET", pageOf(apiPath("timeline"), limit, cursor), nil)
}

// Wall returns a page of a member's wall.
func (c *Client) Wall(ctx context.Context, userName string, limit int, cursor string) (api.Posts, error) {
	return call[api.Posts](ctx, c, "GET", pageOf(apiPath("walls", userName), limit, cursor), nil)
}

// AddPost writes on the caller's wall or a friend's.
func (c *Client) AddPost(ctx context.Context, wall string, post api.NewPost) (api.Post, error) {
	return call[api.Post](ctx, c, "POST", apiPath("walls", wall), post)
}

// Post returns one post.
func (c *Client) Post(ctx context.Context, id int64) (api.Post, error) {
	return call[api.Post](ctx, c, "GET", apiPath("posts", id), nil)
}

// RemovePost deletes a post with its comments.
func (c *Client) RemovePost(ctx context.Context, id int64) error {
	return c.Call(ctx, "DELETE", apiPath("posts", id), nil, nil)
}

// AddComment replies to a post.
func (c *Client) AddComment(ctx context.Context, post int64, text string) (api.Comment, error) {
	return call[api.Comment](ctx, c, "POST", apiPath("posts", post, "comments"), api.Words{Text: text})
}

// RemoveComment deletes a comment.
func (c *Client) RemoveComment(ctx context.Context, post, comment int64) error {
	return c.Call(ctx, "DELETE", apiPath("posts", post, "comments", comment), nil, nil)
}

// Like marks an article as liked.
func (c *Client) Like(ctx context.Context, article uint32) error {
	return c.Call(ctx, "PUT", apiPath("likes", article), nil, nil)
}

// Unlike undoes Like.
func (c *Client) Unlike(ctx context.Context, article uint32) error {
	return c.Call(ctx, "DELETE", apiPath("likes", article), nil, nil)
}

// Likes returns a page of the articles that the caller likes.
func (c *Client) Likes(ctx context.Context, limit int, cursor string) (api.Likes, error) {
	return call[api.Likes](ctx, c, "GET", pageOf(apiPath("likes"), limit, cursor), nil)
}

// Liked says which of up to 1,000 articles the caller likes.
func (c *Client) Liked(ctx context.Context, articles ...uint32) (map[uint32]bool, error) {
	among, liked := make([]string, len(articles)), map[uint32]bool{}
	if len(articles) == 0 {
		return liked, nil
	}
	for i, id := range articles {
		among[i] = fmt.Sprint(id)
	}
	answer, err := call[api.Liked](ctx, c, "GET", withQuery(apiPath("likes", "ids"), "among", strings.Join(among, ",")), nil)
	for _, id := range answer.IDs {
		liked[id] = true
	}
	return liked, err
}

// Recommendations returns the best of the caller's latest run. A limit of 0 is five.
func (c *Client) Recommendations(ctx context.Context, limit int) (api.Recommendations, error) {
	return call[api.Recommendations](ctx, c, "GET", pageOf(apiPath("recommendations"), limit, ""), nil)
}

// RecommendOthers makes a new run, and returns its best.
func (c *Client) RecommendOthers(ctx context.Context) (api.Recommendations, error) {
	return call[api.Recommendations](ctx, c, "POST", apiPath("recommendations"), nil)
}

// Chats returns the caller's chats and invitations.
func (c *Client) Chats(ctx context.Context) (api.Chats, error) {
	return call[api.Chats](ctx, c, "GET", apiPath("chats"), nil)
}

// Chat returns one chat.
func (c *Client) Chat(ctx context.Context, id string) (api.Chat, error) {
	return call[api.Chat](ctx, c, "GET", apiPath("chats", id), nil)
}

// InviteToChat asks an online friend.
func (c *Client) InviteToChat(ctx context.Context, invite api.ChatInvite) (api.ChatInvitation, error) {
	return call[api.ChatInvitation](ctx, c, "POST", apiPath("chats", "invitations"), invite)
}

// AcceptChat accepts an invitation, and returns the chat that it leads to.
func (c *Client) AcceptChat(ctx context.Context, invitation string) (api.Chat, error) {
	return call[api.Chat](ctx, c, "PUT", apiPath("chats", "invitations", invitation), nil)
}

// DeclineChat declines an invitation, or withdraws one of the caller's.
func (c *Client) DeclineChat(ctx context.Context, invitation string) error {
	return c.Call(ctx, "DELETE", apiPath("chats", "invitations", invitation), nil, nil)
}

// LeaveChat leaves a chat, which deletes a private one.
func (c *Client) LeaveChat(ctx context.Context, id string) error {
	return c.Call(ctx, "DELETE", apiPath("chats", id), nil, nil)
}

// ChatMessages returns a chat's latest messages, or those before a cursor.
func (c *Client) ChatMessages(ctx context.Context, id string, limit int, cursor string) (api.ChatMessages, error) {
	return call[api.ChatMessages](ctx, c, "GET", pageOf(apiPath("chats", id, "messages"), limit, cursor), nil)
}

// SendChatMessage stores a message.
func (c *Client) SendChatMessage(ctx context.Context, id, text string) (api.ChatMessage, error) {
	return call[api.ChatMessage](ctx, c, "POST", apiPath("chats", id, "messages"), api.Words{Text: text})
}

// WatchChats passes on what the chat socket would send. It returns when ctx ends or received fails.
func (c *Client) WatchChats(ctx context.Context, stream Stream, received func(api.ChatEvent) error) error {
	path := func(since string) string { return withQuery(apiPath("chats", "stream"), "since", since) }
	return c.follow(ctx, path, stream, func(data []byte) error {
		var event api.ChatEvent
		if err := json.Unmarshal(data, &event); err != nil {
			return err
		}
		return received(event)
	})
}

// MarkChatRead clears a chat's unread mark.
func (c *Client) MarkChatRead(ctx context.Context, id string) error {
	return c.Call(ctx, "PUT", apiPath("chats", id, "read"), nil, nil)
}
