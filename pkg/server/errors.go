package server

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/store"
)

const problemType = "application/problem+json"

const storeIsAway = "the database is not answering; try again shortly"

var statuses = map[problem.Kind]int{
	problem.Invalid:      http.StatusBadRequest,
	problem.Unauthorized: http.StatusUnauthorized,
	problem.Forbidden:    http.StatusForbidden,
	problem.NotFound:     http.StatusNotFound,
	problem.Conflict:     http.StatusConflict,
	problem.TooLarge:     http.StatusRequestEntityTooLarge,
	problem.TooMany:      http.StatusTooManyRequests,
	problem.Unavailable:  http.StatusServiceUnavailable,
}

// Huma's own errors answer 422 and echo the body, and only a global replaces them.
func init() {
	huma.NewError = func(status int, message string, causes ...error) huma.StatusError {
		var details []string
		for _, cause := range causes {
			if d, ok := errors.AsType[*huma.ErrorDetail](cause); ok && status == http.StatusBadRequest && d.Location == "body" {
				details = append(details, "the body is not valid JSON: "+d.Message)
			} else if ok {
				details = append(details, d.Location+": "+d.Message)
			}
		}
		if len(details) > 0 {
			message = strings.Join(details[:min(len(details), 5)], "; ")
		}
		switch status {
		case http.StatusUnprocessableEntity:
			status = http.StatusBadRequest
		case http.StatusRequestEntityTooLarge:
			message += " (max-body-bytes)"
		}
		return newProblem(status, message)
	}
}

func newProblem(status int, detail string) *api.Problem {
	return &api.Problem{Status: status, Title: http.StatusText(status), Detail: detail}
}

// Problem returns what the caller may be told of an error, and logs the rest.
func Problem(ctx context.Context, log *slog.Logger, err error) *api.Problem {
	if p, ok := errors.AsType[*problem.Error](err); ok {
		return newProblem(statuses[p.Kind], p.Detail)
	}
	if errors.Is(err, context.Canceled) {
		if store.IsAway(context.Cause(ctx)) { // which the store has logged once
			return newProblem(http.StatusServiceUnavailable, storeIsAway)
		}
		return newProblem(http.StatusServiceUnavailable, "the call was interrupted; try again")
	}
	if store.IsAway(err) {
		log.WarnContext(ctx, "the store is away", "err", err)
		return newProblem(http.StatusServiceUnavailable, storeIsAway)
	}
	log.ErrorContext(ctx, "request failed", "err", err)
	return newProblem(http.StatusInternalServerError, "something went wrong on the server; its log has the cause")
}

// WriteError answers with an error.
func (r *Router) WriteError(w http.ResponseWriter, req *http.Request, err error) {
	WriteProblem(w, Problem(req.Context(), r.Log, err))
}

// WriteProblem answers with a problem.
func WriteProblem(w http.ResponseWriter, p *api.Problem) {
	if p.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	writeJSON(w, p.Status, problemType, p)
}

// WriteJSON answers 200 with a body.
func WriteJSON(w http.ResponseWriter, body any) {
	writeJSON(w, http.StatusOK, "application/json", body)
}

func writeJSON(w http.ResponseWriter, status int, contentType string, body any) {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only if the client has left
}
