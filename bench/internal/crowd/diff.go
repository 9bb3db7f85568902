package crowd

import (
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
)

// Format is a general-purpose serializer of rows. It reuses its buffers.
type Format[R ~Row] interface {
	// Load sets the rows to be written, until the next Load.
	Load(rows []R)
	// Append encodes the loaded rows.
	Append(dst []byte) ([]byte, error)
	// Decode returns a payload's rows, valid until the next call.
	Decode(payload []byte) ([]R, error)
}

// Sharing says how a serializer serves several clients.
type Sharing bool

// Each client's payload is encoded, or one is encoded and copied.
const (
	EachEncoded Sharing = false
	Copied      Sharing = true
)

// DiffReplicator is a [timing.Replicator] built on a serializer, as a game on a reliable, ordered stream would do it: each tick it
// sends the rows that differ from those of the tick before. Only the first client decodes.
type DiffReplicator[R ~Row] struct {
	// Payloads holds this tick's payload for each client.
	Payloads [][]byte

	sim     *Simulation
	format  Format[R]
	sharing Sharing
	query   *donburi.Query
	last    [Size + 1]Row // the rows last sent, by donburi id
	changed []R
	seen    []R // scratch for seenBy
	sent    int64

	world  donburi.World            // the client's
	copies [Size + 1]*donburi.Entry // the client's entities, by the server's donburi id
}

// NewDiffReplicator starts replicating a simulation.
func NewDiffReplicator[R ~Row](s *Simulation, format Format[R], sharing Sharing) *DiffReplicator[R] {
	return &DiffReplicator[R]{
		Payloads: make([][]byte, s.Clients), sim: s, format: format, sharing: sharing, query: NewQuery(), world: ecs.NewWorld(),
	}
}

// Serve is part of [timing.Replicator].
func (s *DiffReplicator[R]) Serve() (err error) {
	s.changed = s.changed[:0]
	for e := range s.query.Iter(s.sim.World) {
		if row := ReadRow(e); row != s.last[row.ID] {
			s.last[row.ID] = row
			s.changed = append(s.changed, R(row))
		}
	}
	if !s.sim.SeeTenth {
		s.format.Load(s.changed)
	}
	for client, buffer := range s.Payloads {
		if s.sim.SeeTenth {
			s.format.Load(s.seenBy(client))
		}
		if client > 0 && s.sharing == Copied {
			buffer = append(buffer[:0], s.Payloads[0]...)
		} else {
			buffer, err = s.format.Append(buffer[:0])
			if err != nil {
				return err
			}
		}
		s.Payloads[client] = buffer
		s.sent += int64(len(buffer))
	}
	return nil
}

func (s *DiffReplicator[R]) seenBy(client int) []R {
	s.seen = s.seen[:0]
	for i := range s.changed {
		if s.sim.Sees(client, Row(s.changed[i]).ID) {
			s.seen = append(s.seen, s.changed[i])
		}
	}
	return s.seen
}

// Receive is part of [timing.Replicator].
func (s *DiffReplicator[R]) Receive() error { return s.Apply(s.Payloads[0]) }

// Apply puts a payload into the client's world.
func (s *DiffReplicator[R]) Apply(payload []byte) error {
	rows, err := s.format.Decode(payload)
	for i := range rows {
		row := Row(rows[i])
		if s.copies[row.ID] == nil {
			s.copies[row.ID] = s.world.Entry(s.world.Create(Components...))
		}
		WriteRow(s.copies[row.ID], &row)
	}
	return err
}

// Sent is part of [timing.Replicator].
func (s *DiffReplicator[R]) Sent() int64 { return s.sent }

// Check is part of [timing.Replicator].
func (s *DiffReplicator[R]) Check() error {
	return s.sim.Compare(0, func(e *donburi.Entry) *donburi.Entry { return s.copies[e.Id()] })
}

// Close is part of [timing.Replicator].
func (s *DiffReplicator[R]) Close() error { return nil }
