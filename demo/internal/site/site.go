// Package site serves the demo's page.
package site

import (
	"bytes"
	"compress/gzip"
	"embed"
	"encoding/json"
	"io/fs"
	"net/http"
	"strings"
	"sync"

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

// Content is what the page offers.
type Content struct {
	// Client holds the wasm client's files.
	Client fs.FS
	Games  []*kit.Game
	// First names the game that is chosen on arrival.
	First string
	// Recordings is a folder, and Inspector is for visitors from this machine. Either may be left out.
	Recordings string
	Inspector  http.Handler
}

// New serves the page and its content. The page expects the lobby's service beside it.
func New(c Content) *http.ServeMux {
	page, _ := fs.Sub(files, "page") // it fails only for a malformed name
	var cards []card
	for _, g := range c.Games {
		cards = append(cards, card{g.Name, g.Title, g.Blurb, g.Controls, g.Name == c.First})
	}
	mux := http.NewServeMux()
	mux.Handle("/", guarded(http.FileServerFS(page)))
	mux.Handle("GET /client.wasm", compressed(c.Client, "client.wasm", "application/wasm"))
	mux.Handle("GET /wasm_exec.js", compressed(c.Client, "wasm_exec.js", "text/javascript"))
	mux.HandleFunc("GET /site.json", func(w http.ResponseWriter, r *http.Request) {
		writeJSON(w, map[string]any{"Games": cards, "Inspector": c.Inspector != nil && local(r)})
	})
	mux.HandleFunc("GET /recordings/{$}", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, recordings(c.Recordings).newest()) })
	mux.Handle("GET /recordings/{name}", recordings(c.Recordings))
	if c.Inspector != nil {
		mux.Handle(InspectorPath, localOnly(c.Inspector))
	}
	return mux
}

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // it fails only if the browser has gone
}

// guarded lets a page run no script but the server's own.
func guarded(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; connect-src 'self' http: https: ws: wss:")
		next.ServeHTTP(w, r)
	}
}

// compressed packs a file once, when it is first asked for.
func compressed(dir fs.FS, name, contentType string) http.HandlerFunc {
	plain := func() ([]byte, error) { return fs.ReadFile(dir, name) }
	gzipped := sync.OnceValues(func() ([]byte, error) {
		data, err := plain()
		var packed bytes.Buffer
		packer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
		_, _ = packer.Write(data) // a buffer cannot fail
		_ = packer.Close()
		return packed.Bytes(), err
	})
	return func(w http.ResponseWriter, r *http.Request) {
		read, packs := plain, strings.Contains(r.Header.Get("Accept-Encoding"), "gzip")
		if packs {
			read = gzipped
		}
		body, err := read()
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Vary", "Accept-Encoding")
		if packs {
			w.Header().Set("Content-Encoding", "gzip")
		}
		_, _ = w.Write(body) // it fails only if the browser has gone
	}
}
