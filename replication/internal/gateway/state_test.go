package gateway_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

func assertJSON(t *testing.T, want string, got any) {
	t.Helper()
	text, err := json.Marshal(got)
	require.NoError(t, err)
	assert.JSONEq(t, want, string(text))
}

func TestTheSchemaComesFirstAndSaysWhoWritesWhat(t *testing.T) {
	withServer(t, nil, nil, func(s *testServer) {
		v := s.join()
		schema := v.events[0]
		assert.Equal(t, table{"type": "welcome", "peer": int64(1)}, v.events[1])
		assert.Subset(t, schema, table{"type": "schema", "game": "yard", "tickRate": int64(60), "sendRate": int64(30)})
		declared, kinds := schema["components"].(table), schema["kinds"].(table)
		assertJSON(t, `{"writer": "input", "audience": "owner", "resource": false, "fields": {
			"Move.X": {"type": "float32", "min": -1, "max": 1, "step": 0.125},
			"Move.Y": {"type": "float32", "min": -1, "max": 1, "step": 0.125},
			"Jump": {"type": "bool", "pressed": true}, "Turn": {"type": "int64", "summed": true}}}`, declared["Keys"])
		assertJSON(t, `{"writer": "owner", "audience": "everyone", "resource": false, "fields": {
			"Text": {"type": "string", "maxLen": 8}, "Size": {"type": "float32", "min": 0, "max": 0.3},
			"Rank": {"type": "uint8", "min": 0, "max": 255}, "Friend": {"type": "entity"},
			"Items": {"type": "map", "maxLen": 32, "key": {"type": "int64"},
				"of": {"type": "struct", "fields": [{"name": "Name", "type": "string"}, {"name": "Count", "type": "int8"}]}}}}`, declared["Badge"])
		assertJSON(t, `{"writer": "server", "audience": "everyone", "resource": true, "fields": {"": {"type": "int64"}}}`, declared["Score"])
		assertJSON(t, `{"has": ["Badge"], "overrides": {}, "reliable": true, "clientSpawns": 1}`, kinds["sign"])
		assert.Equal(t, "others", kinds["spark"].(table)["overrides"].(table)["Body"].(table)["audience"])
		assertJSON(t, `{"delivery": "unreliable", "value": {"type": "struct", "fields": [{"name": "Text", "type": "string"}]}}`, schema["messages"].(table)["Puff"])
	})
}

func TestOnlyWhatChangesIsSent(t *testing.T) {
	withServer(t, nil, nil, func(s *testServer) {
		v := s.join()
		e := s.Spawn(nil, body)
		id := idOf(e)
		after := func(change func()) []table {
			v.take()
			change()
			s.settle()
			return v.take("spawn", "change", "owner", "despawn")
		}
		assert.Equal(t, []table{{"type": "spawn", "id": id, "kind": "", "owner": int64(0), "set": table{
			"Body": table{"Pos.X": 0.0, "Pos.Y": 0.0, "Jumps": int64(0), "Turns": int64(0)}}}}, after(func() {}))
		assert.Empty(t, after(func() {}))
		assert.Equal(t, []table{{"type": "change", "id": id, "set": table{"Body": table{"Pos.X": 100.0}}}}, after(func() { body.Get(e).Pos.X = 100 }), "no blend")
		assert.Equal(t, []table{{"type": "change", "id": id, "set": table{"Frozen": table{}}}}, after(func() { e.AddComponent(frozen) }))
		assert.Equal(t, []table{{"type": "change", "id": id, "remove": list{"Frozen"}}}, after(func() { e.RemoveComponent(frozen) }))
		assert.Equal(t, table{"Score": table{"": int64(7)}}, after(func() { *score.Get(s.World()) = 7 })[0]["set"])
		assert.Equal(t, []table{{"type": "despawn", "id": id}}, after(e.Remove))
	})
}

func TestEachClientIsSentOnlyWhatItMaySee(t *testing.T) {
	withServer(t, nil, nil, func(s *testServer) {
		alice, bob := s.join(), s.join()
		e, hidden := s.Spawn(nil, body), s.Spawn(nil, body, frozen)
		s.SetView(func(p *replication.Peer, e *donburi.Entry) bool { return p.ID() == 1 || !e.HasComponent(frozen) })
		body.Get(e).Secret = 42
		for _, owner := range []*testClient{alice, bob} {
			ecs.SetOwner(e, ecs.PeerID(owner.peer))
			s.settle()
			for _, v := range s.clients {
				assert.Equal(t, owner.peer, v.world[idOf(e)]["owner"])
				assert.Equal(t, v == owner, v.sees(idOf(e), "Body")["Secret"] != nil)
				assert.Equal(t, v == owner, v.sees(owner.me(), "Keys") != nil)
			}
			assert.EqualValues(t, 42, owner.sees(idOf(e), "Body")["Secret"])
		}
		assert.Contains(t, alice.world, idOf(hidden))
		assert.NotContains(t, bob.world, idOf(hidden))
	})
}

func TestSimulatedComponentsAreSteppedForTheClient(t *testing.T) {
	withServer(t, nil, nil, func(s *testServer) {
		v, e := s.join(), s.Spawn(nil, drift)
		s.run(2 * time.Second)
		assert.InDelta(t, 2, v.sees(idOf(e), "Drift")["X"], 0.1)
	})
}

func TestALevelFollowsTheDespawnsOfTheLast(t *testing.T) {
	withServer(t, nil, nil, func(s *testServer) {
		v := s.join()
		v.take()
		s.ChangeLevel("cellar")
		e := s.Spawn(nil, body)
		s.settle()
		var types []any
		for _, event := range v.take("spawn", "despawn", "level") {
			types = append(types, event["type"])
		}
		assert.Equal(t, list{"despawn", "despawn", "level", "spawn", "spawn"}, types, "the player and the score; the score and the body")
		assert.Contains(t, v.world, idOf(e))
	})
}

func TestASlowReaderGetsTheNewestStateAndDelaysNobody(t *testing.T) {
	withServer(t, nil, nil, func(s *testServer) {
		slow, quick, e := s.join(), s.join(), s.Spawn(nil, body)
		s.settle()
		slow.stalled, slow.frames = true, 0
		for i := range 50 {
			body.Get(e).Jumps = i
			passing := s.Spawn(nil, body)
			s.run(time.Second / 10)
			assert.EqualValues(t, i, quick.sees(idOf(e), "Body")["Jumps"])
			passing.Remove()
		}
		brief, addressee := s.Spawn(nil, spark), s.Spawn(nil, body)
		missed := []int64{idOf(brief), idOf(addressee)}
		require.NoError(t, chat.Send(s, ecs.ToEntity(addressee), Chat{Text: "last words"}))
		s.run(time.Second / 10)
		brief.Remove()
		addressee.Remove()
		s.settle()

		slow.take()
		slow.stalled = false
		s.run(time.Second / 20)
		assert.Equal(t, 2, slow.frames, "the one that was under way, and the newest")
		assert.EqualValues(t, 49, slow.sees(idOf(e), "Body")["Jumps"])
		assert.Len(t, slow.world, len(quick.world))
		var spawned []int64
		for _, event := range slow.take("spawn") {
			spawned = append(spawned, event["id"].(int64))
		}
		assert.Subset(t, spawned, missed)
		assert.LessOrEqual(t, len(spawned), 3)
	})
}

func TestAWindowHoldsFramesBackUntilTheyAreAcknowledged(t *testing.T) {
	withServer(t, nil, nil, func(s *testServer) {
		e := s.Spawn(nil, drift)
		v := s.joinWith(table{"window": 3})
		s.run(2 * time.Second)
		assert.Equal(t, 3, v.frames)
		v.send(table{"type": "ack"})
		s.run(time.Second / 10)
		assert.Equal(t, 4, v.frames)
		assert.InDelta(t, 2.5, v.sees(idOf(e), "Drift")["X"], 0.1)
	})
}

func TestWhatWaitsForAReaderIsBounded(t *testing.T) {
	withServer(t, &replication.ServerOptions{Budget: 16 << 20}, nil, func(s *testServer) {
		v := s.join()
		v.stalled = true
		s.run(time.Second)
		for range 200 {
			require.NoError(t, puff.Send(s, ecs.ToAll(), Puff{strings.Repeat("p", 900)}))
			s.run(time.Second / 60)
		}
		v.stalled = false
		s.settle()
		assert.InDelta(t, 70, len(v.take("message")), 5, "64 KiB of the unreliable ones")

		v.stalled = true
		for i := 0; v.avatar() != nil; i++ {
			require.Less(t, i, 100)
			_ = chat.Send(s, ecs.ToAll(), Chat{Text: strings.Repeat("c", 200<<10)}) // the server's own queue may be full
			s.run(time.Second / 5)
		}
		v.stalled = false
		s.settle()
		assert.Contains(t, v.bye(), "reads too slowly")
	})
}

func TestALargeWorldComesInSeveralFrames(t *testing.T) {
	withServer(t, nil, nil, func(s *testServer) {
		v := s.join()
		v.stalled = true
		s.run(time.Second)
		for range 5000 {
			s.Spawn(nil, body)
		}
		s.run(time.Second)
		v.stalled, v.frames = false, 0
		s.run(time.Second / 20)
		assert.Len(t, v.world, 5002)
		assert.Equal(t, 3, v.frames, "a heartbeat, and two of up to 256 KiB")
	})
}
