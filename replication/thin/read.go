package thin

import (
	"fmt"

	"github.com/oyako-net/oyako/internal/codec/bitio"
	"github.com/oyako-net/oyako/internal/systems/predict"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
)

// read takes a datagram, or drops it. After an error the session cannot go on.
func (c *Client[T]) read(data []byte) (err error) {
	datagram, ok := c.session.Read(data, c.now, c.readState)
	if !ok {
		return nil
	}
	if datagram.HasState && c.receiver != nil {
		c.hear(c.receiver.Batch.Snapshot)
		c.search()
	}
	c.received, err = c.session.Accept(c.now, c.received)
	for i := 0; i < len(c.received) && err == nil && c.receiver != nil; i++ {
		err = c.take(c.received[i].Channel, c.received[i].Data)
	}
	return err
}

// readState decodes a snapshot. Once the client has found its entity, it reads only the number, for its clock.
func (c *Client[T]) readState(r *bitio.Reader) error {
	if c.receiver != nil {
		return c.receiver.Read(r, c.newest)
	}
	c.hear(snapshot.ReadNumber(r, c.newest))
	return nil
}

// hear takes the clock's sample from a snapshot.
func (c *Client[T]) hear(number int64) {
	c.newest = max(c.newest, number)
	tick := float64(c.plan.TickOf(number))
	if echo := c.session.Link.Echo; echo.Valid {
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
			c.session.Link.SkipMessages = true
			return
		}
	}
}
