package kit

import "github.com/oyako-net/oyako/replication"

// Replayer is a View that has a say in how the server's replays are shown, as a kill-cam must know whom to follow.
// For any other, a replay gets a new view of the game.
type Replayer interface {
	ViewOfReplay(replay *replication.Client) View
}
