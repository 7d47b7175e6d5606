package api

import "time"

// AlertsPath starts the routes of saved alerts.
const AlertsPath = Prefix + "/alerts"

// Alert is what a person says of a saved alert.
type Alert struct {
	Name         string        `json:"name"`
	Query        string        `json:"query" required:"false" doc:"May be empty only with feedFailures."`
	To           []Destination `json:"to" required:"false" doc:"With none, matches go only to the inbox and the Atom feed."`
	Digest       string        `json:"digest,omitempty" doc:"A cron schedule in timeZone, such as 0 8 * * MON-FRI. Without one, matches are sent at once."`
	QuietHours   string        `json:"quietHours,omitempty" doc:"Such as 22:00-07:00, in timeZone. Messages are held until they end."`
	TimeZone     string        `json:"timeZone,omitempty" doc:"Such as Europe/Paris. UTC by default."`
	Paused       bool          `json:"paused,omitempty" doc:"What arrives while an alert is paused does not match it."`
	Backfill     bool          `json:"backfill,omitempty" doc:"Also match a new feed's back catalogue, and imports."`
	FeedFailures bool          `json:"feedFailures,omitempty" doc:"Also say, once, when one of the owner's feeds has failed for a day."`
}

// The types of Destination.
const (
	ToWebhook  = "webhook"
	ToSlack    = "slack"
	ToDiscord  = "discord"
	ToNtfy     = "ntfy"
	ToTelegram = "telegram"
	ToEmail    = "email"
	ToChannel  = "channel"
	ToDevice   = "device"
)

// Destination is one place that an alert's messages go to. Its type says which fields count.
type Destination struct {
	Type    string `json:"type" doc:"webhook, slack, discord, ntfy, telegram, email, channel or device."`
	URL     string `json:"url,omitempty" doc:"For webhook, slack, discord and ntfy. For telegram, a Bot API server other than Telegram's."`
	Secret  string `json:"secret,omitempty" doc:"A webhook's signing secret. One is made if there is none."`
	Token   string `json:"token,omitempty" doc:"A Telegram bot's token, or an ntfy access token."`
	ChatID  string `json:"chatId,omitempty" doc:"For telegram."`
	Address string `json:"address,omitempty" doc:"For email."`
	Channel string `json:"channel,omitempty"`
	Device  string `json:"device,omitempty" doc:"The service that is pending for it is the alert's id."`

	Unconfirmed bool `json:"unconfirmed,omitempty" doc:"Nothing is sent until the link that was mailed to the address is followed. Ignored on input."`
}

// SavedAlert is an alert, and how it has fared.
type SavedAlert struct {
	ID string `json:"id"`
	Alert
	AtomURL       string    `json:"atomUrl" doc:"Whoever has it can read the alert's matches."`
	Created       time.Time `json:"created"`
	LastDelivered time.Time `json:"lastDelivered,omitzero"`
	LastError     string    `json:"lastError,omitempty" doc:"Absent once each destination has taken its latest message."`
}

// Inbox is one page of an alert's matches.
type Inbox struct {
	Articles []Article `json:"articles" doc:"The first copy of each story that matched, with the others in copies."`
	Next     *uint32   `json:"next" doc:"The since (or before) of the next page, or null on the last."`
}

// The states of a Delivery.
const (
	DeliveryPending   = "pending"
	DeliveryDelivered = "delivered"
	DeliveryFailed    = "failed"
)

// Delivery is one message to one destination.
type Delivery struct {
	ID          string    `json:"id" doc:"The same on every attempt."`
	Type        string    `json:"type" doc:"The destination's."`
	To          string    `json:"to" doc:"The destination, without its secrets."`
	Subject     string    `json:"subject"`
	Articles    []uint32  `json:"articles"`
	State       string    `json:"state" enum:"pending,delivered,failed"`
	Attempts    int       `json:"attempts"`
	Created     time.Time `json:"created"`
	Delivered   time.Time `json:"delivered,omitzero"`
	NextAttempt time.Time `json:"nextAttempt,omitzero"`
	LastError   string    `json:"lastError,omitempty"`
}

// Deliveries is one page of an alert's delivery log, latest first, or the outcome of a test.
type Deliveries struct {
	Deliveries []Delivery `json:"deliveries"`
	Next       *string    `json:"next" doc:"The cursor of the next page, or null on the last."`
}

// AlertTest says where a test goes.
type AlertTest struct {
	Destination *int `json:"destination,omitempty" doc:"A place in the alert's to, from 0. Without it, all of them."`
}

// Report counts a query's matches over some days.
type Report struct {
	Name     string      `json:"name,omitempty" doc:"The alert's."`
	Query    string      `json:"query"`
	From     string      `json:"from" format:"date"`
	To       string      `json:"to" format:"date" doc:"The last day that is counted."`
	TimeZone string      `json:"timeZone"`
	Articles int         `json:"articles"`
	Stories  int         `json:"stories" doc:"Copies count once, so this is how often an alert would have fired."`
	ByDay    []ReportRow `json:"byDay" doc:"Every day, earliest first."`
	ByFeed   []ReportRow `json:"byFeed" doc:"Most articles first."`
}

// ReportRow counts the matches of one day, or of one feed.
type ReportRow struct {
	Day      string `json:"day,omitempty" format:"date"`
	Feed     string `json:"feed,omitempty"`
	Articles int    `json:"articles"`
	Stories  int    `json:"stories"`
}

// AlertMessage is the body of a webhook, and of a message on a channel.
type AlertMessage struct {
	ID string `json:"id" doc:"The delivery's."`
	// Alert and Articles repeat Sections: the first alert, and the articles of all.
	Alert       AlertName    `json:"alert"`
	Articles    []Article    `json:"articles"`
	Sections    []Section    `json:"sections"`
	FailedFeeds []FailedFeed `json:"failedFeeds,omitempty"`
	Digest      bool         `json:"digest,omitempty"`
	Test        bool         `json:"test,omitempty"`
}

// AlertName says which alert a message is from.
type AlertName struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Query string `json:"query"`
}

// Section is the part of a message that one alert gave.
type Section struct {
	Alert    AlertName `json:"alert"`
	Articles []uint32  `json:"articles" doc:"Their ids."`
}

// FailedFeed is one that has not answered properly for a day.
type FailedFeed struct {
	Name      string    `json:"name"`
	Since     time.Time `json:"since"`
	LastError string    `json:"lastError"`
}
