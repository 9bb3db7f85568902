//go:build !js

package room

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"

	"github.com/oyako-net/oyako/demo/internal/site/recordings"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/lobby"
	"github.com/oyako-net/oyako/replication/record"
)

// maxListedPlayers bounds the names that are kept beside a recording.
const maxListedPlayers = 32

// WithRecording returns a function for [LobbyGame] that records the matches of each public room to files in a folder.
// The wait group counts the files that are still open.
func WithRecording(folder string, writing *sync.WaitGroup, log *slog.Logger) func(*lobby.Room) {
	return func(r *lobby.Room) {
		if r.Listing().Private {
			return
		}
		m := &matchRecorder{room: r, folder: folder, writing: writing, log: log}
		r.Server().OnJoin(m.addPlayer)
		r.Server().OnLeave(m.removePlayer)
		r.OnClose(m.stop)
	}
}

// matchRecorder records one room. A match lasts from when a person enters the empty room until the last person leaves.
type matchRecorder struct {
	room    *lobby.Room
	folder  string
	writing *sync.WaitGroup
	log     *slog.Logger

	people int // in the room now

	// Of the match that is being recorded.
	recorder *record.Recorder // nil if there is none
	path     string
	names    []string
}

func (m *matchRecorder) addPlayer(p *replication.Peer) {
	if isBot(p) {
		return
	}
	m.people++
	if m.people == 1 {
		m.start()
	}
	name := p.Identity().Name
	if m.recorder == nil || slices.Contains(m.names, name) || len(m.names) == maxListedPlayers {
		return
	}
	m.names = append(m.names, name)
	if err := recordings.SetPlayers(m.path, m.names); err != nil {
		m.log.Warn("the recording's players are not listed", "why", err)
	}
}

func (m *matchRecorder) removePlayer(p *replication.Peer, _ error) {
	if isBot(p) {
		return
	}
	m.people--
	if m.people == 0 {
		m.stop()
	}
}

func (m *matchRecorder) start() {
	listing := m.room.Listing()
	file, err := recordings.Create(m.folder, listing.Game, listing.Code)
	if err != nil {
		m.log.Warn("not recording", "why", err)
		return
	}
	recorder := record.Start(m.room.Server(), file, nil)
	m.recorder, m.path, m.names = recorder, file.Name(), nil
	m.writing.Go(func() {
		name := filepath.Base(file.Name())
		if err := errors.Join(recorder.Wait(context.Background()), file.Close()); err != nil {
			m.log.Warn("the recording has failed", "file", name, "why", err)
		} else {
			m.log.Info("recorded", "file", name)
		}
	})
}

func (m *matchRecorder) stop() {
	if m.recorder != nil {
		m.recorder.Stop()
		m.recorder = nil
	}
}
