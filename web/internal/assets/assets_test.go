package assets

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestTheStylesAreOneFileInOrder(t *testing.T) {
	mux, answer := http.NewServeMux(), httptest.NewRecorder()
	mux.HandleFunc(Pattern, Serve)
	mux.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, URL("app.css"), nil))
	css, kind := answer.Body.String(), answer.Header().Get("Content-Type")
	first, last := strings.Index(css, ":root"), strings.Index(css, "@media print")
	if !strings.HasPrefix(kind, "text/css") || first < 0 || last < first {
		t.Errorf("got %d bytes of %s, with :root at %d and print at %d", len(css), kind, first, last)
	}
}
