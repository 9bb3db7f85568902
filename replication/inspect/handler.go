//go:build !js

package inspect

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

//go:embed page/*.html page/*.css page/*.js
var page embed.FS

// updateTimeout is how long a request waits for an Update.
const updateTimeout = 3 * time.Second

var (
	errStopped = errors.New("this room has closed")
	errStalled = errors.New("the game is not calling Update")
)

// Handler shows inspectors in a browser, and changes nothing. Mount it at a path that ends in a
// slash. The zero value shows none, and is safe for concurrent use.
//
// Like pprof it has no access control, and it shows every entity: keep it from players.
type Handler struct {
	mu     sync.Mutex
	rooms  []room
	lastID int
}

// room is an inspector as the page lists it.
type room struct {
	ID        int
	Name      string
	inspector *Inspector
}

// Add shows an inspector under a name, until it stops.
func (h *Handler) Add(name string, in *Inspector) {
	sanitize(&name)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.prune()
	h.lastID++
	h.rooms = append(h.rooms, room{h.lastID, name, in})
}

func (h *Handler) prune() {
	h.rooms = slices.DeleteFunc(h.rooms, func(r room) bool { return r.inspector.hasStopped() })
}

func (h *Handler) list() []room {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.prune()
	return append([]room{}, h.rooms...)
}

// ServeHTTP routes by the last element of the path alone.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; frame-ancestors 'none'")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	name := r.URL.Path[strings.LastIndexByte(r.URL.Path, '/')+1:]
	switch endpoint := endpoints[name]; {
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "the inspector is read-only", http.StatusMethodNotAllowed)
	case name == "rooms":
		writeJSON(w, h.list())
	case endpoint != nil:
		h.serveEndpoint(w, r, endpoint)
	default:
		serveFile(w, r, cmp.Or(name, "index.html"))
	}
}

func serveFile(w http.ResponseWriter, r *http.Request, name string) {
	data, err := page.ReadFile("page/" + name)
	if err != nil {
		http.Error(w, "the inspector has no such page; it is mounted at a path that ends in a slash", http.StatusNotFound)
		return
	}
	// Package mime is not used, because on Windows it takes types from the registry.
	types := map[string]string{"html": "text/html", "css": "text/css", "js": "text/javascript"}
	w.Header().Set("Content-Type", types[name[strings.LastIndexByte(name, '.')+1:]]+"; charset=utf-8")
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(data))
}

func (h *Handler) serveEndpoint(w http.ResponseWriter, r *http.Request, endpoint func(*Inspector, url.Values) any) {
	query, rooms := r.URL.Query(), h.list()
	i := slices.IndexFunc(rooms, func(r room) bool { return strconv.Itoa(r.ID) == query.Get("room") })
	if i < 0 {
		http.Error(w, "there is no such room", http.StatusNotFound)
		return
	}
	in := rooms[i].inspector
	result, err := in.runInUpdate(r.Context(), func() any { return endpoint(in, query) })
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	writeJSON(w, result)
}

// runInUpdate runs compute on the game's goroutine at the end of an Update, and returns its result.
func (in *Inspector) runInUpdate(ctx context.Context, compute func() any) (any, error) {
	ctx, cancel := context.WithTimeout(ctx, updateTimeout)
	defer cancel()
	answer := make(chan any, 1)
	task := func() {
		if ctx.Err() == nil {
			answer <- compute()
		}
	}
	for tasks := in.tasks; ; {
		select {
		case tasks <- task:
			tasks = nil // queued once; go on waiting for the answer
		case result := <-answer:
			return result, nil
		case <-in.stopped:
			return nil, errStopped
		case <-ctx.Done():
			return nil, errStalled
		}
	}
}

func writeJSON(w http.ResponseWriter, result any) {
	data, err := json.Marshal(result)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(data) // an error means that the browser has gone
}
