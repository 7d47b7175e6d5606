// Package api holds the bodies of the HTTP API, which the services and
// pkg/client share. The tags on them are the source of the OpenAPI document.
package api

// Prefix starts the path of every route of the API proper.
const Prefix = "/newslett/api"

// SamplePath is where the server offers a small feed of its own.
const SamplePath = Prefix + "/feed/sample.xml"

// Status is the answer of a call that has nothing else to say.
type Status struct {
	Status string `json:"status" enum:"ok"`
}

// OK is the only Status.
var OK = Status{Status: "ok"}

// Problem is an error, sent as application/problem+json.
type Problem struct {
	Status int    `json:"status"`
	Title  string `json:"title"`
	Detail string `json:"detail" doc:"What to fix."`
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus returns the HTTP status.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType returns the media type, whatever was negotiated.
func (p *Problem) ContentType(string) string { return "application/problem+json" }
