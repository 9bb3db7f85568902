// Package site serves the demo's page.
package site

import (
	"compress/gzip"
	"embed"
	"encoding/json"
	"io"
	"io/fs"
	"net/http"
	"strings"

	"github.com/oyako-net/oyako/demo/internal/kit"
)

//go:embed page/*.html page/*.css page/*.js page/*.svg
var files embed.FS

// A card is a game on the first page.
type card struct {
	Name, Title, Blurb string
	Controls           []kit.Control
	First              bool
}

// New serves the page, the files of the client, and the list of games, of which one is
// offered first. The page expects each game's listener at /play/NAME.
func New(client fs.FS, games []*kit.Game, first string) *http.ServeMux {
	page, _ := fs.Sub(files, "page") // it fails only for a malformed name
	var cards []card
	for _, g := range games {
		cards = append(cards, card{g.Name, g.Title, g.Blurb, g.Controls, g.Name == first})
	}
	mux := http.NewServeMux()
	mux.Handle("/", guarded(http.FileServerFS(page)))
	mux.Handle("GET /client.wasm", compressed(client, "client.wasm", "application/wasm"))
	mux.Handle("GET /wasm_exec.js", compressed(client, "wasm_exec.js", "text/javascript"))
	mux.HandleFunc("GET /games.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(cards) // it fails only if the browser has gone
	})
	return mux
}

// guarded lets a page run no script but the server's own.
func guarded(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; connect-src 'self' https: ws: wss:")
		next.ServeHTTP(w, r)
	}
}

func compressed(dir fs.FS, name, contentType string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		file, err := dir.Open(name)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		defer file.Close() //nolint:errcheck // it was only read
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Vary", "Accept-Encoding")
		var body io.Writer = w
		if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
			w.Header().Set("Content-Encoding", "gzip")
			packer, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
			defer packer.Close() //nolint:errcheck // it fails only if the browser has gone
			body = packer
		}
		_, _ = io.Copy(body, file) // likewise
	}
}
