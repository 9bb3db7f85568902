package save_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/save"
	"github.com/oyako-net/oyako/replication/transport/udp"
)

// These are set in a server's process.
const serveVersion, serveAddress, serveFile = "OYAKO_TEST_VERSION", "OYAKO_TEST_ADDRESS", "OYAKO_TEST_FILE"

type (
	settler struct {
		Name  string
		Steps int
	}
	hungrySettler struct {
		Name   string
		Hunger int
		Steps  int
	}
)

// colony is one build of a game.
type colony[T any] struct {
	*ecs.Game
	settler *donburi.ComponentType[T]
	keys    *donburi.ComponentType[Keys]
	place   *donburi.ComponentType[Place]
}

func newColony[T any](version int, steps func(*T) *int) colony[T] {
	g := ecs.NewGame("colony", ecs.Version(version, 1))
	c := colony[T]{g, ecs.Component[T](g, ecs.Name("Settler")), ecs.Input[Keys](g), ecs.Component[Place](g)}
	g.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(c.settler, c.keys) {
			if c.keys.Get(e).Walk {
				*steps(c.settler.Get(e))++
			}
		}
	})
	return c
}

func firstColony() colony[settler] { return newColony(1, func(s *settler) *int { return &s.Steps }) }

// serve prints its address, and saves and returns once its input ends.
func (c colony[T]) serve(t *testing.T, setName func(*T, string)) {
	admit := func(a replication.Applicant) (replication.Identity, error) {
		return replication.Identity{Key: a.Token}, nil
	}
	srv, err := replication.NewServer(c.Game, ecs.NewWorld(), &replication.ServerOptions{Admit: admit, MaxPlayers: 8})
	require.NoError(t, err)
	file, err := os.Open(os.Getenv(serveFile))
	if errors.Is(err, fs.ErrNotExist) {
		for i := range 50_000 {
			c.place.SetValue(srv.Spawn(nil, c.place), Place{float32(i % 100), float32(i / 500)})
		}
	} else {
		losses, err := save.Load(srv, file, nil)
		require.NoError(t, errors.Join(err, file.Close()))
		require.Empty(t, losses)
	}
	srv.OnJoin(func(p *replication.Peer) {
		if _, ok := p.Owns(c.settler); !ok {
			setName(c.settler.Get(srv.Spawn(p, c.settler, c.keys)), p.Identity().Key+" of version "+os.Getenv(serveVersion))
		}
	})
	listener, err := udp.Listen(os.Getenv(serveAddress), nil)
	require.NoError(t, err)
	fmt.Println(listener.Addr())

	ctx, stop := context.WithCancel(t.Context())
	var copied *save.Copy
	go func() {
		defer stop()
		_, _ = io.Copy(io.Discard, os.Stdin)
		_ = srv.Do(ctx, func() { copied, err = save.Take(srv, nil) })
	}()
	_ = srv.Run(ctx, listener)
	require.NoError(t, err)
	require.NoError(t, errors.Join(copied.WriteFile(os.Getenv(serveFile)), listener.Close()))
}

// startServer starts a server's process, and returns its address and a function that has it save and end.
func startServer(t *testing.T, version, address, file string) (listening string, stop func()) {
	process := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	process.Env = append(os.Environ(), serveVersion+"="+version, serveAddress+"="+address, serveFile+"="+file)
	in, err := process.StdinPipe()
	require.NoError(t, err)
	out, err := process.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, process.Start())
	lines := bufio.NewScanner(out)
	require.True(t, lines.Scan())
	return lines.Text(), func() { require.NoError(t, errors.Join(in.Close(), process.Wait())) }
}

// walk joins bots of version 1, and returns once each has seen its own settler take a step.
func walk(t *testing.T, address string) (first [8]settler) {
	c, bots := firstColony(), [len(first)]*replication.Client{}
	for i := range bots {
		conn, err := udp.Dial(t.Context(), address, nil)
		require.NoError(t, err)
		bots[i], err = replication.NewClient(c.Game, ecs.NewWorld(), conn, &replication.ClientOptions{Token: fmt.Sprint("bot ", i)})
		require.NoError(t, err)
		t.Cleanup(func() { _ = bots[i].Close() })
	}
	frames, start := time.Tick(time.Second/60), time.Now()
	for walked := 0; walked < len(bots); {
		now := <-frames
		require.Less(t, now.Sub(start), time.Minute)
		walked = 0
		for i, bot := range bots {
			require.NoError(t, bot.Update(now))
			if mine, ok := bot.Mine(c.settler); ok {
				c.keys.Get(mine).Walk = true
				if first[i].Name == "" {
					first[i] = c.settler.GetValue(mine)
				}
				if c.settler.Get(mine).Steps > first[i].Steps {
					walked++
				}
			}
		}
	}
	return first
}

func TestOldBotsPlayOnAfterARestartInANewBuild(t *testing.T) {
	switch os.Getenv(serveVersion) {
	case "1":
		firstColony().serve(t, func(s *settler, name string) { s.Name = name })
		return
	case "2":
		newColony(2, func(s *hungrySettler) *int { return &s.Steps }).serve(t, func(s *hungrySettler, name string) { s.Name = name })
		return
	}
	if testing.Short() {
		t.Skip("its processes play in real time")
	}
	file := filepath.Join(t.TempDir(), "colony.save")
	address, stop := startServer(t, "1", "127.0.0.1:0", file)
	before := walk(t, address)
	stoppedAt := time.Now()
	stop()
	_, stop = startServer(t, "2", address, file)
	after := walk(t, address)
	t.Logf("the bots were walking again %v after the stop", time.Since(stoppedAt))
	stop()
	for i := range after {
		assert.Equal(t, before[i].Name, after[i].Name)
		assert.Positive(t, after[i].Steps)
	}
}
