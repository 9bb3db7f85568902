package lobby

import (
	"context"
	"encoding/json"
	"time"
)

const (
	beat       = time.Second            // the longest between two reports
	reportGap  = 100 * time.Millisecond // the shortest, but for a new room
	reportLife = 5 * time.Second

	directoryTimeout = time.Second
	askTimeout       = 3 * time.Second
)

// A report is what a node tells the others.
type report struct {
	Node     string
	Games    []string
	Rooms    []Listing
	Draining bool
}

// load counts one for each room, player and spectator.
func (r report) load() (n int) {
	for _, room := range r.Rooms {
		n += 1 + room.Players + room.Spectators
	}
	return n
}

func (l *Lobby) report() report {
	own := report{Node: l.notary.node, Games: l.Games(), Draining: l.draining.Load()}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, r := range l.rooms {
		own.Rooms = append(own.Rooms, r.Listing())
	}
	return own
}

// survey returns this node's report, and unless it fails those of the others.
func (l *Lobby) survey(ctx context.Context) ([]report, error) {
	ctx, cancel := context.WithTimeout(ctx, directoryTimeout)
	defer cancel()
	others, err := l.opts.Directory.Reports(ctx)
	nodes := []report{l.report()}
	if err != nil {
		return nodes, ErrUnreachable
	}
	for node, data := range others {
		var r report
		if node != l.notary.node && json.Unmarshal(data, &r) == nil {
			nodes = append(nodes, r)
		}
	}
	return nodes, nil
}

// touch has a report published soon.
func (l *Lobby) touch() {
	select {
	case l.changed <- struct{}{}:
	default:
	}
}

func (l *Lobby) publish() {
	ctx, cancel := context.WithTimeout(l.life, directoryTimeout)
	defer cancel()
	select {
	case l.publishing <- struct{}{}:
		defer func() { <-l.publishing }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return
	}
	data, _ := json.Marshal(l.report()) // plain data always encodes
	err := l.opts.Directory.Publish(ctx, l.notary.node, data, reportLife)
	switch was := l.cutOff.Swap(err != nil); {
	case err != nil && !was && l.life.Err() == nil:
		l.opts.Log.Warn("the directory is out of reach; this node carries on alone", "why", err)
	case err == nil && was:
		l.opts.Log.Info("the directory is back")
	}
}

func (l *Lobby) heartbeat() {
	clock := time.NewTicker(beat)
	defer clock.Stop()
	for {
		select {
		case <-l.life.Done():
			return
		case <-clock.C:
			l.creates.sweep()
			l.joins.sweep()
		case <-l.changed:
			select {
			case <-l.life.Done():
			case <-time.After(reportGap):
			}
		}
		l.publish()
	}
}
