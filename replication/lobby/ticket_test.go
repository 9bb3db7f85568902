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
)

func TestABadTicketIsRefusedWithItsReason(t *testing.T) {
	for reason, spoil := range map[lobby.Refusal]func(*town, *lobby.Lobby, string) string{
		lobby.ErrNoTicket: func(*town, *lobby.Lobby, string) string { return "Ann" },
		lobby.ErrExpired: func(t *town, _ *lobby.Lobby, token string) string {
			t.pass(3 * time.Second)
			return token
		},
		lobby.ErrAltered: func(t *town, l *lobby.Lobby, token string) string {
			other := t.ticket(l, t.create(l))
			return other[:strings.LastIndex(other, ".")] + token[strings.LastIndex(token, "."):]
		},
		lobby.ErrReused: func(t *town, l *lobby.Lobby, token string) string {
			first := t.present(l, token)
			require.NoError(t, errors.Join(first.err, first.Close()))
			return token
		},
		lobby.ErrWrongRoom: func(t *town, _ *lobby.Lobby, _ string) string {
			elsewhere := t.open(lobby.Options{}, walking(2))
			return t.ticket(elsewhere, t.create(elsewhere))
		},
	} {
		t.Run(string(reason), func(t *testing.T) {
			story(t, func(t *town) {
				l := t.open(lobby.Options{TicketLife: 2 * time.Second}, walking(2))
				v := t.present(l, spoil(t, l, t.ticket(l, t.create(l))))
				assert.ErrorIs(t, v.err, replication.ErrNotAdmitted)
				assert.ErrorContains(t, v.err, reason.Error())
				assert.EqualValues(t, 1, l.Stats().Refusals[reason])
			})
		})
	}
}

func TestNoPartOfATicketCanBeAltered(t *testing.T) {
	story(t, func(t *town) {
		l := t.open(lobby.Options{}, walking(2))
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
		assert.NoError(t, t.present(l, token).err)
	})
}

func TestATicketShownTwiceAtOnceAdmitsOne(t *testing.T) {
	story(t, func(t *town) {
		l := t.open(lobby.Options{}, walking(2))
		token := t.ticket(l, t.create(l))
		first, second := t.arrive(l, token), t.present(l, token)
		assert.NoError(t, first.err)
		assert.ErrorContains(t, second.err, lobby.ErrReused.Error())
	})
}

func TestATicketHoldsItsSeatUntilItExpires(t *testing.T) {
	story(t, func(t *town) {
		l := t.open(lobby.Options{TicketLife: time.Second}, walking(1))
		room := t.create(l)
		t.ticket(l, room)
		_, err := l.Join(t.Context(), room.Code, lobby.Guest{})
		assert.ErrorIs(t, err, lobby.ErrFull)
		t.pass(2 * time.Second)
		require.NoError(t, t.enter(l, room).Close())
		t.pass(time.Second)
		t.enter(l, room)
	})
}

func TestTheGameMayStillRefuseAName(t *testing.T) {
	story(t, func(t *town) {
		game := walking(1)
		game.Server.Admit = func(a replication.Applicant) (replication.Identity, error) {
			return replication.Identity{}, errors.New(a.Token + " is banned")
		}
		l := t.open(lobby.Options{}, game)
		assert.ErrorContains(t, t.present(l, t.ticket(l, t.create(l))).err, "Ann is banned")
		assert.Zero(t, t.list(l)[0].Players)
	})
}
