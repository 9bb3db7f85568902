//go:build js

package main

import (
	"bytes"
	"syscall/js"
	"time"

	"github.com/oyako-net/oyako/demo/internal/games"
	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/record"
)

// A replay shows a recording through its game's ordinary view.
type replay struct {
	recording *record.Recording
	playback  *record.Playback
	view      kit.View
	jumped    bool  // since the last frame
	err       error // why it has stopped, until the next seek
}

func openReplay(file js.Value) (*replay, error) {
	data := make([]byte, file.Length())
	js.CopyBytesToGo(data, file)
	recording, err := record.Open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	game, err := games.Find(recording.Game)
	if err != nil {
		return nil, err
	}
	playback, err := record.NewPlayback(game.Rules, ecs.NewWorld(), recording, nil)
	if err != nil {
		return nil, err
	}
	return &replay{recording: recording, playback: playback, view: game.View(playback.Client())}, nil
}

func (r *replay) frame(now time.Time, c *kit.Canvas) {
	if r.err == nil {
		r.err = r.playback.Update(now)
	}
	c.Jumped, r.jumped = r.jumped, false
	r.view.Draw(c)
}

func (p *page) startReplay(file js.Value) any {
	p.leave(js.Undefined())
	var err error
	p.replay, err = openReplay(file)
	if err != nil {
		return err.Error()
	}
	return ""
}

// controlReplay sets the replay's speed or position if they are given, and returns its game, position and length, and any error.
func (p *page) controlReplay(to js.Value) any {
	r := p.replay
	first, last := r.recording.Ticks()
	rate := float64(r.recording.TickRate)
	if speed := to.Get("speed"); !speed.IsUndefined() {
		r.playback.SetSpeed(speed.Float())
	}
	if at := to.Get("at"); !at.IsUndefined() {
		r.jumped = true
		r.err = r.playback.SeekTo(first + int64(at.Float()*rate))
	}
	why := ""
	if r.err != nil {
		why = r.err.Error()
	}
	tick := min(max(r.playback.Tick(), first), last)
	return map[string]any{
		"game": r.recording.Game, "at": float64(tick-first) / rate, "length": float64(last-first) / rate,
		"ended": r.playback.Ended(), "why": why,
	}
}
