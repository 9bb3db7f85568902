package session

import (
	"time"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/replication/record"
)

// replay is one that the server has sent, with a view of its own.
type replay struct {
	playback *record.Playback
	view     kit.View
}

// newReplay gives a playback the view that the live one asks for, or else a new one.
func newReplay(p *record.Playback, game *kit.Game, live kit.View) *replay {
	if replayer, ok := live.(kit.Replayer); ok {
		return &replay{p, replayer.ViewOfReplay(p.Client())}
	}
	return &replay{p, game.View(p.Client())}
}

// update plays one frame, and reports false once the replay has ended, failed or been skipped.
func (r *replay) update(now time.Time, in *kit.Input) bool {
	return !in.Pressed("Enter") && r.playback.Update(now) == nil && !r.playback.Ended()
}
