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
	player    *record.Playback
	view      kit.View
	err       error // why it has stopped, until the next seek
}

func openReplay(file js.Value) (r *replay, err error) {
	data := make([]byte, file.Length())
	js.CopyBytesToGo(data, file)
	r = new(replay)
	if r.recording, err = record.Open(bytes.NewReader(data), int64(len(data))); err != nil {
		return nil, err
	}
	game, err := games.Find(r.recording.Game)
	if err != nil {
		return nil, err
	}
	if r.player, err = record.NewPlayback(game.Rules, ecs.NewWorld(), r.recording, nil); err != nil {
		return nil, err
	}
	r.view = game.View(r.player.Client())
	return r, nil
}

func (r *replay) frame(now time.Time, c *kit.Canvas) {
	if r.err == nil {
		r.err = r.player.Update(now)
	}
	r.view.Draw(c)
}

func (p *page) startReplay(file js.Value) any {
	p.leave(js.Undefined())
	var err error
	if p.replay, err = openReplay(file); err != nil {
		return err.Error()
	}
	return ""
}

func (p *page) steer(to js.Value) any {
	r := p.replay
	first, last := r.recording.Ticks()
	rate := float64(r.recording.TickRate)
	if speed := to.Get("speed"); !speed.IsUndefined() {
		r.player.SetSpeed(speed.Float())
	}
	if at := to.Get("at"); !at.IsUndefined() {
		r.err = r.player.SeekTo(first + int64(at.Float()*rate))
	}
	why := ""
	if r.err != nil {
		why = r.err.Error()
	}
	return map[string]any{"at": float64(min(max(r.player.Tick(), first), last)-first) / rate, "length": float64(last-first) / rate, "why": why}
}
