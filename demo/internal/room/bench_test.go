package room

import (
	"log/slog"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/demo/internal/games"
	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/replication/lobby"
	"github.com/oyako-net/oyako/replication/transport"
)

// BenchmarkRooms plays 200 rooms of 4 bots in real time; an iteration is a second. The bots are whole
// clients in this process, with tickets, over pipes. A room that falls behind for good shows fewer ticks.
func BenchmarkRooms(b *testing.B) {
	for _, game := range games.All {
		b.Run(game.Name+"/parallel", func(b *testing.B) { playRooms(b, game, true) })
		b.Run(game.Name+"/turns", func(b *testing.B) { playRooms(b, game, false) })
	}
}

// A table is a room and its bots, which play on the room's goroutine.
type table struct {
	*lobby.Room
	bots []*Bot
	err  error
}

func (t *table) play(now time.Time) {
	for _, bot := range t.bots {
		if err := bot.Play(now); err != nil {
			t.err = err
		}
	}
}

func (t *table) seat(b *testing.B, l *lobby.Lobby, game *kit.Game, seed int) {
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
	var tables []*table
	hosted := Hosted(game, 0, slog.New(slog.DiscardHandler), func(r *lobby.Room) {
		tables = append(tables, &table{Room: r})
		r.OnUpdate(tables[len(tables)-1].play)
	})
	hosted.Parallel = parallel
	l, err := lobby.New(nil, hosted)
	require.NoError(b, err)
	defer l.Close()
	for i := range rooms {
		_, err := l.Create(b.Context(), lobby.NewRoom{Game: game.Name})
		require.NoError(b, err)
		for j := range bots {
			tables[i].seat(b, l, game, i*bots+j)
		}
	}
	time.Sleep(2 * time.Second)

	ticks, times := make([]int64, rooms), make([]time.Time, rooms)
	for i, t := range tables {
		require.NoError(b, t.Do(func() { ticks[i], times[i] = t.Server().Tick(), time.Now() }))
	}
	before := l.Stats().Games[game.Name]
	for b.Loop() {
		time.Sleep(time.Second)
	}
	after, slowest := l.Stats().Games[game.Name], math.Inf(1)
	for i, t := range tables {
		joined := 0
		require.NoError(b, t.Do(func() {
			slowest, err = min(slowest, float64(t.Server().Tick()-ticks[i])/time.Since(times[i]).Seconds()), t.err
			for range t.Server().Peers() {
				joined++
			}
		}))
		require.NoError(b, err)
		require.Equal(b, bots, joined)
	}
	updates := float64(after.Ticks - before.Ticks)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(slowest, "slowest-ticks/s")
	b.ReportMetric(updates/rooms/b.Elapsed().Seconds(), "updates/s")
	b.ReportMetric(float64((after.TickTime-before.TickTime).Microseconds())/updates, "server-µs/update")
}
