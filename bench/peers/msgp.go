package main

import (
	"github.com/oyako-net/oyako/bench/internal/crowd"
	"github.com/oyako-net/oyako/bench/internal/mixed"
	"github.com/oyako-net/oyako/bench/internal/timing"
	"github.com/oyako-net/oyako/bench/peers/internal/tuple"
)

const msgpName = "tinylib/msgp"

func msgp(sharing crowd.Sharing) crowd.Library {
	return crowd.Library{Name: msgpName, Start: func(s *crowd.Simulation) (timing.Replicator, error) {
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

// msgpOnMixed returns msgp's trial on the mixed workload.
func msgpOnMixed(seed uint64) timing.Trial { return mixed.Serializer(msgpName, msgpMessages{}, seed) }

// msgpMessages is a [mixed.Format] of msgp's generated tuples.
type msgpMessages struct{}

func (msgpMessages) Append(dst []byte, m *mixed.Message) ([]byte, error) {
	return (*tuple.Message)(m).MarshalMsg(dst)
}

func (msgpMessages) Decode(payload []byte, m *mixed.Message) error {
	_, err := (*tuple.Message)(m).UnmarshalMsg(payload)
	return err
}
