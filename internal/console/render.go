package console

import (
	"bytes"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"strings"
	"sync"
)

// templates are parsed at the first request, so that commands which serve no page do not pay for it.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"duration": duration, "between": between, "took": took, "share": share, "comma": comma, "shorten": shorten, "tone": tone, "label": label,
		"join": strings.Join, "lastName": lastName, "method": method, "statements": statementsURL,
		"percent": func(fraction float64) string { return fmt.Sprintf("%.2f%%", 100*fraction) },
		"add":     func(a, b int64) int64 { return a + b },
		"list":    func(items ...any) []any { return items },
	}).ParseFS(files, "templates/*.html"))
})

// A frame is what every template gets.
type frame struct {
	Page any
	Live Live
	URL  *url.URL
}

// With is the page's own address with some parameters changed, given as names and values.
func (f frame) With(pairs ...any) string { return withParameters(f.URL.Path, f.URL.Query(), pairs) }

// Get returns a parameter.
func (f frame) Get(name string) string { return f.URL.Query().Get(name) }

// Section is the first step of the path.
func (f frame) Section() string { return strings.Split(f.URL.Path, "/")[1] }

func statementsURL(pairs ...any) string { return withParameters("/statements", url.Values{}, pairs) }

func withParameters(path string, query url.Values, pairs []any) string {
	for i := 0; i+1 < len(pairs); i += 2 {
		name, value := fmt.Sprint(pairs[i]), fmt.Sprint(pairs[i+1])
		if query.Set(name, value); value == "" {
			query.Del(name)
		}
	}
	return (&url.URL{Path: path, RawQuery: query.Encode()}).String()
}

func page[T any](c *Console, name string, gather view[T]) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
		data, err := gather(r)
		name, status, shown := name, http.StatusOK, frame{Page: data, Live: c.Live(), URL: r.URL}
		if err != nil {
			name = "error"
			status, shown.Page = statusOf(err)
		}
		var html bytes.Buffer
		if err := templates().ExecuteTemplate(&html, name+".html", shown); err != nil {
			c.Log.Error("a page could not be rendered", "page", name, "error", err)
			http.Error(w, "The page could not be rendered; the gateway's log says why.", http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(status)
		_, _ = html.WriteTo(w) // The browser may have gone.
	}
}
