package lobby

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"slices"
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
	Seated   map[string]string `json:",omitempty"` // the code of the room in which a key has a seat, by seatDigest
}

// seatDigest stands for a player of a game in reports. It is short whatever the key's length, and keeps keys out of what the directory stores.
func seatDigest(game, key string) string {
	sum := sha256.Sum256([]byte(game + "\x00" + key))
	return base64.RawURLEncoding.EncodeToString(sum[:12])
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

// seatedKeys returns a report's Seated. A key with seats in several rooms of a game gets any one of them.
func (l *Lobby) seatedKeys() map[string]string {
	l.mu.Lock()
	rooms := slices.Collect(maps.Values(l.rooms))
	l.mu.Unlock()
	seated := map[string]string{}
	for _, r := range rooms {
		for _, key := range r.players.reservations.keys() {
			seated[seatDigest(r.listing.Game, key)] = r.listing.Code
		}
	}
	return seated
}

// allReports returns first this node's report, without Seated, and then the other nodes' unless the directory is out of reach.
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
	own := l.ownReport()
	own.Seated = l.seatedKeys()
	data, _ := json.Marshal(own) // plain data always encodes
	err := l.opts.Directory.Publish(ctx, l.signer.node, data, reportTTL)
	if l.ctx.Err() == nil {
		l.notePublished(err)
	}
}

// notePublished keeps the result of publishing a report, and logs it if it is news. It runs under publishLock.
func (l *Lobby) notePublished(err error) {
	if err == nil {
		if l.publishErr.Swap(nil) != nil {
			l.opts.Log.Info("the directory is back")
		}
		return
	}
	oldDenial := l.denial()
	wasUp := l.publishErr.Swap(&err) == nil
	denied := errors.Is(err, ErrDirectoryDenied)
	switch {
	case denied && (oldDenial == nil || oldDenial.Error() != err.Error()):
		l.opts.Log.Error("this node is not ready", "why", err)
	case !denied && (wasUp || oldDenial != nil):
		l.opts.Log.Warn("the directory is out of reach; this node carries on alone", "why", err)
	}
}

// denial returns the last report's error if that matches ErrDirectoryDenied, or else nil.
func (l *Lobby) denial() error {
	if err := l.publishErr.Load(); err != nil && errors.Is(*err, ErrDirectoryDenied) {
		return *err
	}
	return nil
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
