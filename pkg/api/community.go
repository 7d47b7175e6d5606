package api

import "time"

// The ways in which a person can stand to the caller.
const (
	RelationSelf     = "self"
	RelationFriend   = "friend"
	RelationOutgoing = "outgoing" // the caller has asked them
	RelationIncoming = "incoming" // they have asked the caller
	RelationNone     = "none"
)

// Person is a member as the caller may see them.
type Person struct {
	UserName    string `json:"userName"`
	FullName    string `json:"fullName"`
	Affiliation string `json:"affiliation"`
	Picture     string `json:"picture,omitempty" doc:"A path on this server, which changes with the picture."`
	Relation    string `json:"relation" enum:"self,friend,outgoing,incoming,none" doc:"Outgoing and incoming are requests, from and to the caller."`
	Online      bool   `json:"online,omitempty" doc:"Told only of friends, and not in posts, messages or graphs."`
	Visible     bool   `json:"visible" doc:"The caller may read their wall and start a graph from them."`
}

// PersonDetail is what heads a wall.
type PersonDetail struct {
	Person
	Interests []string `json:"interests,omitempty" doc:"Only if visible."`
	Friends   int      `json:"friends,omitempty" doc:"How many they have; only if visible."`
}

// People is the answer of a search.
type People struct {
	People []Person `json:"people"`
}

// Friends is the caller's circle.
type Friends struct {
	Friends     []Person `json:"friends" doc:"Those online first, then by name."`
	Incoming    []Person `json:"incoming"`
	Outgoing    []Person `json:"outgoing"`
	Suggestions []Person `json:"suggestions" doc:"Up to five of the same affiliation."`
}

// Graph is a person and those whom opening them adds to a friend graph.
type Graph struct {
	Person  GraphNode   `json:"person"`
	Friends []GraphNode `json:"friends"`
}

// GraphNode is a person in a friend graph.
type GraphNode struct {
	Person
	CanOpen bool `json:"canOpen"`
}

// Picture says where a profile picture is.
type Picture struct {
	Picture string `json:"picture"`
}

// Story is an article where the community shows it. All its text is plain.
type Story struct {
	ID        uint32    `json:"id"`
	Title     string    `json:"title"`
	Link      string    `json:"link"`
	Feed      string    `json:"feed"`
	Published time.Time `json:"published"`
	Liked     bool      `json:"liked" doc:"By the caller."`
	Reason    string    `json:"reason,omitempty" doc:"Why it is recommended."`
}

// Likes is a page of the articles that the caller likes, the last liked first.
type Likes struct {
	Articles []Story `json:"articles"`
	Next     *string `json:"next" doc:"The cursor of the next page, or null on the last."`
}

// Liked is the caller's likes as bare ids.
type Liked struct {
	IDs []uint32 `json:"ids"`
}

// Recommendations is the best of the caller's latest run.
type Recommendations struct {
	Articles   []Story `json:"articles"`
	Refreshing bool    `json:"refreshing,omitempty" doc:"A new run is on its way."`
}

// The kinds of Post. All but the first are automatic.
const (
	PostStatus      = "status"
	PostFriendship  = "friendship"
	PostAffiliation = "affiliation"
	PostInterests   = "interests"
)

// NewPost needs text, an article, or both.
type NewPost struct {
	Text      string `json:"text,omitempty"`
	ArticleID uint32 `json:"articleId,omitempty" doc:"An article to share."`
}

// Byline says who wrote something, and when.
type Byline struct {
	Author        string    `json:"author" doc:"A user name."`
	AuthorName    string    `json:"authorName"`
	AuthorPicture string    `json:"authorPicture,omitempty"`
	Created       time.Time `json:"created"`
}

// Post is a post as the caller may see it.
type Post struct {
	ID int64 `json:"id"`
	Byline
	Kind            string    `json:"kind" enum:"status,friendship,affiliation,interests"`
	Text            string    `json:"text" doc:"Plain. That of an automatic post reads on from the author's name."`
	Wall            string    `json:"wall" doc:"The user name of the wall's owner."`
	WallName        string    `json:"wallName"`
	Friend          *Person   `json:"friend,omitempty" doc:"The other side of a friendship."`
	Article         *Story    `json:"article,omitempty"`
	ArticleHidden   bool      `json:"articleHidden,omitempty" doc:"It shares an article that is gone, or that the caller may not see."`
	Comments        []Comment `json:"comments" doc:"Oldest first."`
	EarlierComments bool      `json:"earlierComments,omitempty" doc:"A page has only the last 20; the post itself has all."`
	CanComment      bool      `json:"canComment"`
	CanDelete       bool      `json:"canDelete"`
}

// Posts is a page of a wall or of the timeline, newest first.
type Posts struct {
	Posts  []Post  `json:"posts"`
	Hidden []int64 `json:"hidden,omitempty" doc:"On your own wall, the ids of this page's posts that you may no longer see, but can delete."`
	Next   *string `json:"next" doc:"The cursor of the next page, or null on the last."`
}

// Words is a comment or a chat message to send.
type Words struct {
	Text string `json:"text"`
}

// Comment is a reply under a post.
type Comment struct {
	ID int64 `json:"id"`
	Byline
	Text      string `json:"text"`
	CanDelete bool   `json:"canDelete"`
}

// Chat is a conversation that the caller is in.
type Chat struct {
	ID      string   `json:"id"`
	Group   bool     `json:"group"`
	Members []Person `json:"members" doc:"The caller too."`
	Last    int64    `json:"last" doc:"The id of its latest message, or 0."`
	Unread  bool     `json:"unread"`
}

// ChatInvite asks an online friend to a private chat, or into the chat that it names.
type ChatInvite struct {
	UserName string `json:"userName"`
	Chat     string `json:"chat,omitempty"`
}

// ChatInvitation waits for an answer.
type ChatInvitation struct {
	ID    string `json:"id"`
	From  Person `json:"from"`
	To    Person `json:"to"`
	Group bool   `json:"group" doc:"Accepting it leads to a group."`
}

// Chats is all that the caller has to do with.
type Chats struct {
	Chats    []Chat           `json:"chats" doc:"The last written in first."`
	Incoming []ChatInvitation `json:"incoming"`
	Outgoing []ChatInvitation `json:"outgoing"`
}

// ChatMessage is one message. Ids rise across all chats, so an id is a cursor.
type ChatMessage struct {
	ID   int64  `json:"id"`
	Chat string `json:"chat"`
	Byline
	Text string `json:"text"`
}

// ChatMessages is a page of one chat, oldest first.
type ChatMessages struct {
	Messages []ChatMessage `json:"messages"`
	Next     *string       `json:"next" doc:"The cursor of the page of earlier messages, or null."`
	Since    int64         `json:"since" doc:"Open the socket with this to miss nothing after the first page."`
}

// ChatSocketPath is the WebSocket of all the caller's chats.
const ChatSocketPath = Prefix + "/chats/socket"

// ChatCommand is a frame sent to the chat socket.
type ChatCommand struct {
	Op string `json:"op" enum:"send,invite,accept,decline,leave,read"`
	// Ref is the client's name for the command, which its answer repeats.
	Ref        string `json:"ref,omitempty"`
	Chat       string `json:"chat,omitempty"`
	Text       string `json:"text,omitempty"`
	UserName   string `json:"userName,omitempty"`
	Invitation string `json:"invitation,omitempty"`
}

// The types of ChatEvent.
const (
	ChatEventChats   = "chats"
	ChatEventMessage = "message"
	ChatEventLive    = "live"
	ChatEventDone    = "done"
	ChatEventError   = "error"
)

// ChatEvent is a frame from the chat socket, or the data of a server-sent event.
type ChatEvent struct {
	Type    string       `json:"type"`
	Chats   *Chats       `json:"chats,omitempty"`
	Message *ChatMessage `json:"message,omitempty"`
	Cursor  *int64       `json:"cursor,omitempty"`
	Ref     string       `json:"ref,omitempty"`
	Status  int          `json:"status,omitempty"`
	Detail  string       `json:"detail,omitempty"`
}

// Member is an account as the operator sees it.
type Member struct {
	UserName    string    `json:"userName"`
	FullName    string    `json:"fullName"`
	Email       string    `json:"email"`
	Affiliation string    `json:"affiliation"`
	Created     time.Time `json:"created"`
	Disabled    bool      `json:"disabled"`
}

// Members is a page of the accounts, by user name.
type Members struct {
	Members []Member `json:"members"`
	Next    *string  `json:"next" doc:"The cursor of the next page, or null on the last."`
}

// MemberChange locks a member out, or lets them back in.
type MemberChange struct {
	Disabled bool `json:"disabled"`
}

// Invitation lets one person sign up.
type Invitation struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires"`
	Token   string    `json:"token,omitempty" doc:"Shown only when it is made."`
}
