package routes

import (
	"bytes"
	"context"
	"net/http"
	"time"

	"github.com/newslett/newslett/community/internal/people"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/server"
)

func (h *Routes) addPictures(r *server.Router) {
	upload := route(auth.Account, "PUT", "/pictures", 200, "setPicture", "Replace your picture with a JPEG, PNG, GIF or WebP")
	upload.Lasting = true
	r.HandleRaw(upload, server.Raw{Takes: "image/*", Shape: api.Picture{}}, h.setPicture)
	act(h, r, route(auth.Account, "DELETE", "/pictures", 204, "removePicture", "Delete your picture"),
		func(ctx context.Context, viewer *people.Member, _ *struct{}) error {
			return h.Pictures.Remove(ctx, viewer.Owner)
		})
	r.HandleRaw(route(auth.Read, "GET", "/pictures/{userName}", 200, "getPicture", "Read a member's picture"),
		server.Raw{Query: map[string]string{"v": "The picture's version, with which it may be cached for good."}, Gives: "image/jpeg"}, h.picture)
}

func (h *Routes) setPicture(w http.ResponseWriter, req *http.Request) error {
	viewer, err := h.People.Viewer(req.Context(), auth.From(req.Context()))
	if err != nil {
		return err
	}
	path, err := h.Pictures.Set(req.Context(), viewer.Owner, server.Upload(w, req), req.ContentLength)
	if err == nil {
		server.WriteJSON(w, api.Picture{Picture: path})
	}
	return err
}

func (h *Routes) picture(w http.ResponseWriter, req *http.Request) error {
	m, err := h.People.Named(req.Context(), req.PathValue("userName"))
	if err != nil {
		return err
	}
	picture, err := h.Pictures.Read(req.Context(), m)
	if err != nil {
		return err
	}
	caching := "private, no-cache"
	if req.URL.Query().Get("v") == m.Picture {
		caching = "private, max-age=31536000, immutable"
	}
	w.Header().Set("Cache-Control", caching)
	w.Header().Set("ETag", `"`+m.Picture+`"`)
	w.Header().Set("Content-Type", "image/jpeg")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	http.ServeContent(w, req, "", time.Time{}, bytes.NewReader(picture))
	return nil
}
