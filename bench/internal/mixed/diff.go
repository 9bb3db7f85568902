package mixed

import (
	"github.com/oyako-net/oyako/bench/internal/timing"
)

// Serializer returns the trial of a general-purpose serializer, which sends what differs from the tick before.
func Serializer(library string, format Format, seed uint64) timing.Trial {
	return trial(library, seed, func(s *simulation) (timing.Replicator, error) { return startDiff(s, format) })
}

// diffReplicator joins a diffServer and a diffClient by a format.
type diffReplicator struct {
	sim      *simulation
	format   Format
	server   *diffServer
	client   *diffClient
	payload  []byte
	received Message
	sent     int64
	values   []values // scratch for Check
}

// startDiff sends the whole world once, as a join does.
func startDiff(s *simulation, format Format) (*diffReplicator, error) {
	d := &diffReplicator{sim: s, format: format, server: newDiffServer(s.world), client: newDiffClient()}
	if err := d.Serve(); err != nil {
		return nil, err
	}
	return d, d.Receive()
}

func (d *diffReplicator) Serve() (err error) {
	d.payload, err = d.format.Append(d.payload[:0], d.server.changes())
	d.sent += int64(len(d.payload))
	return err
}

func (d *diffReplicator) Receive() error {
	if err := d.format.Decode(d.payload, &d.received); err != nil {
		return err
	}
	d.client.apply(&d.received)
	return nil
}

func (d *diffReplicator) Check() error {
	d.values = d.sim.appendValues(d.values[:0])
	return view{d.client.world.Len(), d.client.find}.check(d.values, d.values, 0)
}

func (d *diffReplicator) Sent() int64 { return d.sent }

func (d *diffReplicator) Close() error { return nil }
