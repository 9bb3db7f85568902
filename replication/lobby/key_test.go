package lobby_test

import (
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/lobby"
)

const grace = 2 * time.Second

// ann's key is not UTF-8, which must survive the way between nodes.
var ann = lobby.Guest{Name: "Ann", Key: "account\xff7"}

func keyedGame(seats int) lobby.Game {
	game := walkGame(seats)
	game.Server.Grace = grace
	return game
}

func (t *fixture) joinAs(l *lobby.Lobby, room lobby.Listing, g lobby.Guest) *testClient {
	return t.connect(l, t.must(l.Join(t.Context(), room.Code, g)).Token)
}

func (t *fixture) players(l *lobby.Lobby) int { return l.Stats().Games["walk"].Players }

func TestAKeyTakesItsSeatOverInAFullRoomAndCanResume(t *testing.T) {
	withFixture(t, func(t *fixture) {
		l := t.newLobby(lobby.Options{}, keyedGame(1))
		room := t.create(l)
		first := t.joinAs(l, room, ann)
		t.run(3 * time.Second)
		_, err := l.Join(t.Context(), room.Code, lobby.Guest{Name: ann.Name})
		require.ErrorIs(t, err, lobby.ErrFull, "a name proves nothing")

		older, ticket := t.must(l.Join(t.Context(), room.Code, ann)), t.must(l.Join(t.Context(), room.Code, ann))
		assert.Equal(t, 1, ticket.Room.Players)
		_, err = l.Find(older.Token)
		assert.ErrorIs(t, err, lobby.ErrReused)
		said := jwt.MapClaims{}
		_, _, err = jwt.NewParser().ParseUnverified(ticket.Token, said)
		require.NoError(t, err)
		assert.Len(t, said, 4, "only the issuer, room, id and expiry")

		match, err := l.Find(ticket.Token)
		require.NoError(t, err)
		sent := l.Stats().Games["walk"].Sent.Datagrams
		second := t.connect(l, ticket.Token)
		require.NoError(t, second.err)
		assert.Equal(t, first.ID(), second.ID())
		assert.ErrorContains(t, first.err, "joined again")
		require.NoError(t, match.Do(func() {
			p, _ := match.Server().Peer(second.ID())
			assert.Equal(t, replication.Identity{Name: ann.Name, Key: ann.Key}, p.Identity())
		}))

		require.NoError(t, second.Resume(dial(l)))
		second.walk(1)
		t.run(time.Second)
		require.NoError(t, second.err)
		assert.Greater(t, second.distance(), int32(30))
		assert.Equal(t, 1, t.players(l))
		assert.Greater(t, l.Stats().Games["walk"].Sent.Datagrams, sent)
	})
}

func TestASeatLastsThroughGraceAndThenForAsLongAsATicket(t *testing.T) {
	withFixture(t, func(t *fixture) {
		l := t.newLobby(lobby.Options{}, keyedGame(1))
		room := t.create(l)
		first := t.joinAs(l, room, ann)
		require.NoError(t, first.Close())
		t.run(grace / 2)
		assert.Equal(t, 1, t.players(l))
		ticket := t.must(l.Join(t.Context(), room.Code, ann))
		t.run(grace)
		assert.Equal(t, 1, t.players(l))

		second := t.connect(l, ticket.Token)
		assert.Equal(t, first.ID(), second.ID())
		assert.Equal(t, 1, t.players(l))
		require.NoError(t, second.Close())
		t.run(grace + time.Second)
		assert.Zero(t, t.players(l))
	})
}

func TestSeatsStayRightWhenTheGameChoosesKeys(t *testing.T) {
	withFixture(t, func(t *fixture) {
		game := keyedGame(2)
		game.Server.Admit = func(a replication.Applicant) (replication.Identity, error) {
			return replication.Identity{Key: strings.ReplaceAll(a.Token, "long", strings.Repeat("k", 257))}, nil
		}
		l := t.newLobby(lobby.Options{}, game)
		room := t.create(l)
		assert.ErrorContains(t, t.joinAs(l, room, lobby.Guest{Name: "long"}).err, "257 bytes")
		assert.Zero(t, t.players(l))

		first := t.joinAs(l, room, lobby.Guest{Name: "a"})
		assert.Equal(t, first.ID(), t.joinAs(l, room, lobby.Guest{Name: "a", Key: "k"}).ID())
		assert.Equal(t, 1, t.players(l))

		t.ticket(l, room)
		assert.ErrorContains(t, t.joinAs(l, room, lobby.Guest{Name: "b", Key: "k"}).err, lobby.ErrFull.Error(), "the other seat is held")
		assert.Equal(t, first.ID(), t.joinAs(l, room, lobby.Guest{Name: "a", Key: "k"}).ID())
		t.run(31 * time.Second)
		assert.Equal(t, 1, t.players(l))
		assert.NoError(t, t.joinAs(l, room, lobby.Guest{Name: "b", Key: "k"}).err)
		assert.Equal(t, 2, t.players(l))

		_, err := l.Join(t.Context(), room.Code, lobby.Guest{Key: strings.Repeat("k", 257)})
		assert.ErrorIs(t, err, lobby.ErrBadText)
	})
}

func TestAQuickMatchOnAnyNodeSendsAKeyBackWhileItHasASeat(t *testing.T) {
	withFixture(t, func(t *fixture) {
		opts := lobby.Options{Directory: lobby.NewMemoryDirectory()}
		home := t.newLobby(opts, keyedGame(1))
		room, err := home.Create(t.Context(), lobby.RoomRequest{Game: "walk", Private: true})
		require.NoError(t, err)
		other := t.newLobby(opts, keyedGame(1))
		c := t.joinAs(home, room, ann)
		for _, l := range []*lobby.Lobby{home, other} {
			id := c.ID()
			c = t.connect(home, t.must(l.QuickMatch(t.Context(), "walk", ann)).Token)
			require.NoError(t, c.err)
			assert.Equal(t, id, c.ID())
			assert.Equal(t, 1, t.players(home)+t.players(other))
		}
		require.NoError(t, c.Close())
		for t.players(home) > 0 {
			t.run(frame)
		}
		assert.NotEqual(t, room.Code, t.must(other.QuickMatch(t.Context(), "walk", ann)).Room.Code, "though the last report still has the seat")
	})
}

func TestAKeyWatchesApartFromItsSeat(t *testing.T) {
	withFixture(t, func(t *fixture) {
		game := keyedGame(1)
		game.Spectators = 1
		l := t.newLobby(lobby.Options{}, game)
		room := t.create(l)
		player := t.joinAs(l, room, ann)
		t.connect(l, t.must(l.Watch(t.Context(), room.Code, ann)).Token)
		watcher := t.connect(l, t.must(l.Watch(t.Context(), room.Code, ann)).Token)
		require.NoError(t, watcher.Resume(dial(l)))
		player.walk(1)
		t.run(time.Second)
		assert.NoError(t, player.err)
		assert.NoError(t, watcher.err)
		assert.Positive(t, watcher.distance())
		assert.Equal(t, 1, t.list(l)[0].Spectators)
	})
}

func TestACancelledTicketFreesItsSeat(t *testing.T) {
	withFixture(t, func(t *fixture) {
		var opened *lobby.Room
		game := keyedGame(2)
		game.Host = func(r *lobby.Room) { opened = r }
		l := t.newLobby(lobby.Options{}, game)
		room := t.create(l)
		keyless, keyed := t.ticket(l, room), t.must(l.Join(t.Context(), room.Code, ann))

		opened.CancelTicket("")
		opened.CancelTicket(ann.Key)
		assert.Equal(t, 1, t.players(l))
		assert.ErrorIs(t, t.connect(l, keyed.Token).err, replication.ErrNotAdmitted)
		assert.NoError(t, t.connect(l, keyless).err)

		playing := t.joinAs(l, room, ann)
		opened.CancelTicket(ann.Key)
		t.run(time.Second)
		assert.NoError(t, playing.err)
		assert.Equal(t, 2, t.players(l))
	})
}
