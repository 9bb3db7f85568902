//go:build !js

package room

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/replication"
)

const longestName = 14 // characters

// resident marks the identity of a player within the server's process.
type resident struct{}

// Options returns those of a game's server. It admits anyone, and takes a client's token for its name.
func Options(game *kit.Game) *replication.ServerOptions {
	return &replication.ServerOptions{MaxPlayers: game.MaxPlayers, Admit: admit}
}

func admit(a replication.Applicant) (replication.Identity, error) {
	who := replication.Identity{Name: tidy(a.Token)}
	if a.Transport == "pipe" {
		who.Data = resident{}
	}
	return who, nil
}

func isBot(p *replication.Peer) bool { return p.Identity().Data == resident{} }

// tidy returns one short line of visible characters.
func tidy(name string) string {
	letters := []rune(strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " "))
	return cmp.Or(strings.TrimSpace(string(letters[:min(len(letters), longestName)])), "Guest")
}
