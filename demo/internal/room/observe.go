//go:build !js

package room

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/oyako-net/oyako/replication/inspect"
	"github.com/oyako-net/oyako/replication/lobby"
	"github.com/oyako-net/oyako/replication/record"
)

// WithInspector returns a function for [LobbyGame] that adds each room to the inspector's page.
func WithInspector(page *inspect.Handler) func(*lobby.Room) {
	return func(r *lobby.Room) { page.Add(r.Listing().Game+" "+r.Listing().Code, inspect.Server(r.Server(), nil)) }
}

// WithRecording returns a function for [LobbyGame] that records each public room to a file in a folder.
// The wait group counts the files that are still open.
func WithRecording(folder string, writing *sync.WaitGroup, log *slog.Logger) func(*lobby.Room) {
	return func(r *lobby.Room) {
		l := r.Listing()
		if l.Private {
			return
		}
		name := time.Now().UTC().Format("2006-01-02-150405-") + l.Game + "-" + l.Code + ".oyako"
		file, err := os.Create(filepath.Join(folder, name))
		if err != nil {
			log.Warn("not recording", "why", err)
			return
		}
		recorder := record.Start(r.Server(), file, nil)
		r.OnClose(recorder.Stop)
		writing.Go(func() {
			if err := errors.Join(recorder.Wait(context.Background()), file.Close()); err != nil {
				log.Warn("the recording has failed", "file", name, "why", err)
			} else {
				log.Info("recorded", "file", name)
			}
		})
	}
}
