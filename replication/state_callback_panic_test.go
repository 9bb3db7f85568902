package replication_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
)

func TestAPanicInAnEntityCallbackLosesAndDoublesNoOtherCall(t *testing.T) {
	for _, faulty := range []string{"first spawn 2", "second spawn 4", "first change 0", "second change 2", "first despawn 1", "first despawn 3"} {
		t.Run(faulty, func(t *testing.T) {
			s := newScenario(t, stateGame, cleanNet)
			client, err := replication.NewClient(stateGame, ecs.NewWorld(), s.Network.Dial(), nil)
			require.NoError(t, err)
			calls, panics := map[string]int{}, 0
			hear := func(what string) func(*donburi.Entry) {
				return func(e *donburi.Entry) {
					call := fmt.Sprint(what, " ", cName.Get(e).N)
					calls[call]++
					if call == faulty {
						panic(call)
					}
				}
			}
			for _, which := range []string{"first", "second"} {
				client.OnSpawn(hear(which + " spawn"))
				client.OnChange(cScore, hear(which+" change"))
				client.OnDespawn(func(gone replication.Departure) { hear(which + " despawn")(gone.Entry) })
			}
			update := func() {
				defer func() {
					if recover() == faulty {
						panics++
					}
				}()
				require.NoError(t, client.Update(s.Network.Now()))
			}
			runASecond := func() {
				for range 60 {
					s.Run(frameTime)
					update()
				}
			}

			var all []*donburi.Entry
			for n := range int32(5) {
				all = append(all, s.Server.Spawn(nil, cName, cScore))
				cName.Get(all[n]).N = n
			}
			runASecond()
			for _, e := range all {
				cScore.Get(e).Stamp++
			}
			runASecond()
			for _, e := range all[:3] {
				e.Remove()
			}
			runASecond()
			s.Server.ChangeLevel("next")
			s.Server.Spawn(nil, cScore, cName)
			cName.Get(entriesWith(s.Server.World(), cName)[0]).N = 5
			runASecond()

			assert.Equal(t, 1, panics)
			assert.Len(t, calls, 2*(6+5+5))
			for call, count := range calls {
				assert.Equal(t, 1, count, call)
			}
			assert.Len(t, entriesWith(client.World(), cName), 1)
		})
	}
}
