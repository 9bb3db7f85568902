package site

import (
	"io/fs"
	"net/http"
	"os"
	"slices"
)

// shownRecordings is how many of the newest the page offers.
const shownRecordings = 8

// recordingDir is the folder of recordings, or "" if there is none. File names start with the date, so they sort by age.
type recordingDir string

func (r recordingDir) all() (names []string) {
	if r != "" {
		names, _ = fs.Glob(os.DirFS(string(r)), "*.oyako") // it fails only for a malformed pattern
	}
	slices.Reverse(names)
	return names
}

func (r recordingDir) newest() []string {
	names := r.all()
	return names[:min(len(names), shownRecordings)]
}

func (r recordingDir) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if name := req.PathValue("name"); slices.Contains(r.all(), name) {
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("Cache-Control", "no-cache") // it may still be growing
		http.ServeFileFS(w, req, os.DirFS(string(r)), name)
		return
	}
	http.NotFound(w, req)
}
