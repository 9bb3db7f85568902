//go:build !js

package room

import (
	"crypto/rand"
	"crypto/subtle"
	"strings"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/replication"
)

// botSecret starts the token of each bot that a room runs itself. Those bots connect within
// the process, so the secret never reaches the network and no remote player can present it.
var botSecret = rand.Text()

// botToken returns the token with which a room's own bot joins under a name.
func botToken(name string) string { return botSecret + " " + name }

// botMarker is the Identity.Data of a room's own bot.
type botMarker struct{}

// ServerOptions returns the options of a game's server. It admits anyone, and uses a client's token as its name.
func ServerOptions(game *kit.Game) *replication.ServerOptions {
	return &replication.ServerOptions{MaxPlayers: game.MaxPlayers, Admit: admit}
}

func admit(a replication.Applicant) (replication.Identity, error) {
	secret, name, _ := strings.Cut(a.Token, " ")
	if subtle.ConstantTimeCompare([]byte(secret), []byte(botSecret)) == 1 {
		return replication.Identity{Name: cleanName(name), Data: botMarker{}}, nil
	}
	return replication.Identity{Name: cleanName(a.Token)}, nil
}

func isBot(p *replication.Peer) bool { return p.Identity().Data == botMarker{} }
