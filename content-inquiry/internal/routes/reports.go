package routes

import (
	"context"
	"net/http"

	"github.com/newslett/newslett/content-inquiry/internal/report"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/server"
)

func (h *Routes) addReports(r *server.Router) {
	server.Handle(r, server.Route{Method: "GET", Path: api.Prefix + "/search/report", ID: "reportOnQuery", Needs: auth.Read,
		Summary: "Count a query's articles and stories, by day and by feed"}, h.reportOnQuery)
	r.HandleRaw(server.Route{Method: "GET", Path: alertPath + "/report", ID: "reportOnAlert", Needs: auth.Read,
		Summary: "Count the articles and stories that an alert's query finds, by day and by feed"},
		server.Raw{Shape: api.Report{}, Query: map[string]string{
			"from": "The first day, in the alert's time zone. By default, 29 days before the last.", "to": "The last day. By default, today.",
			"format": "json, csv or html.",
		}}, h.reportOnAlert)
}

type reportInput struct {
	Query    string `query:"q" doc:"The query; without it, every article."`
	From     string `query:"from" doc:"The first day. By default, 29 days before the last."`
	To       string `query:"to" doc:"The last day. By default, today."`
	TimeZone string `query:"timeZone"`
}

func (h *Routes) reportOnQuery(ctx context.Context, in *reportInput) (*server.Body[api.Report], error) {
	q, err := h.parseOptional(in.Query)
	if err != nil {
		return nil, err
	}
	return server.Reply(report.Of(ctx, h.Archive, auth.From(ctx).Owner, q, report.Period{From: in.From, To: in.To, TimeZone: in.TimeZone}))
}

func (h *Routes) reportOnAlert(w http.ResponseWriter, req *http.Request) error {
	ctx, given := req.Context(), req.URL.Query()
	a, err := h.Alerts.Saved.Get(ctx, auth.From(ctx).Owner, req.PathValue("id"))
	if err != nil {
		return err
	}
	q, err := a.Parse()
	if err != nil {
		return problem.Invalid.Errorf("the alert has no query to report on")
	}
	counts, err := report.Of(ctx, h.Archive, a.Owner, q, report.Period{From: given.Get("from"), To: given.Get("to"), TimeZone: a.TimeZone})
	if err != nil {
		return err
	}
	switch counts.Name = a.Name; given.Get("format") {
	case "", "json":
		server.WriteJSON(w, counts)
	case "csv":
		setPrivate(w, "text/csv")
		_ = report.WriteCSV(w, counts) // fails only if the client has left
	case "html":
		setPrivate(w, "text/html")
		_ = report.WriteHTML(w, counts)
	default:
		return problem.Invalid.Errorf("format must be json, csv or html")
	}
	return nil
}
