//go:build !js

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/demo/internal/games"
)

const (
	asDemo      = "OYAKO_TEST_AS_DEMO" // in the environment, makes the test's program the demo
	testTimeout = 3 * time.Minute
)

func TestMain(m *testing.M) {
	if os.Getenv(asDemo) != "" {
		main()
		return
	}
	m.Run()
}

func demo(t *testing.T, args string) (string, error) {
	var out strings.Builder
	err := run(t.Context(), strings.Fields(args), &out, io.Discard)
	return out.String(), err
}

// A process is the demo, running by itself.
type process struct {
	*exec.Cmd
	t     *testing.T
	lines *bufio.Scanner
}

func start(t *testing.T, args string) *process {
	if runtime.GOOS == "windows" {
		t.Skip("a test cannot press Ctrl-C on Windows")
	}
	ctx, cancel := context.WithTimeout(context.Background(), testTimeout)
	p := &process{Cmd: exec.CommandContext(ctx, os.Args[0], strings.Fields(args)...), t: t}
	p.Env = append(os.Environ(), asDemo+"=1")
	p.Stderr = t.Output()
	out, err := p.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, p.Start())
	t.Cleanup(func() {
		cancel()
		_ = p.Wait()
	})
	p.lines = bufio.NewScanner(out)
	return p
}

// waitForLine waits for a line, and returns the pattern's last group in it.
func (p *process) waitForLine(pattern string) string {
	for re := regexp.MustCompile(pattern); p.lines.Scan(); {
		if match := re.FindStringSubmatch(p.lines.Text()); match != nil {
			return match[len(match)-1]
		}
	}
	require.FailNow(p.t, "the demo never said "+pattern)
	return ""
}

func (p *process) interrupt() {
	require.NoError(p.t, p.Process.Signal(os.Interrupt))
	assert.NoError(p.t, p.Wait(), "Ctrl-C ends it cleanly")
}

func TestServeAndBotsPlayOverUDP(t *testing.T) {
	server := start(t, "serve -addr 127.0.0.1:0")
	bots := start(t, "bots -n 2 -addr "+server.waitForLine(`-addr (\S+)`))
	server.waitForLine("joined .* over=udp")
	server.waitForLine("joined .* over=udp")
	bots.interrupt()
	server.waitForLine("left .* the player has left")
	server.interrupt()
}

func simulate(t *testing.T, args string) (o simResult) {
	out, err := demo(t, "sim -json "+args)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal([]byte(out), &o))
	assert.True(t, o.Converged)
	return o
}

func TestEightInTheArenaNeedAtMost40Kbps(t *testing.T) {
	if testing.Short() {
		t.Skip("it plays a whole minute")
	}
	o := simulate(t, "-game arena -players 8 -seconds 60 -rtt 100ms -jitter 20ms -loss 0.05 -seed 1")
	const headers = 30 * 52 * 8 / 1000.0 // alone
	for _, rate := range []float64{o.Down, o.Up} {
		assert.Greater(t, rate, headers)
		assert.LessOrEqual(t, rate, 40.0)
	}
}

func TestEveryGameConvergesOnADreadfulNetwork(t *testing.T) {
	for _, g := range games.All {
		t.Run(g.Name, func(t *testing.T) { simulate(t, "-players 2 -seconds 15 -rtt 400ms -loss 0.3 -game "+g.Name) })
	}
}

func TestASeedRepeatsItsMatch(t *testing.T) {
	const args = "-players 4 -seconds 5 -seed "
	first := simulate(t, args+"1")
	assert.Equal(t, first, simulate(t, args+"1"))
	assert.NotEqual(t, first, simulate(t, args+"2"))
}

func TestASimThatDoesNotConvergeFails(t *testing.T) {
	out, err := demo(t, "sim -json -players 1 -seconds 1 -loss 1")
	require.Error(t, err)
	assert.Contains(t, out, `"converged":false`)
}

func TestMistakesAreNamed(t *testing.T) {
	tcp, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	udp, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	for args, message := range map[string]string{
		"dance":                        `there is no command "dance"`,
		"sim arena":                    `"arena" is not a flag`,
		"sim -speed 3":                 "not defined: -speed",
		"sim -game chess":              `there is no game "chess": choose from arena`,
		"sim -players 17":              "-players is 17; it must be from 1 to 16",
		"sim -loss 5":                  "-loss is 5; it must be from 0 to 1",
		"sim -seconds NaN":             "-seconds is NaN",
		"sim -rtt -1s":                 "-rtt is -1s",
		"sim -rtt 100":                 "100ms",
		"bots -n 0":                    "-n is 0",
		"bots -addr 127.0.0.1":         "cannot reach a server",
		"-addr 8080":                   `cannot listen on -addr "8080"`,
		"-addr " + tcp.Addr().String(): "is in use",
		"serve -addr " + udp.LocalAddr().String(): "is in use",
	} {
		_, err := demo(t, args)
		assert.ErrorContains(t, err, message, args)
	}
	require.NoError(t, tcp.Close())
	require.NoError(t, udp.Close())
}
