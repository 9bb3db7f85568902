package lobby

import (
	"context"
	"encoding/json"
	"time"

	"github.com/oyako-net/oyako/replication/internal/netutil"
)

const (
	maxReportInterval = time.Second            // the heartbeat
	minReportInterval = 100 * time.Millisecond // except that a new room is published at once
	reportTTL         = 5 * time.Second

	directoryTimeout = time.Second
	askTimeout       = 3 * time.Second
)

// report is what a node publishes about itself in the directory.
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

func (l *Lobby) ownReport() report {
	own := report{Node: l.signer.node, Games: l.Games(), Draining: l.draining.Load()}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, r := range l.rooms {
		own.Rooms = append(own.Rooms, r.Listing())
	}
	return own
}

// allReports returns this node's report, and the other nodes' unless the directory is out of reach.
func (l *Lobby) allReports(ctx context.Context) ([]report, error) {
	ctx, cancel := context.WithTimeout(ctx, directoryTimeout)
	defer cancel()
	others, err := l.opts.Directory.Reports(ctx)
	nodes := []report{l.ownReport()}
	if err != nil {
		return nodes, ErrUnreachable
	}
	for node, data := range others {
		var r report
		if node != l.signer.node && json.Unmarshal(data, &r) == nil {
			nodes = append(nodes, r)
		}
	}
	return nodes, nil
}

// publishSoon marks the report as out of date, for heartbeat to publish.
func (l *Lobby) publishSoon() { netutil.Signal(l.changed) }

func (l *Lobby) publish() {
	ctx, cancel := context.WithTimeout(l.ctx, directoryTimeout)
	defer cancel()
	select {
	case l.publishLock <- struct{}{}:
		defer func() { <-l.publishLock }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return
	}
	data, _ := json.Marshal(l.ownReport()) // plain data always encodes
	err := l.opts.Directory.Publish(ctx, l.signer.node, data, reportTTL)
	wasDown := l.directoryDown.Swap(err != nil)
	switch {
	case err != nil && !wasDown && l.ctx.Err() == nil:
		l.opts.Log.Warn("the directory is out of reach; this node carries on alone", "why", err)
	case err == nil && wasDown:
		l.opts.Log.Info("the directory is back")
	}
}

// heartbeat publishes the report regularly and after each change, and sweeps the rate limits.
func (l *Lobby) heartbeat() {
	ticker := time.NewTicker(maxReportInterval)
	defer ticker.Stop()
	for {
		select {
		case <-l.ctx.Done():
			return
		case <-ticker.C:
			l.createLimit.sweep()
			l.joinLimit.sweep()
		case <-l.changed:
			netutil.Sleep(l.ctx, minReportInterval)
		}
		l.publish()
	}
}
