package lobby_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/lobby"
	"github.com/oyako-net/oyako/replication/transport"
)

func TestABadTicketIsRefusedWithItsReason(t *testing.T) {
	for reason, makeBadToken := range map[lobby.Refusal]func(*fixture, *lobby.Lobby, string) string{
		lobby.ErrNoTicket: func(*fixture, *lobby.Lobby, string) string { return "Ann" },
		lobby.ErrExpired: func(t *fixture, _ *lobby.Lobby, token string) string {
			t.run(3 * time.Second)
			return token
		},
		lobby.ErrAltered: func(t *fixture, l *lobby.Lobby, token string) string {
			other := t.ticket(l, t.create(l))
			return other[:strings.LastIndex(other, ".")] + token[strings.LastIndex(token, "."):]
		},
		lobby.ErrReused: func(t *fixture, l *lobby.Lobby, token string) string {
			first := t.connect(l, token)
			require.NoError(t, errors.Join(first.err, first.Close()))
			return token
		},
		lobby.ErrWrongRoom: func(t *fixture, _ *lobby.Lobby, _ string) string {
			elsewhere := t.newLobby(lobby.Options{}, walkGame(2))
			return t.ticket(elsewhere, t.create(elsewhere))
		},
	} {
		t.Run(string(reason), func(t *testing.T) {
			withFixture(t, func(t *fixture) {
				l := t.newLobby(lobby.Options{TicketLife: 2 * time.Second}, walkGame(2))
				c := t.connect(l, makeBadToken(t, l, t.ticket(l, t.create(l))))
				assert.ErrorIs(t, c.err, replication.ErrNotAdmitted)
				assert.ErrorContains(t, c.err, reason.Error())
				assert.EqualValues(t, 1, l.Stats().Refusals[reason])
			})
		})
	}
}

func TestNoPartOfATicketCanBeAltered(t *testing.T) {
	withFixture(t, func(t *fixture) {
		l := t.newLobby(lobby.Options{}, walkGame(2))
		token := t.ticket(l, t.create(l))
		for i, c := range token {
			if c != '.' {
				_, err := l.Find(token[:i] + map[bool]string{true: "B", false: "A"}[c == 'A'] + token[i+1:])
				require.ErrorIs(t, err, lobby.ErrAltered, "at %d", i)
			}
		}
		parsed, _, err := jwt.NewParser().ParseUnverified(token, jwt.MapClaims{})
		require.NoError(t, err)
		unsigned, err := jwt.NewWithClaims(jwt.SigningMethodNone, parsed.Claims).SignedString(jwt.UnsafeAllowNoneSignatureType)
		require.NoError(t, err)
		_, err = l.Find(unsigned)
		assert.ErrorIs(t, err, lobby.ErrAltered)
		assert.NoError(t, t.connect(l, token).err)
	})
}

func TestATicketShownTwiceAtOnceAdmitsOne(t *testing.T) {
	withFixture(t, func(t *fixture) {
		l := t.newLobby(lobby.Options{}, walkGame(2))
		token := t.ticket(l, t.create(l))
		first, second := t.startClient(dial(l), token), t.connect(l, token)
		assert.NoError(t, first.err)
		assert.ErrorContains(t, second.err, lobby.ErrReused.Error())
	})
}

func TestATicketHoldsItsSeatUntilItExpires(t *testing.T) {
	withFixture(t, func(t *fixture) {
		l := t.newLobby(lobby.Options{TicketLife: time.Second}, walkGame(1))
		room := t.create(l)
		t.ticket(l, room)
		_, err := l.Join(t.Context(), room.Code, lobby.Guest{})
		assert.ErrorIs(t, err, lobby.ErrFull)
		t.run(2 * time.Second)
		require.NoError(t, t.join(l, room).Close())
		t.run(time.Second)
		t.join(l, room)
	})
}

func TestTheGameMayStillRefuseAName(t *testing.T) {
	withFixture(t, func(t *fixture) {
		game := walkGame(1)
		game.Server.Admit = func(a replication.Applicant) (replication.Identity, error) {
			return replication.Identity{}, errors.New(a.Token + " is banned")
		}
		l := t.newLobby(lobby.Options{}, game)
		assert.ErrorContains(t, t.connect(l, t.ticket(l, t.create(l))).err, "Ann is banned")
		assert.Zero(t, t.list(l)[0].Players)
	})
}

// claimsToBePipe hides the pipe that it wraps, and only calls itself one.
type claimsToBePipe struct{ transport.Conn }

func TestOnlyARealPipeNeedsNoTicket(t *testing.T) {
	withFixture(t, func(t *fixture) {
		l := t.newLobby(lobby.Options{}, walkGame(4))
		room, err := l.Find(t.ticket(l, t.create(l)))
		require.NoError(t, err)
		for token, reason := range map[string]lobby.Refusal{"Bot": lobby.ErrNoTicket, "Bot.v1.2": lobby.ErrAltered} {
			near, far := transport.Pipe()
			require.Equal(t, "pipe", claimsToBePipe{far}.Info().Transport)
			var local transport.Conn
			require.NoError(t, room.Do(func() {
				room.Server().Accept(claimsToBePipe{far})
				local = room.Server().Connect()
			}))
			outsider, bot := t.startClient(near, token), t.startClient(local, token)
			t.run(time.Second / 2)

			assert.ErrorIs(t, outsider.err, replication.ErrNotAdmitted)
			assert.ErrorContains(t, outsider.err, reason.Error())
			require.NoError(t, bot.err)
			require.NoError(t, room.Do(func() {
				peer, _ := room.Server().Peer(bot.ID())
				assert.Equal(t, token, peer.Identity().Name)
			}))
		}
	})
}
