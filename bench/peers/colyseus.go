package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/oyako-net/oyako/bench/internal/crowd"
	"github.com/oyako-net/oyako/bench/internal/timing"
)

const colyseusDir = "colyseus"

// installColyseus fetches the locked version of @colyseus/schema, unless it is there.
func installColyseus() error {
	if _, err := exec.LookPath("node"); err != nil {
		return errors.New("node is not installed")
	}
	if _, err := os.Stat(filepath.Join(colyseusDir, "package-lock.json")); err != nil {
		return errors.New("its script was not found; run this from bench/peers")
	}
	if _, err := os.Stat(filepath.Join(colyseusDir, "node_modules", "@colyseus", "schema")); err == nil {
		return nil
	}
	npm := exec.Command("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
	npm.Dir = colyseusDir
	if output, err := npm.CombinedOutput(); err != nil {
		return fmt.Errorf("npm ci failed: %w\n%s", err, output)
	}
	return nil
}

// colyseus runs in Node, which times itself. It is handed quantized rows, since its state is no donburi world.
func colyseus(sharing crowd.Sharing) crowd.Library {
	return crowd.Library{Name: "@colyseus/schema", Start: func(sim *crowd.Simulation) (timing.Replicator, error) {
		node := exec.Command("node", filepath.Join(colyseusDir, "crowd.js"),
			strconv.Itoa(crowd.Size), strconv.Itoa(sim.Clients), strconv.FormatBool(sharing == crowd.Copied))
		node.Stderr = os.Stderr
		in, err1 := node.StdinPipe()
		out, err2 := node.StdoutPipe()
		if err := errors.Join(err1, err2); err != nil {
			return nil, err
		}
		return &colyseusReplicator{sim: sim, node: node, in: in, out: out}, node.Start()
	}}
}

// colyseusRows is every entity's quantized fields, as colyseus/crowd.js reads and writes them.
type colyseusRows [crowd.Size][7]int16

// colyseusReplicator talks to colyseus/crowd.js through its standard input and output.
type colyseusReplicator struct {
	sim  *crowd.Simulation
	node *exec.Cmd
	in   io.WriteCloser
	out  io.Reader
	sent int64

	rows   colyseusRows
	answer struct {
		Server, Client, Bytes float64
		Rows                  colyseusRows
	}
}

func (s *colyseusReplicator) Serve() error {
	// An int16 falls one step short of the border.
	short := func(v float32) int16 { return int16(min(quantize(v), math.MaxInt16)) }
	for i, e := range s.sim.Entries {
		r := crowd.ReadRow(e)
		s.rows[i] = [...]int16{short(r.X), short(r.Y), short(r.VX), short(r.VY), int16(r.Heading), int16(r.Health), int16(r.Animation)}
	}
	return binary.Write(s.in, binary.NativeEndian, &s.rows)
}

func (s *colyseusReplicator) Receive() error {
	err := binary.Read(s.out, binary.NativeEndian, &s.answer)
	s.sent += int64(s.answer.Bytes)
	return err
}

func (s *colyseusReplicator) Nanoseconds() (server, client int64) {
	return int64(s.answer.Server), int64(s.answer.Client)
}

func (s *colyseusReplicator) Check() error {
	for i, got := range s.answer.Rows {
		if got != s.rows[i] {
			return fmt.Errorf("%v was decoded as %v", s.rows[i], got)
		}
	}
	return nil
}

func (s *colyseusReplicator) Sent() int64 { return s.sent }

func (s *colyseusReplicator) Close() error { return errors.Join(s.in.Close(), s.node.Wait()) }
