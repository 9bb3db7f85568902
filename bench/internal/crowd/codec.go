package crowd

import (
	"errors"
	"fmt"

	"github.com/oyako-net/oyako/bench/internal/timing"
	"github.com/oyako-net/oyako/codec"
)

// Codec is package codec without a world or a connection: from a slice of walkers
// to a frame and back, against a baseline that is 3 frames old. It has one client.
var Codec = Library{Name: "Oyako's codec alone", Start: func(s *Simulation) (timing.Replicator, error) {
	encoder, err1 := codec.NewEncoder[Walker]()
	decoder, err2 := codec.NewDecoder[Walker]()
	return &codecReplicator{sim: s, encoder: encoder, decoder: decoder}, errors.Join(err1, err2)
}}

// codecReplicator is the [timing.Replicator] of [Codec].
type codecReplicator struct {
	sim              *Simulation
	encoder          *codec.Encoder[Walker]
	decoder          *codec.Decoder[Walker]
	walkers, decoded []Walker
	frame            []byte
	receipts         [3]codec.Receipt // acks in flight, by frame number modulo 3
	frames           int
	sent             int64
}

func (c *codecReplicator) Prepare() error {
	c.walkers = c.sim.AppendWalkers(c.walkers[:0])
	return nil
}

func (c *codecReplicator) Serve() error {
	if c.frames >= len(c.receipts) {
		c.encoder.Ack(c.receipts[c.frames%len(c.receipts)])
	}
	c.frame = c.encoder.Encode(c.frame[:0], c.walkers)
	c.sent += int64(len(c.frame))
	return nil
}

func (c *codecReplicator) Receive() (err error) {
	c.decoded, c.receipts[c.frames%len(c.receipts)], err = c.decoder.Decode(c.decoded, c.frame)
	c.frames++
	return err
}

func (c *codecReplicator) Check() error {
	if len(c.decoded) != Size {
		return fmt.Errorf("%d of %d walkers were decoded", len(c.decoded), Size)
	}
	for i, e := range c.sim.Entries {
		if err := WalkerOf(e).Check(c.decoded[i]); err != nil {
			return err
		}
	}
	return nil
}

func (c *codecReplicator) Sent() int64  { return c.sent }
func (c *codecReplicator) Close() error { return nil }
