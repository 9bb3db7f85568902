package lobby

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/ecs"
)

// NewMemoryDirectory lets the nodes of a test share the default directory.
var NewMemoryDirectory = newMemoryDirectory

func TestWhatNodesSayToEachOtherIsPinned(t *testing.T) {
	room := Listing{Code: "C", Game: "g", Title: "t", Private: true, Seats: 3, Players: 2, Spectators: 1, Address: Address{"u", "w", "a"}}
	const listed = `{"Code":"C","Game":"g","Title":"t","Private":true,"Seats":3,"Players":2,"Spectators":1,"Address":{"UDP":"u","Web":"w","API":"a"}}`
	for want, said := range map[string]any{
		`{"Node":"n","Games":["g"],"Rooms":[` + listed + `],"Draining":true}`:                              report{"n", []string{"g"}, []Listing{room}, true, nil},
		`{"Verb":"join","Game":"g","Title":"t","Code":"C","Name":"Ann","Private":true,"Watch":true}`:       question{verbJoin, "g", "t", "C", "Ann", true, true, nil},
		`{"Ticket":{"Token":"k","Room":` + listed + `,"Expires":"1970-01-01T00:00:01Z"},"Refusal":"full"}`: answer{Ticket{Token: "k", Room: room, Expires: time.Unix(1, 0).UTC()}, ErrFull, time.Time{}},
		`["create","match"]`: []verb{verbCreate, verbMatch},
		`{"Verb":"return","Game":"","Title":"","Code":"","Name":"","Private":false,"Watch":false,"Key":"/w=="}`: question{Verb: verbReturn, Key: []byte{0xff}},
		`{"Node":"","Games":null,"Rooms":null,"Draining":false,"Seated":{"dQDAt5_8WnQZ8x-0":"C"}}`:              report{Seated: map[string]string{seatDigest("g", "k"): "C"}},
		`["altered","bad_text","draining","expired","full","no_game","no_room","no_ticket","no_watching",
		"reused","room_failed","room_limit","too_often","unreachable","wrong_room"]`: slices.Sorted(maps.Keys(refusalTexts)),
	} {
		got, err := json.Marshal(said)
		require.NoError(t, err)
		assert.JSONEq(t, want, string(got))
	}
}

func TestAnotherNodesTicketExpiresByThisNodesClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, err := New(nil, Game{Rules: ecs.NewGame("idle")})
		require.NoError(t, err)
		defer l.Close()
		for want, said := range map[time.Time]string{
			time.Now().Add(30 * time.Second): `{"Ticket":{"Expires":"1970-01-01T00:00:31Z"},"Sent":"1970-01-01T00:00:01Z"}`,
			time.Unix(31, 0):                 `{"Ticket":{"Expires":"1970-01-01T00:00:31Z"}}`, // an older node
		} {
			detach := l.opts.Directory.Attach("other", func([]byte) []byte { return []byte(said) })
			ticket, err := l.ask(t.Context(), "other", question{Verb: verbJoin})
			detach()
			require.NoError(t, err)
			assert.WithinDuration(t, want, ticket.Expires, 0)
		}

		var own answer
		require.NoError(t, json.Unmarshal(l.answerRemote([]byte(`{"Verb":"match","Game":"idle"}`)), &own))
		assert.WithinDuration(t, time.Now(), own.Sent, 0)
	})
}

// Whatever another node asks, it gets a room or a known refusal.
func FuzzQuestion(f *testing.F) {
	for _, seed := range []string{`{"Verb":"create","Game":"idle"}`, `{"Verb":"match","Game":"idle"}`, `{"Verb":"join","Watch":true}`, `{"Verb":"dance","Game":"idle"}`, `[`} {
		f.Add([]byte(seed))
	}
	game := Game{Rules: ecs.NewGame("idle"), Spectators: -1}
	f.Fuzz(func(t *testing.T, asked []byte) {
		synctest.Test(t, func(t *testing.T) {
			l, err := New(nil, game)
			require.NoError(t, err)
			defer l.Close()
			var a answer
			require.NoError(t, json.Unmarshal(l.answerRemote(asked), &a))
			if l.room(a.Ticket.Room.Code) == nil {
				assert.Contains(t, refusalTexts, a.Refusal)
			}
		})
	})
}

// No token passes but the one that was signed.
func FuzzToken(f *testing.F) {
	signer := ticketSigner{key: ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))} // the same in every worker
	signer.node = base64.RawURLEncoding.EncodeToString(signer.key.Public().(ed25519.PublicKey))
	genuine := signer.sign(&claims{RegisteredClaims: jwt.RegisteredClaims{Issuer: signer.node, ExpiresAt: jwt.NewNumericDate(time.Unix(1<<33, 0))}})
	f.Add(genuine)
	f.Add(genuine + "\n")
	f.Add(signer.sign(&claims{RegisteredClaims: jwt.RegisteredClaims{Issuer: "short"}}))
	f.Fuzz(func(t *testing.T, token string) {
		_, err := signer.verify(token)
		assert.Equal(t, token == genuine, err == nil, "%v", err)
	})
}
