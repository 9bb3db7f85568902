//go:build !js

package node

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oyako-net/oyako/replication/lobby"
)

func needNode(t testing.TB) {
	skip := t.Skip
	if os.Getenv("CI") == "true" {
		skip = t.Fatal
	}
	if _, err := exec.LookPath("node"); err != nil {
		skip("Node is not installed; this test needs 20.10 or later")
	}
	if _, err := os.Stat("../../replication/typescript/dist"); err != nil {
		skip("the TypeScript package has not been built; run demo/node/check")
	}
}

func (v *testLobby) node(t testing.TB, args ...string) string {
	out, err := exec.CommandContext(v.ctx, "node", append([]string{"--experimental-websocket", "--no-warnings"}, args...)...).CombinedOutput()
	require.NoError(t, err, "%s", out)
	return string(out)
}

func TestTheNodeClientMovesAndSeesAGoClientMove(t *testing.T) {
	t.Parallel()
	needNode(t)
	v := newTestLobby(t)
	assert.Equal(t, "joined arena as player 2\nwalked 3 m\nsaw \"Gopher\" walk 3 m\n", v.node(t, "arena.js", v.url))
	assert.Equal(t, "Node", receive(t, v, v.walkers))
	assert.Equal(t, "plain websocket", receive(t, v, v.applicants).Transport)
}

func TestTheNodeClientHearsOfRefusalsAndMistakes(t *testing.T) {
	t.Parallel()
	needNode(t)
	v := newTestLobby(t)
	out := v.node(t, "--input-type=module", "--eval", `
		import { once } from "node:events";
		import { Client } from "./client.js";
		import { join } from "./lobby.js";
		const [, url, code] = process.argv;
		const stranger = new Client(url.replace("http", "ws") + "/oyako.lobby.v1.Lobby/Socket", "no ticket");
		await stranger.until(() => stranger.peer).catch((error) => console.log(error.message));

		const spectator = await join(url, { code, watch: true });
		const gopher = await spectator.until(() => spectator.having("Body")[0]);
		for (const ask of [() => spectator.write(gopher, {}), () => spectator.send("Kill", { Victim: { ID: -1 } })]) {
			const frame = ask();
			const [text, blamed] = await once(spectator, "mistake");
			console.log(blamed === frame, text.replace(gopher.id, "N"));
		}
		spectator.close();`, v.url, v.code)
	assert.Equal(t, lobby.ErrNoTicket.Error()+`
true id: this client owns no entity N
true Kill.Victim.ID: -1 does not fit the type uint32
`, out)
}
