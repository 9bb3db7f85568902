package replication

import (
	"math"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/internal/message"
	"github.com/oyako-net/oyako/replication/transport"
)

var _ plan.Restager = serverDriver{}

// restaged is kept by the site of a server that shows another's game.
type restaged bool

// watches reports whether the peer may affect nothing.
func (p *Peer) watches() bool { return bool(*plan.Kept[restaged](p.server.inst)) }

func (p *Peer) refuseSpawn(n *control.Spawn) error {
	if p.link.Backlog(control.Channel) > maxNotices {
		return link.ErrMalformed
	}
	control.Send(p.link, &control.Despawn{Key: n.Key})
	return nil
}

func (d serverDriver) Warps(id uint32) uint8 { return d.Store.Teleports(id) }

func (d serverDriver) Closed() bool { return d.server.closed }

func (d serverDriver) Restage(tick int64) {
	s := d.server
	*plan.Kept[restaged](s.inst) = true
	s.inst.Paused, s.inst.Pass.Tick, s.lastID = true, tick, plan.FirstSpectatorID-1
	d.Store.StartAfter(s.inst.LastSnapshotAt(tick))
}

func (d serverDriver) Respawn(components []donburi.IComponentType, id uint32) *donburi.Entry {
	d.Store.NextID = id
	return d.Spawn(components, 0, 0)
}

func (d serverDriver) UpdateTo(now time.Time, tick int64) error {
	s, inst := d.server, d.server.inst
	elapsed := int64(inst.Ticks(s.watch.at(now, math.MaxInt64)) + tickSlack)
	for again := true; again; again = inst.Pass.Tick < tick {
		s.offset = min(tick, inst.Pass.Tick+int64(inst.Ticks(maxCatchUp))+1) - elapsed
		if err := s.Update(now); err != nil {
			return err
		}
	}
	// While no ticks run, clients must still be welcomed and acknowledged.
	for _, p := range s.peers {
		if inst.Now-p.flushedAt >= 2*time.Second/time.Duration(inst.SendRate) {
			s.fanout.flush(p, nil)
		}
	}
	return nil
}

// Rejoin starts the client afresh on another server of its game. Its callbacks and handlers stay.
func (d clientDriver) Rejoin(conn transport.Conn) {
	c, inst := d.client, d.client.inst
	if c.ended() {
		_ = conn.Close("")
		return
	}
	_ = c.conn.Close("")
	c.session = clientSession(inst, conn)
	c.mirror.Begin()
	c.mirror.Restart(c.link)
	c.mirror.Env.OnFault, c.mirror.Uplink.Parcel = logFaults(c.opts.Log), c.sendParcel
	c.inbox, c.timing = message.NewInbox(inst.Plan), newTiming(inst.Plan)
	inst.Self, inst.Pass.Tick = 0, 0
	c.SetDisabled(c.disabled)
	control.Send(c.link, &control.Hello{Digest: control.Digest(inst.Description)})
}
