package pages

// audience is whom a page is for. The API decides what each may see and do;
// this only chooses what to show to the others.
type audience int

const (
	// everybody includes those who are not signed in.
	everybody audience = iota
	signedIn
	// members leaves out the operator, who has no profile and is invited to make one.
	members
)

type route struct {
	pattern string
	who     audience
	section string
	handle  func(*visit) error
}

// A GET changes nothing, since a link on another site can make one.
var routes = []route{
	{"GET /{$}", signedIn, "home", home},
	{"GET /start", signedIn, "home", firstRun},
	{"POST /start", signedIn, "home", addFirstFeed},

	{"GET /search", signedIn, "search", search},
	{"GET /search/live", signedIn, "search", liveMatches},
	{"POST /search/alert", signedIn, "search", saveSearch},
	{"GET /articles/{id}", signedIn, "", readArticle},

	{"GET /feeds", signedIn, "feeds", listFeeds},
	{"POST /feeds", signedIn, "feeds", changeFeeds},
	{"GET /feeds/health", signedIn, "feeds", feedsHealth},
	{"GET /feeds/new", signedIn, "feeds", newFeed},
	{"GET /feeds/edit", signedIn, "feeds", editFeed},
	{"POST /feeds/save", signedIn, "feeds", saveFeed},
	{"POST /feeds/preview", signedIn, "feeds", previewFeed},
	{"GET /feeds/import", signedIn, "feeds", importPage},
	{"POST /feeds/import", signedIn, "feeds", importFeeds},
	{"GET /feeds/import/progress", signedIn, "feeds", importProgress},

	{"GET /alerts", signedIn, "alerts", listAlerts},
	{"GET /alerts/new", signedIn, "alerts", newAlert},
	{"GET /alerts/forecast", signedIn, "alerts", forecastAlert},
	{"POST /alerts/save", signedIn, "alerts", saveAlert},
	{"GET /alerts/{id}", signedIn, "alerts", alertInbox},
	{"POST /alerts/{id}", signedIn, "alerts", changeAlert},
	{"GET /alerts/{id}/edit", signedIn, "alerts", editAlert},
	{"GET /alerts/{id}/deliveries", signedIn, "alerts", alertDeliveries},
	{"GET /alerts/{id}/report", signedIn, "alerts", alertReport},

	{"GET /sign-in", everybody, "", signInPage},
	{"POST /sign-in", everybody, "", signIn},
	{"GET /sign-up", everybody, "", signUpPage},
	{"POST /sign-up", everybody, "", signUp},
	{"POST /sign-out", everybody, "", signOut},
	{"GET /preferences", signedIn, "account", preferences},
	{"POST /preferences/profile", members, "account", changeProfile},
	{"POST /preferences/password", members, "account", changePassword},
	{"POST /preferences/picture", members, "account", changePicture},
	{"POST /preferences/tokens", signedIn, "account", changeTokens},

	{"GET /people", members, "people", circle},
	{"GET /people/{name}", members, "people", wall},
	{"POST /people/{name}/friendship", members, "people", changeFriendship},
	{"POST /people/{name}/posts", members, "people", addPost},
	{"GET /people/{name}/graph", members, "people", graph},
	{"GET /posts/{id}", members, "home", showPost},
	{"POST /posts/{id}", members, "home", changePost},
	{"GET /recommendations", members, "home", recommendations},
	{"POST /recommendations", members, "home", recommendations},
	{"GET /likes", members, "account", listLikes},
	{"POST /likes/{id}", members, "account", changeLike},

	{"GET /chats", members, "chats", showChat},
	{"POST /chats", members, "chats", changeChats},
	{"GET /chats/live", members, "chats", liveChat},
	{"GET /chats/badge", members, "chats", liveBadge},
	{"GET /chats/{id}", members, "chats", showChat},
	{"POST /chats/{id}", members, "chats", sendMessage},

	{"GET /tools/members", signedIn, "tools", listMembers},
	{"POST /tools/members", signedIn, "tools", changeMembers},
	{"GET /tools/channels", signedIn, "tools", listChannels},
	{"POST /tools/channels", signedIn, "tools", publish},
	{"GET /tools/channels/live", signedIn, "tools", tailChannel},
	{"GET /tools/notifications", signedIn, "tools", listNotifications},
	{"POST /tools/notifications", signedIn, "tools", changeNotification},
	{"GET /tools/api", signedIn, "tools", apiReference},
}
