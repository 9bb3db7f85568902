//go:build !js

package room

import (
	"time"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/replication/transport"
)

// Bot is an ordinary client that plays by itself.
type Bot struct {
	*replication.Client
	frame func()
}

// NewBot starts joining a game. Its token is its name, or a ticket.
func NewBot(game *kit.Game, conn transport.Conn, token string, seed uint64) (*Bot, error) {
	c, err := replication.NewClient(game.Rules, ecs.NewWorld(), conn, &replication.ClientOptions{Token: token})
	if err != nil {
		return nil, err
	}
	return &Bot{c, game.Bot(c, seed)}, nil
}

// Play sets the bot's input and updates its client, for one frame.
func (b *Bot) Play(now time.Time) error {
	b.frame()
	return b.Update(now)
}

var botNames = [...]string{
	"Miso", "Nori", "Udon", "Wasabi", "Mochi", "Shoyu", "Dashi", "Yuzu",
	"Soba", "Mirin", "Tofu", "Panko", "Ponzu", "Gyoza", "Ramen", "Matcha",
}

// BotName returns the name of a bot, counting from zero.
func BotName(number int) string { return botNames[number%len(botNames)] + " bot" }
