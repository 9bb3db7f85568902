package serverworld

import (
	"crypto/rand"
	"slices"

	"github.com/oyako-net/oyako/internal/systems/interest"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/message"
	"github.com/oyako-net/oyako/replication/internal/session"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
	"github.com/oyako-net/oyako/replication/internal/uplink"
)

// MaxControlBacklog bounds the bytes of control messages that wait for a client that does not listen.
const MaxControlBacklog = 1 << 20

// Client is the state of replication to one player.
type Client struct {
	session.Session
	ID     uint32
	Resume control.ResumeRequest // holds the session's secret, and the last attempt that was honoured

	Viewer *interest.Viewer
	Sender *snapshot.Sender
	Uplink *uplink.Receiver
	Outbox *message.Outbox

	// Paused says that the client is sent only control messages, until it has confirmed its welcome or a new level.
	Paused bool
	// Advanced is the last snapshot that its Sender has been given.
	Advanced int64
	// Left is why it has gone or is about to, or nil.
	Left error
}

// AddClient gives a client, of which only the session is set, an id and all the rest.
func (s *World) AddClient(c *Client) {
	s.LastPeerID++
	c.ID = s.LastPeerID
	_, _ = rand.Read(c.Resume.Secret[:]) // it never fails
	c.Viewer = s.Interest.AddViewer(c.ID)
	c.Sender = snapshot.NewSender(s.Store, c.Link, c.ID)
	c.Uplink = uplink.NewReceiver(s.inst, &s.Env, c.ID)
	c.Outbox = message.NewOutbox(s.inst.Plan, c.Link, c.Sender)
	s.Clients = append(s.Clients, c)
	s.clients[c.ID] = c
}

// RemoveClient forgets a client that has left. Its entities stay.
func (s *World) RemoveClient(c *Client) {
	s.Clients = slices.DeleteFunc(s.Clients, func(other *Client) bool { return other == c })
	delete(s.clients, c.ID)
	s.Interest.RemoveViewer(c.ID)
	c.Uplink.Close()
}

// Client returns the client with a peer id, or nil.
func (s *World) Client(id uint32) *Client { return s.clients[id] }

// Serves reports whether a peer has been given the last snapshot.
func (s *World) Serves(peer uint32) bool {
	c := s.clients[peer]
	return c != nil && !c.Paused && c.Advanced == s.Store.Now()
}

// Sees reports whether an entity was in a peer's view at the last snapshot.
func (s *World) Sees(peer, id uint32) bool {
	c := s.clients[peer]
	return c != nil && c.Sender.Status(id).Visible
}

// sendShortLived sends a despawned entity of a reliable kind to each client that could see it and may have missed it.
func (s *World) sendShortLived(e *snapshot.FullEntity, ticks int64) {
	var m *control.ShortLived // encoded once, for the first client that needs it
	for _, c := range s.Clients {
		status := c.Sender.Status(e.ID)
		spawnedItself := e.SpawnKey != 0 && e.Owner == c.ID
		if !status.Visible || status.Acked || spawnedItself || c.Link.Backlog(control.Channel) > MaxControlBacklog/2 {
			continue
		}
		if m == nil {
			m = &control.ShortLived{Entity: e.Bytes(), Ticks: ticks}
		}
		control.Send(c.Link, m)
	}
}
