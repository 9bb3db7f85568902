package gateway_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmihailenco/msgpack/v5"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/internal/gateway"
)

func TestInputsAreHeldPressedAndSummed(t *testing.T) {
	withServer(t, nil, nil, func(s *testServer) {
		v := s.join()
		v.write(table{"Keys": table{"Move.X": 1, "Jump": true, "Turn": 2}})
		v.write(table{"Keys": table{"Jump": false, "Turn": 3.0}})
		s.run(time.Second)
		assert.LessOrEqual(t, v.sees(v.me(), "Body")["Pos.X"], float64(body.Get(v.avatar()).Pos.X), "not a prediction")
		v.write(table{"Keys": table{"Move.X": 0}})
		s.settle()
		b := body.Get(v.avatar())
		assert.InDelta(t, 6, b.Pos.X, 0.3)
		assert.Equal(t, table{"Pos.X": float64(b.Pos.X), "Pos.Y": 0.0, "Jumps": int64(1), "Turns": int64(5), "Secret": int64(0)}, v.sees(v.me(), "Body"))
	})
}

func TestLagCompensationLooksWhereTheClientDid(t *testing.T) {
	withServer(t, nil, nil, func(s *testServer) {
		v, target := s.join(), s.Spawn(nil, body, frozen)
		for range 60 {
			body.Get(target).Pos.X = float32(s.Tick() + 1)
			s.run(time.Millisecond)
		}
		seen := s.Tick() - 20
		v.send(table{"type": "write", "id": v.me(), "set": table{"Keys": table{"Jump": true}}, "seen": seen})
		s.settle()
		assert.InDelta(t, seen, *seenX.Get(s.World()), 0.1)
	})
}

func TestWritesReachOthersAndComeBackOnlyToOverrule(t *testing.T) {
	withServer(t, nil, nil, func(s *testServer) {
		alice, bob := s.join(), s.join()
		alice.take()
		alice.write(table{"Badge": table{"Text": "kind", "Size": 0.3, "Friend": bob.me(), "Items": table{"3": table{"Name": "axe"}}}})
		s.settle()
		assert.Empty(t, alice.take("change", "error"))
		assert.Equal(t, Badge{Text: "kind", Size: 0.3, Friend: bob.avatar().Entity(), Items: map[int]Item{3: {Name: "axe"}}}, badge.GetValue(alice.avatar()))
		assert.Subset(t, bob.sees(alice.me(), "Badge"), table{"Text": "kind", "Friend": bob.me(), "Items": table{"3": table{"Name": "axe", "Count": int64(0)}}})

		alice.write(table{"Badge": table{"Text": "rude"}})
		s.settle()
		assert.Equal(t, []table{{"type": "change", "id": alice.me(), "set": table{"Badge": table{"Text": "kind"}}}}, alice.take("change"))
		assert.Equal(t, "kind", bob.sees(alice.me(), "Badge")["Text"])
	})
}

func TestAReferenceOutOfViewStaysUntilItsFieldIsWritten(t *testing.T) {
	withServer(t, nil, nil, func(s *testServer) {
		alice, pet, hidden := s.join(), s.Spawn(nil, frozen), false
		s.SetView(func(_ *replication.Peer, e *donburi.Entry) bool { return !hidden || e != pet })
		badge.Get(alice.avatar()).Friend = pet.Entity()
		hide := func(to bool) {
			hidden = to
			s.settle()
		}
		hide(false)
		hide(true)
		alice.write(table{"Badge": table{"Text": "kind"}})
		s.settle()
		assert.EqualValues(t, 0, alice.sees(alice.me(), "Badge")["Friend"])
		assert.Equal(t, pet.Entity(), badge.Get(alice.avatar()).Friend)
		hide(false)
		assert.Equal(t, idOf(pet), alice.sees(alice.me(), "Badge")["Friend"])

		hide(true)
		alice.write(table{"Badge": table{"Friend": 0}})
		s.settle()
		assert.Equal(t, donburi.Null, badge.Get(alice.avatar()).Friend)
	})
}

func TestMessagesAndRequestsGoBothWays(t *testing.T) {
	withServer(t, nil, nil, func(s *testServer) {
		v := s.join()
		chat.On(s, func(tick *ecs.Tick, m ecs.Received[Chat]) {
			assert.Equal(t, Chat{"hi", v.avatar().Entity(), []Item{{Count: 2}}}, m.Value)
			assert.NoError(t, chat.Send(tick, ecs.ToEntity(m.Entry), m.Value))
		})
		v.send(table{"type": "message", "name": "Chat", "entity": v.me(), "value": table{"Text": "hi", "About": v.me(), "Items": list{table{"Count": 2}}}})
		v.send(table{"type": "message", "name": "Sum", "value": table{"ID": 9, "Body": table{"A": 2, "B": 3}}})
		s.settle()
		assert.Equal(t, []table{
			{"type": "message", "name": "Chat", "entity": v.me(), "value": table{"Text": "hi", "About": v.me(), "Items": list{table{"Name": "", "Count": int64(2)}}}},
			{"type": "message", "name": "Sum answer", "value": table{"ID": int64(9), "Body": int64(5), "Refusal": nil}},
		}, v.take("message", "error"))
	})
}

func TestAClientSpawnsWhatTheGameLetsIt(t *testing.T) {
	withServer(t, nil, nil, func(s *testServer) {
		alice, bob := s.join(), s.join()
		spawn := func(text string) table {
			alice.take()
			alice.send(table{"type": "spawn", "kind": "sign", "set": table{"Badge": table{"Text": text}}})
			s.settle()
			events := alice.take("spawn", "error")
			require.Len(t, events, 1)
			return events[0]
		}
		assert.Contains(t, spawn("rude")["text"], "refused")
		made := spawn("exit")
		assert.Subset(t, made, table{"type": "spawn", "frame": int64(3), "owner": alice.peer})
		assert.Equal(t, "exit", bob.sees(made["id"].(int64), "Badge")["Text"])
		assert.Contains(t, spawn("more")["text"], "may have 1 of sign")

		alice.send(table{"type": "despawn", "id": made["id"]})
		s.settle()
		assert.NotContains(t, alice.world, made["id"])
		assert.NotContains(t, bob.world, made["id"])
		assert.Empty(t, slices.Collect(ecs.All(s.World(), sign)))
	})
}

func TestAMistakeNamesItsFieldAndChangesNothing(t *testing.T) {
	withServer(t, nil, nil, func(s *testServer) {
		v, other := s.join(), s.join()
		write := func(component, field string, value any) table {
			set := table{"Badge": table{"Rank": 9}, "Keys": table{"Move.Y": 1}}
			set[component] = table{field: value}
			return table{"type": "write", "id": v.me(), "set": set}
		}
		say := func(value any) table { return table{"type": "message", "name": "Chat", "value": value} }
		for i, c := range []struct {
			frame table
			want  string
		}{
			{write("Keys", "Move.X", 1.5), "Keys.Move.X: 1.5 is above the maximum, 1"},
			{write("Keys", "Move.X", -2), "Keys.Move.X: -2 is below the minimum, -1"},
			{write("Keys", "Move.X", math.NaN()), "Keys.Move.X: a number is NaN or infinite"},
			{write("Keys", "Move.X", "left"), "Keys.Move.X: it must be a number, not a string"},
			{write("Keys", "Move.X", nil), "Keys.Move.X: it must be a number, not nil"},
			{write("Keys", "Jump", 1), "Keys.Jump: it must be a bool, not a number"},
			{write("Keys", "Turn", 0.5), "Keys.Turn: 0.5 does not fit the type int"},
			{write("Keys", "Turn", uint64(1<<63)), "Keys.Turn: 9223372036854775808 does not fit the type int"},
			{write("Keys", "Move", 1), "Keys.Move: there is no such field"},
			{write("Badge", "Rank", -1), "Badge.Rank: -1 does not fit the type uint8"},
			{write("Badge", "Text", "far too long"), "Badge.Text: it takes 12 bytes, and 8 is the most"},
			{write("Badge", "Friend", -1), "Badge.Friend: -1 is not an entity's id"},
			{write("Badge", "Items", table{"1": table{"Name": strings.Repeat("x", 40)}}), "Badge.Items: it takes 46 bytes, and 32 is the most"},
			{write("Badge", "Items", table{"one": table{}}), `Badge.Items: the key "one" must be a whole number`},
			{write("Body", "Pos.X", 1), "Body: a client writes only inputs and what is client-authoritative"},
			{write("Wings", "Span", 1), "Wings: the game has no such component"},
			{table{"type": "write", "id": other.me(), "set": table{"Badge": table{"Rank": 9}}}, fmt.Sprint("id: this client owns no entity ", other.me())},
			{table{"type": "write", "id": "me"}, "id: it must be a number, not a string"},
			{table{"type": "write", "sett": 1}, "sett: there is no such field"},
			{table{"type": "despawn", "id": v.me()}, fmt.Sprintf("id: entity %d is not one that this client has spawned", v.me())},
			{table{"type": "spawn", "kind": "player"}, `kind: the game has no kind "player" that a client may spawn`},
			{table{"type": "spawn", "kind": "sign", "set": table{"Keys": table{}}}, "Keys: the entity does not have it"},
			{table{"type": "hello"}, `type: it must be ack, write, message, spawn or despawn, not "hello"`},
			{table{"type": "message", "name": "Shout"}, `name: the game has no message "Shout"`},
			{table{"type": "message", "name": "Chat", "entity": 77}, "entity: this client sees no entity 77"},
			{say(table{"Items": list{table{"Count": 300}}}), "Chat.Items.Count: 300 does not fit the type int8"},
			{say(table{"Txet": "hi"}), "Chat.Txet: there is no such field"},
			{say(list{"hi"}), "Chat: it must be a map, not an array"},
		} {
			v.send(c.frame)
			s.run(time.Second / 20)
			field, _, _ := strings.Cut(c.want, ":")
			assert.Equal(t, []table{{"type": "error", "frame": int64(i + 2), "field": field, "text": c.want}}, v.take("error"))
		}
		s.settle()
		for _, v := range s.clients {
			assert.Zero(t, body.GetValue(v.avatar()))
			assert.Zero(t, badge.GetValue(v.avatar()))
		}
	})
}

func TestFramesThatLieAboutTheirSizeOrNestTooDeeplyAreRefused(t *testing.T) {
	withServer(t, nil, nil, func(s *testServer) {
		v := s.join()
		for frame, want := range map[string]string{
			"":                     "malformed",
			`{"type": "ack"}`:      "one MessagePack map",
			"\xdf\xff\xff\xff\xff": "malformed",
			"\x81\xa5value" + strings.Repeat("\x91", 60000) + "\x00": "nested more than 32 deep",
		} {
			v.toGateway <- []byte(frame)
			s.run(time.Second / 20)
			assert.Contains(t, v.take("error")[0]["text"], want)
		}
	})
}

// FuzzFrames feeds a session a frame as its hello, and a session of each version the same one after its welcome.
func FuzzFrames(f *testing.F) {
	const me = 1<<20 | 1
	for _, frame := range []table{
		{"type": "hello", "version": 1, "token": "t", "window": 2},
		{"type": "write", "id": me, "seen": 3.5, "set": table{"Keys": table{"Move.X": 0.5, "Turn": 1, "Jump": true}}},
		{"type": "write", "id": me, "set": table{"Badge": table{"Text": "a", "Friend": me, "Items": map[int]table{1: {"Count": 1}}}}},
		{"type": "message", "name": "Chat", "entity": me, "value": table{"About": me, "Items": list{table{"Name": "n"}}}},
		{"type": "message", "name": "Sum", "value": table{"ID": 1, "Body": table{"A": 1}}},
		{"type": "spawn", "kind": "sign", "set": table{"Badge": table{"Size": 0.1}}},
		{"type": "despawn", "id": me},
		{"type": "input", "tick": 70, "seen": 60.5, "predicted": 68.5, "writes": list{table{"id": me + 1, "set": table{"Keys": table{"Jump": true}}}}},
		{"type": "resume", "secret": "s", "received": 1},
	} {
		data, err := msgpack.Marshal(frame)
		require.NoError(f, err)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		withServer(t, nil, nil, func(s *testServer) {
			v := s.join()
			require.EqualValues(t, me, v.me())
			ticked := s.joinTicked()
			require.EqualValues(t, me+1, ticked.me())
			for _, c := range []*testClient{v, ticked} {
				c.toGateway <- bytes.Clone(frame[:min(len(frame), gateway.MaxFrame)])
			}
			s.dial().toGateway <- frame
			s.run(time.Second / 5)
			assert.Empty(t, v.take("bye"), "a mistake does not end a session")
			peer, _ := s.Peer(1)
			assert.Zero(t, peer.Stats().Dropped)
			for _, bye := range ticked.take("bye") {
				assert.Equal(t, "the client has left", bye["reason"])
			}
			assert.Empty(t, s.Faults())
		})
	})
}
