//go:build !js

package room

import (
	"cmp"
	"log/slog"
	"math"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/demo/internal/games"
	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/replication/lobby"
	"github.com/oyako-net/oyako/replication/transport"
)

// BenchmarkRooms plays 200 rooms of 4 bots in real time; an iteration is a second. The bots are whole clients in
// this process, with tickets, over pipes. A room that is late runs several ticks in one update, or in the end fewer.
func BenchmarkRooms(b *testing.B) {
	for _, game := range games.All {
		b.Run(game.Name+"/parallel", func(b *testing.B) { playRooms(b, game, true) })
		b.Run(game.Name+"/turns", func(b *testing.B) { playRooms(b, game, false) })
	}
}

// The phases of a run. Bots wait until all have joined, as joining is slow among rooms that are overloaded.
const (
	joining = iota
	warming
	measuring
)

// benchRoom is a room and its bots, which play on the room's goroutine.
type benchRoom struct {
	*lobby.Room
	phase *atomic.Int32
	bots  []*Bot
	err   error

	first, last tickTime
}

// tickTime is a server's tick, and when it was read.
type tickTime struct {
	at   time.Time
	tick int64
}

func (t *benchRoom) play(now time.Time) {
	phase := t.phase.Load()
	if phase == joining {
		return
	}
	t.last = tickTime{now, t.Server().Tick()}
	if phase == warming {
		t.first = t.last
	}
	for _, bot := range t.bots {
		t.err = cmp.Or(t.err, bot.Play(now))
	}
}

func (t *benchRoom) addBot(b *testing.B, l *lobby.Lobby, game *kit.Game, seed int) {
	ticket, err := l.Join(b.Context(), t.Listing().Code, lobby.Guest{Name: BotName(seed)})
	require.NoError(b, err)
	near, far := transport.Pipe()
	l.Accept(far)
	bot, err := NewBot(game, near, ticket.Token, uint64(seed))
	require.NoError(b, err)
	require.NoError(b, t.Do(func() { t.bots = append(t.bots, bot) }))
}

func playRooms(b *testing.B, game *kit.Game, parallel bool) {
	const rooms, bots = 200, 4
	var tables []*benchRoom
	var phase atomic.Int32
	hosted := LobbyGame(game, 0, slog.New(slog.DiscardHandler), func(r *lobby.Room) {
		tables = append(tables, &benchRoom{Room: r, phase: &phase})
		r.OnUpdate(tables[len(tables)-1].play)
	})
	hosted.Parallel = parallel
	l, err := lobby.New(nil, hosted)
	require.NoError(b, err)
	defer l.Close()
	for i := range rooms {
		_, err := l.Create(b.Context(), lobby.RoomRequest{Game: game.Name})
		require.NoError(b, err)
		for j := range bots {
			tables[i].addBot(b, l, game, i*bots+j)
		}
	}
	phase.Store(warming)
	time.Sleep(2 * time.Second)
	phase.Store(measuring)
	before := l.Stats().Games[game.Name]
	for b.Loop() {
		time.Sleep(time.Second)
	}
	after, slowest := l.Stats().Games[game.Name], math.Inf(1)
	l.Close()
	for _, t := range tables {
		require.NoError(b, t.err)
		for _, bot := range t.bots {
			require.NotZero(b, bot.ID(), "a bot was never admitted")
		}
		slowest = min(slowest, float64(t.last.tick-t.first.tick)/t.last.at.Sub(t.first.at).Seconds())
	}
	updates := float64(after.Ticks - before.Ticks)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(slowest, "slowest-ticks/s")
	b.ReportMetric(updates/rooms/b.Elapsed().Seconds(), "updates/s")
	b.ReportMetric(float64((after.TickTime-before.TickTime).Microseconds())/updates, "server-µs/update")
}
