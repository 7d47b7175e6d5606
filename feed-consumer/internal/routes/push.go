package routes

import (
	"io"
	"net/http"
)

func (h *Routes) verifyPush(w http.ResponseWriter, req *http.Request) error {
	source, err := h.WebSub.Find(req.Context(), req.PathValue("callback"))
	if err != nil {
		return err
	}
	challenge, err := h.WebSub.Verify(req.Context(), source, req.URL.Query())
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/plain")
	w.Header().Set("X-Content-Type-Options", "nosniff") // the hub chose this text
	_, _ = io.WriteString(w, challenge)                 // fails only if the hub has left
	return nil
}

func (h *Routes) receivePush(w http.ResponseWriter, req *http.Request) error {
	source, err := h.WebSub.Find(req.Context(), req.PathValue("callback"))
	if err != nil {
		return err
	}
	body, err := h.readDocument(w, req)
	if err != nil {
		return err
	}
	return h.WebSub.Receive(req.Context(), source, body, req.Header.Get("Content-Type"), req.Header.Get("X-Hub-Signature"))
}
