package thin

import (
	"fmt"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/systems/predict"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
)

// snapshotBits is the width of the number that a datagram's state starts with.
const snapshotBits = 16

// noMessages stands in for the end of a datagram that is left unread.
var noMessages = []byte{0}

// read takes a datagram, or drops it. After an error the session cannot go on.
func (c *Client[T]) read(data []byte) error {
	r, err := c.link.Read(data, 0, c.now)
	hasState := err == nil && r.Bool()
	switch {
	case err == nil && c.receiver == nil:
		if hasState {
			c.hear(bitio.Unwrap(r.Read(snapshotBits), snapshotBits, c.newest))
		}
		r.Reset(noMessages)
	case hasState:
		err = c.receiver.Read(r, c.newest)
	}
	if err == nil {
		_, err = c.link.ReadMessages()
	}
	if err != nil {
		return nil //nolint:nilerr // it is as good as lost
	}
	if hasState && c.receiver != nil {
		c.hear(c.receiver.Batch.Snapshot)
		c.search()
	}
	if broken := c.link.Accept(c.now, func(channel int, message []byte) {
		if err == nil && c.receiver != nil {
			err = c.take(channel, message)
		}
	}); broken != nil {
		return broken
	}
	return err
}

// hear takes the clock's sample from a snapshot.
func (c *Client[T]) hear(number int64) {
	c.newest = max(c.newest, number)
	tick := float64(c.plan.TickOf(number))
	if echo := c.link.Echo; echo.Valid {
		c.lead.Sample(c.plan.Ticks(echo.SentAt), tick-c.plan.Ticks(echo.Hold))
	}
}

func (c *Client[T]) take(channel int, message []byte) error {
	switch channel {
	case snapshot.Channel:
		err := c.receiver.ReadReliable(message)
		if err == nil {
			c.search()
		}
		return err
	case control.Channel:
		n, err := control.Read(message)
		switch n := n.(type) {
		case *control.Welcome:
			c.self = n.Peer
			c.enter(n.Level)
		case *control.Level:
			c.enter(*n)
		case *control.Mismatch:
			return fmt.Errorf("%w: %w: %q", replication.ErrNotAdmitted, replication.ErrMismatch, control.Difference(n.Description, c.plan.Description))
		}
		return err
	}
	return nil
}

func (c *Client[T]) enter(level control.Level) {
	c.receiver.Reset(level.FirstSnapshot)
	c.newest = level.FirstSnapshot
}

// search takes what has been decoded, and stops decoding if that has an entity to steer.
func (c *Client[T]) search() {
	c.receiver.Commit()
	batch := &c.receiver.Batch
	for i := range batch.Records {
		record := &batch.Records[i]
		if record.Ignored || record.Shape == nil || record.Owner != c.self {
			continue
		}
		if member := record.Shape.Find(c.input); member != nil {
			c.control = &predict.OwnedComponent{Spec: member.ComponentSpec, Rows: member.FromOwner.NewRing(c.plan.MaxPredictionTicks() + 2)}
			c.writer.Open(record.Index, c.control, batch.Row(record).Lanes[member.StampLane], c.tick)
			c.receiver = nil
			return
		}
	}
}
