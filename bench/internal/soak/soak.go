// Package soak plays one match for many hours of virtual time, under shifting
// faults, and checks that every client stays right and that memory stays flat.
package soak

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/netsim"
)

const (
	// roundLength is how long the match runs in one weather, between two checks.
	roundLength = time.Minute
	// residents is how many players stay from first to last, so that what a session leaks adds up.
	residents  = 2
	maxPlayers = 5
	grace      = 30 * time.Second
)

// Report counts what has happened.
type Report struct {
	Seed      uint64  `json:"seed"`
	Hours     float64 `json:"hours"`
	Checks    int     `json:"client_checks"`
	Joins     int     `json:"joins"`
	Leaves    int     `json:"leaves"`
	Resumes   int     `json:"resumes"`
	Expiries  int     `json:"expiries"`
	Handovers int     `json:"handovers"`
	Shots     int     `json:"predicted_spawns"`
	Messages  int     `json:"messages"`
	Sightings int     `json:"view_entries"`
	Levels    int     `json:"levels"`
	Heap      `json:"heap"`
}

// soak is a match and what it must remember to judge it.
type soak struct {
	*netsim.Match
	Report
	opts    Options
	random  *rand.Rand
	players []*player // the residents first
	byID    map[ecs.PeerID]*player
	teams   uint32 // so far
}

// failure ends a run, from however deep.
type failure struct{ error }

func (*soak) Helper()           {}
func (*soak) Fatal(args ...any) { panic(failure{errors.New(fmt.Sprint(args...))}) }

func (s *soak) must(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// Options adjust a run.
type Options struct {
	// Seed decides all that happens.
	Seed uint64
	// Length is the least virtual time to play.
	Length time.Duration
	// Progress is told, after each round, how much time has passed.
	Progress func(time.Duration)
}

// Run plays a match, and stops at its first fault. Meanwhile it changes runtime.MemProfileRate.
func Run(opts Options) (Report, error) {
	defer profile()()
	s := newSoak(opts)
	err := s.run()
	if err == nil {
		err = s.judge()
	}
	return s.Report, err
}

func newSoak(opts Options) *soak {
	return &soak{opts: opts, Report: Report{Seed: opts.Seed}, random: rand.New(rand.NewPCG(opts.Seed, 1)), byID: map[ecs.PeerID]*player{}}
}

func (s *soak) run() (err error) {
	s.Match = netsim.NewMatch(s, game, &netsim.Options{Seed: s.Seed, Server: &replication.ServerOptions{Grace: grace}})
	defer func() {
		s.Hours = s.Elapsed().Hours()
		cause := recover()
		if f, ok := cause.(failure); ok {
			err = fmt.Errorf("seed %d, after %v: %w", s.Seed, s.Elapsed().Round(time.Second), f.error)
		} else if cause != nil {
			panic(cause)
		}
	}()
	s.open()
	for s.Elapsed() < s.opts.Length {
		s.round()
		if len(s.KB) < heapSamples && s.Elapsed() >= s.opts.Length/heapSamples*time.Duration(len(s.KB)+1) {
			s.weigh()
		}
		s.opts.Progress(s.Elapsed())
	}
	return nil
}

func (s *soak) open() {
	s.Server.OnJoin(func(p *replication.Peer) { s.enlist(s.Server.Spawn(p, avatar)) })
	s.Server.SetView(func(p *replication.Peer, e *donburi.Entry) bool { return !hidden(p.ID(), e) })
	s.Server.OnLeave(func(p *replication.Peer, _ error) { delete(s.byID, p.ID()) })
	letters.On(s.Server, func(_ *ecs.Tick, l ecs.Received[letter]) { s.receive(&s.byID[l.From].up, l.Value) })
	for range residents {
		s.join()
	}
}

func (s *soak) round() {
	s.Network.SetConditions(s.weather())
	for end := s.Elapsed() + roundLength; s.Elapsed() < end; {
		s.act()
		s.Run(time.Duration(s.random.ExpFloat64() * float64(time.Second/5)))
		s.attend()
	}
	s.check()
}

func (s *soak) weather() netsim.Conditions {
	const ms = time.Millisecond
	return netsim.Conditions{
		RTT: oneOf(s, 0, 30*ms, 100*ms, 300*ms, 900*ms), Jitter: oneOf(s, 0, 10*ms, 80*ms),
		Loss: oneOf(s, 0, 0.02, 0.1, 0.3), Burst: oneOf(s, 0.0, 0, 5),
		Duplicate: oneOf(s, 0, 0.1), Reorder: oneOf(s, 0, 0.2), Bandwidth: oneOf(s, 0, 0, 0, 8000),
	}
}

// weigh measures the heap with the residents alone, so that samples are alike.
func (s *soak) weigh() {
	for len(s.players) > residents {
		s.leave(s.players[residents])
	}
	s.check()
	s.sample()
}

func oneOf[T any](s *soak, choices ...T) T { return choices[s.random.IntN(len(choices))] }

func (s *soak) upTo(d time.Duration) time.Duration { return time.Duration(s.random.Int64N(int64(d))) }
