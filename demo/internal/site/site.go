package site

import (
	"embed"
	"encoding/json"
	"io/fs"
	"net/http"

	"github.com/oyako-net/oyako/demo/internal/kit"
)

//go:embed page/*.html page/*.css page/*.js page/*.svg
var files embed.FS

// gameCard describes a game to the home page, in site.json.
type gameCard struct {
	Name, Title, Blurb string
	Controls           []kit.Control
	Touch              kit.Touch
	Lesson             []kit.Switch
	Is3D, First        bool
}

// Content is what the page offers.
type Content struct {
	// Client holds the wasm client's files.
	Client fs.FS
	Games  []*kit.Game
	// First names the game that is selected when the page opens.
	First string
	// Recordings is their folder. Inspector is served only to this machine. Either may be left out.
	Recordings string
	Inspector  http.Handler
}

// New serves the page and its content. The page expects the lobby's service beside it.
func New(c Content) *http.ServeMux {
	page, _ := fs.Sub(files, "page") // it fails only for a malformed name
	var cards []gameCard
	for _, g := range c.Games {
		cards = append(cards, gameCard{g.Name, g.Title, g.Blurb, g.Controls, g.Touch, g.Lesson, g.Is3D, g.Name == c.First})
	}
	mux := http.NewServeMux()
	mux.Handle("/", withCSP(http.FileServerFS(page)))
	mux.Handle("GET /client.wasm", serveGzipped(c.Client, "client.wasm", "application/wasm"))
	mux.Handle("GET /wasm_exec.js", serveGzipped(c.Client, "wasm_exec.js", "text/javascript"))
	mux.HandleFunc("GET /site.json", func(w http.ResponseWriter, r *http.Request) {
		writeJSON(w, map[string]any{"Games": cards, "Inspector": c.Inspector != nil && isLocal(r)})
	})
	mux.HandleFunc("GET /recordings/{$}", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, recordingDir(c.Recordings).newest()) })
	mux.HandleFunc("GET /recordings.json", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, recordingDir(c.Recordings).playable()) })
	mux.Handle("GET /recordings/{name}", recordingDir(c.Recordings))
	if c.Inspector != nil {
		mux.Handle(InspectorPath, localOnly(c.Inspector))
	}
	return mux
}

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // it fails only if the browser has gone
}

// withCSP sets a content security policy that allows only the server's own scripts.
func withCSP(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; connect-src 'self' http: https: ws: wss:")
		next.ServeHTTP(w, r)
	}
}
