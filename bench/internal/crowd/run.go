package crowd

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"
)

const (
	// WarmUp is the number of ticks before any is measured.
	WarmUp = 30
	// Ticks is the number that is measured.
	Ticks = 300
)

// Library is one way of replicating a crowd.
type Library struct {
	Name  string
	Start func(*Stage) (Session, error)
	// Slow makes it play a tenth of the ticks that others do.
	Slow bool
}

func (l Library) share(ticks int) int {
	if l.Slow {
		return (ticks + 9) / 10
	}
	return ticks
}

// Session is a library at work. Serve and Receive are timed. If it has a method
// Prepare() error, that is called after the crowd has moved, and is not.
type Session interface {
	// Serve reads the server's world, and finishes every client's payloads.
	Serve() error
	// Receive puts the payloads into the clients' worlds.
	Receive() error
	// Check compares what was decoded with the server's world.
	Check() error
	// Sent returns the bytes of all payloads so far.
	Sent() int64
	// Close makes any last check, and ends the session.
	Close() error
}

// Timekeeper is a session whose work is done, and timed, by another process.
type Timekeeper interface {
	// Nanoseconds returns what the last Serve and Receive took.
	Nanoseconds() (server, client int64)
}

// Run is a library playing a scene, and what has been measured of it.
type Run struct {
	Library string
	Scene   Scene

	stage          *Stage
	session        Session
	server, client []int64 // nanoseconds of each measured tick
	warmBytes      int64
	bytes          int64
}

// Start sets a run up, and warms it up.
func Start(library Library, scene Scene) (*Run, error) {
	r := &Run{Library: library.Name, Scene: scene, stage: NewStage(scene)}
	var err error
	if r.session, err = library.Start(r.stage); err != nil {
		return nil, r.blame(err)
	}
	if err := r.Play(library.share(WarmUp)); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	r.server, r.client, r.warmBytes = nil, nil, r.session.Sent()
	return r, nil
}

// Play measures and checks some ticks.
func (r *Run) Play(ticks int) error {
	for range ticks {
		server, client, err := r.tick(clock)
		if err != nil {
			return err
		}
		if keeper, ok := r.session.(Timekeeper); ok {
			server, client = keeper.Nanoseconds()
		}
		r.server, r.client = append(r.server, server), append(r.client, client)
	}
	r.bytes = r.session.Sent() - r.warmBytes
	return nil
}

// Allocations plays ticks without timing them, and returns each side's mean heap
// allocations in one. It counts those of the whole process.
func (r *Run) Allocations(ticks int) (server, client float64, err error) {
	var stats runtime.MemStats
	mallocs := func() int64 {
		runtime.ReadMemStats(&stats)
		return int64(stats.Mallocs)
	}
	for range ticks {
		s, c, err := r.tick(mallocs)
		if err != nil {
			return 0, 0, err
		}
		server, client = server+float64(s), client+float64(c)
	}
	return server / float64(ticks), client / float64(ticks), nil
}

// tick returns how far a meter advanced on each side.
func (r *Run) tick(meter func() int64) (server, client int64, err error) {
	r.stage.Step()
	if p, ok := r.session.(interface{ Prepare() error }); ok {
		if err := p.Prepare(); err != nil {
			return 0, 0, r.blame(err)
		}
	}
	start := meter()
	err = r.session.Serve()
	served := meter()
	if err == nil {
		err = r.session.Receive()
	}
	received := meter()
	if err == nil {
		err = r.session.Check()
	}
	return served - start, received - served, r.blame(err)
}

var epoch = time.Now()

func clock() int64 { return int64(time.Since(epoch)) }

// Close makes the last checks.
func (r *Run) Close() error { return r.blame(r.session.Close()) }

func (r *Run) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s on %s: %w", r.Library, r.Scene.Name, err)
}

// Bytes returns the mean payload that a client is sent in a tick.
func (r *Run) Bytes() float64 { return float64(r.bytes) / float64(len(r.server)*r.Scene.Clients) }

// Server returns the server's median nanoseconds in a tick, for each entity and all clients.
func (r *Run) Server() float64 { return median(r.server) / Size }

// Client is like Server for the client, in a scene that has one.
func (r *Run) Client() float64 { return median(r.client) / Size }

func median(samples []int64) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	return float64(sorted[len(sorted)/2]+sorted[(len(sorted)-1)/2]) / 2
}
