package main

import (
	"github.com/oyako-net/oyako/bench/internal/crowd"
	"github.com/oyako-net/oyako/bench/internal/timing"
	"github.com/oyako-net/oyako/bench/peers/internal/tuple"
)

func msgp(sharing crowd.Sharing) crowd.Library {
	return crowd.Library{Name: "tinylib/msgp", Start: func(s *crowd.Simulation) (timing.Replicator, error) {
		return crowd.NewDiffReplicator(s, new(msgpFormat), sharing), nil
	}}
}

// msgpFormat is a [crowd.Format] of msgp's generated tuples.
type msgpFormat struct{ loaded, decoded tuple.Rows }

func (f *msgpFormat) Load(rows []tuple.Row) { f.loaded = rows }

func (f *msgpFormat) Append(dst []byte) ([]byte, error) { return f.loaded.MarshalMsg(dst) }

func (f *msgpFormat) Decode(payload []byte) ([]tuple.Row, error) {
	_, err := f.decoded.UnmarshalMsg(payload)
	return f.decoded, err
}
