package main

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plantest"
	"github.com/oyako-net/oyako/replication/record"
)

// writeRecording records a second of virtual time, in which every value changes ten times.
func (g *game) writeRecording() ([]byte, error) {
	srv, err := g.newServer()
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	recorder := record.Start(srv, &file, nil)
	r, now := g.random(), time.Unix(0, 0)
	for range 10 {
		g.changeWorld(srv.World(), r)
		now = now.Add(time.Second / 10)
		if err := srv.Update(now); err != nil {
			return nil, err
		}
	}
	recorder.Stop()
	err = recorder.Wait(context.Background())
	return file.Bytes(), err
}

// readRecording lists the state that a playback has at the start, in the middle and at the end.
func (g *game) readRecording(file []byte) (text []byte, err error) {
	recording, err := record.Open(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, err
	}
	playback, err := record.NewPlayback(g.Game, ecs.NewWorld(), recording, nil)
	if err != nil {
		return nil, err
	}
	first, last := recording.Ticks()
	for _, tick := range []int64{first, (first + last) / 2, last} {
		if err := playback.SeekTo(tick); err != nil {
			return nil, err
		}
		text = fmt.Appendln(text, plantest.State(playback.Client()))
	}
	return text, nil
}
