package site

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"github.com/oyako-net/oyako/demo/internal/site/recordings"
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

// playable describes the newest recordings that can be played. That of a match which has just begun cannot.
func (r recordingDir) playable() []recordings.Summary {
	summaries := []recordings.Summary{}
	for _, name := range r.all() {
		if summary, err := recordings.Summarize(filepath.Join(string(r), name)); err == nil {
			summaries = append(summaries, summary)
		}
		if len(summaries) == shownRecordings {
			break
		}
	}
	return summaries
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
