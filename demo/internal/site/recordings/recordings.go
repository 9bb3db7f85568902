// Package recordings keeps the demo's folder of recorded matches: rooms create files in it, and the page lists them.
//
// A match is NAME.oyako, where NAME starts with the time. Beside it NAME.players lists the people who played, one on a line.
package recordings

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/oyako-net/oyako/replication/record"
)

// timeLayout starts a file's name, in UTC.
const timeLayout = "2006-01-02-150405"

// Summary describes a recording to the page.
type Summary struct {
	File, Game string
	Started    time.Time
	Seconds    float64
	// Players is empty if the recording has no list beside it.
	Players []string
}

// Create makes the file for a match that starts now. If the room has started another in this second, it takes the next free one.
func Create(folder, game, code string) (*os.File, error) {
	for at := time.Now().UTC(); ; at = at.Add(time.Second) {
		name := at.Format(timeLayout) + "-" + game + "-" + code + ".oyako"
		file, err := os.OpenFile(filepath.Join(folder, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if !errors.Is(err, fs.ErrExist) {
			return file, err
		}
	}
}

// SetPlayers writes the list of who has played in the recording at a path.
func SetPlayers(path string, names []string) error {
	return os.WriteFile(playersPath(path), []byte(strings.Join(names, "\n")+"\n"), 0o666)
}

func playersPath(path string) string { return strings.TrimSuffix(path, ".oyako") + ".players" }

// Summarize describes the recording at a path. It fails if that cannot be played, or not yet.
func Summarize(path string) (Summary, error) {
	file, err := os.Open(path)
	if err != nil {
		return Summary{}, err
	}
	defer file.Close() //nolint:errcheck // it is only read
	info, err := file.Stat()
	if err != nil {
		return Summary{}, err
	}
	recording, err := record.Open(file, info.Size())
	if err != nil {
		return Summary{}, err
	}
	first, last := recording.Ticks()
	players, _ := os.ReadFile(playersPath(path)) // the list may be missing
	return Summary{
		File:    info.Name(),
		Game:    recording.Game,
		Started: startOf(info),
		Seconds: float64(last-first) / float64(recording.TickRate),
		Players: strings.FieldsFunc(string(players), func(r rune) bool { return r == '\n' }),
	}, nil
}

// startOf returns the time in a file's name, or for a file that has been renamed, when it was last written.
func startOf(info fs.FileInfo) time.Time {
	name := info.Name()
	started, err := time.Parse(timeLayout, name[:min(len(name), len(timeLayout))])
	if err != nil {
		return info.ModTime()
	}
	return started
}
