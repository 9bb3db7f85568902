package replication

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/oyako-net/oyako/replication/internal/control"
	"github.com/oyako-net/oyako/replication/internal/link"
	"github.com/oyako-net/oyako/replication/internal/message"
	"github.com/oyako-net/oyako/replication/internal/snapshot"
	"github.com/oyako-net/oyako/replication/transport"
)

const (
	// maxDifferences is how many of them the error of a mismatched client lists.
	maxDifferences = 10
	// joinTimeout ends the wait for a server whose listener is open, but which does not update.
	joinTimeout = 30 * time.Second
)

func (c *Client) receive() {
	for n := 0; n < maxReads && c.conn != nil; n++ {
		data, err := c.conn.Receive()
		if err != nil {
			c.fail("", c.explain(err))
		}
		if data == nil {
			break
		}
		if err := c.read(data); err != nil {
			c.fail("the server broke the protocol", fmt.Errorf("%w: the server broke the protocol: %w", ErrClosed, err))
		}
	}
	if c.inst.Self == 0 && c.inst.Now > joinTimeout {
		c.fail("the server did not answer", fmt.Errorf("%w: the server did not answer in %v; is it calling Update?", ErrClosed, joinTimeout))
	}
}

// explain says what the end of a connection means for the session.
func (c *Client) explain(err error) error {
	goodbye, said := errors.AsType[*transport.GoodbyeError](err)
	switch {
	case !said && c.inst.Self == 0:
		return fmt.Errorf("%w before the server had answered: %w", ErrClosed, err)
	case !said:
		return fmt.Errorf("%w: %w", ErrInterrupted, err)
	case c.inst.Self != 0 && !c.resuming:
		return err
	case strings.HasPrefix(goodbye.Reason, versionRefusal):
		return fmt.Errorf("%w: %w: %s", ErrNotAdmitted, ErrMismatch, goodbye.Reason)
	}
	return fmt.Errorf("%w: %s", ErrNotAdmitted, goodbye.Reason)
}

// read takes a datagram whole or not at all. After an error the session cannot go on.
func (c *Client) read(data []byte) error {
	receiver := c.mirror.Receiver
	r, err := c.link.Read(data, c.info.Overhead, c.inst.Now)
	hasState := err == nil && r.Bool()
	if hasState {
		err = receiver.Read(r, c.timing.expectedSnapshot(c.inst.Now))
	}
	if err == nil {
		_, err = c.link.ReadMessages()
	}
	if err != nil {
		if !errors.Is(err, link.ErrStale) {
			c.dropped++
		}
		return nil
	}
	c.resuming = false
	c.closeAbandoned()
	if hasState {
		c.timing.hear(c.inst.Now, receiver.Batch.Snapshot, &c.link.Path)
		c.mirror.Commit()
	}
	c.arrived, err = accept(c.link, c.inst.Now, c.arrived)
	for i := 0; i < len(c.arrived) && err == nil && c.err == nil; i++ {
		err = c.take(c.arrived[i])
	}
	return err
}

func (c *Client) take(a arrival) error {
	switch a.channel {
	case control.Channel:
		return c.takeNotice(a.data)
	case snapshot.Channel:
		err := c.mirror.Receiver.ReadReliable(a.data)
		if err == nil {
			c.mirror.Commit()
		}
		return err
	}
	l, err := message.Read(c.inst.Plan, a.channel, a.data)
	if err != nil {
		return err
	}
	return c.inbox.Add(l)
}

func (c *Client) takeNotice(data []byte) error {
	n, err := control.Read(data)
	switch n := n.(type) {
	case *control.Welcome:
		c.inst.Self, c.secret.Secret, c.link.Sending = n.Peer, n.Secret, c.link.Receiving
		c.enter(n.Level)
		if call(c.onJoin, c.ID()); c.level != "" {
			call(c.onLevel, c.level)
		}
	case *control.Level:
		c.drainMail()
		c.enter(*n)
		call(c.onLevel, c.level)
	case *control.Mismatch:
		lines := control.Difference(n.Description, c.inst.Description)
		if more := len(lines) - maxDifferences; more > 0 {
			lines = append(lines[:maxDifferences], fmt.Sprintf("and %d more", more))
		}
		c.fail("the client was built differently", fmt.Errorf("%w: %w:\n%s", ErrNotAdmitted, ErrMismatch, strings.Join(lines, "\n")))
	case *control.ShortLived:
		return c.mirror.Haunt(n, c.timing.frame.RenderTick)
	case *control.EntityGone:
		c.inbox.AddGone(*n)
	case *control.Despawn:
		c.mirror.Refused(n.Key)
	default:
		return errors.Join(link.ErrMalformed, err)
	}
	return nil
}

func (c *Client) enter(level control.Level) {
	c.level = level.Name
	c.mirror.Reset(level.FirstSnapshot)
	c.timing.enter(c.inst.Now, level.FirstSnapshot)
}

func (c *Client) deliverMail() {
	past := c.timing.frame.RenderTick
	c.inbox.Deliver(func(l *message.Envelope) bool { return !c.closed && c.mirror.Ready(l, past) }, c.deliverLetter)
	c.inbox.EachGone(c.mirror.Farewell)
}

// drainMail delivers what still waits when a level or the session ends: its time would never come.
func (c *Client) drainMail() {
	c.inbox.Deliver(func(*message.Envelope) bool { return !c.closed }, c.deliverLetter)
}

func (c *Client) deliverLetter(l *message.Envelope) {
	c.mirror.Stage.RestoreSampled()
	target, _ := c.mirror.Addressee(l.Target)
	c.deliver(&c.clerk, c.opts.Log, l, 0, target)
}
