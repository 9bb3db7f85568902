//go:build unix

package redis

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/lobby"
	"github.com/oyako-net/oyako/replication/lobby/lobbypb"
	"github.com/oyako-net/oyako/replication/lobby/service"
	"github.com/oyako-net/oyako/replication/transport/udp"
)

// asNode, in the environment, makes the test's program a node with that Redis URL.
const asNode = "OYAKO_TEST_AS_NODE"

// testTimeout only ends a test that has already failed.
const testTimeout = time.Minute

type Count struct{ Ticks int32 }

var (
	game  = ecs.NewGame("count")
	count = ecs.Component[Count](game, ecs.ServerAuthoritative)
)

func TestMain(m *testing.M) {
	game.AddServerSystem(func(t *ecs.Tick) {
		for e := range t.Each(count) {
			count.Get(e).Ticks++
		}
	})
	if url := os.Getenv(asNode); url != "" {
		runNode(url)
		return
	}
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// runNode prints its service's URL, and runs until its input ends.
func runNode(url string) {
	players, api := must(udp.Listen("127.0.0.1:0", &udp.ListenOptions{Timeout: testTimeout})), must(net.Listen("tcp", "127.0.0.1:0"))
	address := lobby.Address{UDP: players.Addr().String(), API: "http://" + api.Addr().String()}
	l := must(lobby.New(&lobby.Options{Directory: must(Open(url)), Address: address, Rates: lobby.Rates{CallerRooms: 100, CallerJoins: 1000}},
		lobby.Game{Rules: game, Seats: 2, Host: func(r *lobby.Room) { r.Server().Spawn(nil, count) }}))
	l.Listen(players)
	mux := http.NewServeMux()
	if err := service.Mount(mux, l, nil); err != nil {
		log.Fatal(err)
	}
	go func() { log.Fatal(http.Serve(api, mux)) }()
	fmt.Println(address.API)
	_, _ = io.Copy(io.Discard, os.Stdin)
	l.Close()
}

// launch starts a process, and returns the first line of its output that has some text.
func launch(t *testing.T, c *exec.Cmd, text string) (line string, kill func()) {
	out, err := c.StdoutPipe()
	require.NoError(t, err)
	_, err = c.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, c.Start())
	kill = func() {
		_ = c.Process.Kill()
		_ = c.Wait()
	}
	t.Cleanup(kill)
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if strings.Contains(lines.Text(), text) {
			return lines.Text(), kill
		}
	}
	require.FailNow(t, c.Path+" never said "+text)
	return "", nil
}

func needRedis(t *testing.T) {
	if _, err := exec.LookPath("redis-server"); err != nil {
		require.NotEqual(t, "true", os.Getenv("CI"), "CI must have redis-server on PATH")
		t.Skip("no redis-server on PATH")
	}
}

func startRedis(t *testing.T, socket string) (kill func()) {
	_, kill = launch(t, exec.Command("redis-server", "--port", "0", "--unixsocket", socket, "--save", "", "--dir", t.TempDir()), "eady to accept")
	return kill
}

// socketForRedis returns a path which, unlike a free port, nothing else can take while Redis is down.
func socketForRedis(t *testing.T) string {
	needRedis(t)
	short, err := os.MkdirTemp("", "") // the test's own is too long a name for a socket
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(short) })
	return filepath.Join(short, "redis")
}

type node struct {
	lobbypb.LobbyClient
	url  string
	kill func()
}

func startNode(t *testing.T, socket string) node {
	c := exec.Command(os.Args[0])
	c.Env, c.Stderr = append(os.Environ(), asNode+"=unix://"+socket), t.Output()
	url, kill := launch(t, c, "http://")
	return node{lobbypb.NewLobbyClient(&http.Client{Timeout: testTimeout}, url), url, kill}
}

// lists returns how many rooms the node lists, or -1 if it says that it cannot list all.
func (n node) lists(t *testing.T) int {
	list, err := n.ListRooms(t.Context(), &lobbypb.ListRoomsRequest{})
	require.NoError(t, err)
	if list.Partial {
		return -1
	}
	return len(list.Rooms)
}

func play(t *testing.T, ticket *lobbypb.Ticket) *replication.Client {
	conn, err := udp.Dial(context.Background(), ticket.Room.Address.Udp, &udp.DialOptions{Timeout: testTimeout})
	require.NoError(t, err)
	c, err := replication.NewClient(game, ecs.NewWorld(), conn, &replication.ClientOptions{Token: ticket.Token})
	require.NoError(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// until keeps the players playing until something holds, or testTimeout passes.
func until(t *testing.T, players []*replication.Client, what string, holds func() bool) {
	t.Helper()
	began := time.Now()
	for ; !holds(); time.Sleep(20 * time.Millisecond) {
		require.Less(t, time.Since(began), testTimeout, what)
		for _, c := range players {
			require.NoError(t, c.Update(time.Now()), what)
		}
	}
	t.Logf("%s: %v", what, time.Since(began).Round(time.Millisecond))
}

// playOn waits for each player to be shown half a second more of its match.
func playOn(t *testing.T, players []*replication.Client) {
	t.Helper()
	for _, c := range players {
		from := shownTicks(c)
		until(t, players, "a match goes on", func() bool { return shownTicks(c) > from+30 })
	}
}

func shownTicks(c *replication.Client) (ticks int32) {
	for e := range ecs.All(c.World(), count) {
		ticks = count.Get(e).Ticks
	}
	return ticks
}
