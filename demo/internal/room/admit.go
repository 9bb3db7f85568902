//go:build !js

package room

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/replication"
)

const maxNameLength = 14 // characters

// botMarker marks the identity of a player within the server's process.
type botMarker struct{}

// ServerOptions returns those of a game's server. It admits anyone, and takes a client's token for its name.
func ServerOptions(game *kit.Game) *replication.ServerOptions {
	return &replication.ServerOptions{MaxPlayers: game.MaxPlayers, Admit: admit}
}

func admit(a replication.Applicant) (replication.Identity, error) {
	who := replication.Identity{Name: cleanName(a.Token)}
	if a.Transport == "pipe" {
		who.Data = botMarker{}
	}
	return who, nil
}

func isBot(p *replication.Peer) bool { return p.Identity().Data == botMarker{} }

// cleanName returns one short line of visible characters.
func cleanName(name string) string {
	letters := []rune(strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " "))
	return cmp.Or(strings.TrimSpace(string(letters[:min(len(letters), maxNameLength)])), "Guest")
}
