package shooter

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
)

// This file has the HUD's scoreboard and kill feed.

const (
	lineHeight        = 20
	compactBoardLines = 3
	feedLines         = 5
	compactFeedLines  = 2
	feedLineHeight    = 30
	feedSeconds       = 5
)

// feedLine is a kill in the feed.
type feedLine struct {
	killer, victim Mention
	drawIcon       func(at kit.Vec, p kit.Paint)
	age            float32 // seconds
}

// AddKill adds a line to the feed. DrawIcon draws the weapon, about 20 units wide.
func (h *HUD) AddKill(killer, victim Mention, drawIcon func(at kit.Vec, p kit.Paint)) {
	h.feed = append(h.feed[max(len(h.feed)-feedLines+1, 0):], feedLine{killer, victim, drawIcon, 0})
}

// DrawScoreboard draws the players' records under a title. It fades where it would cover a point of the screen.
func (h *HUD) DrawScoreboard(w donburi.World, record *donburi.ComponentType[Record], title string, uncovered kit.Vec) {
	c := h.c
	players := slices.SortedFunc(ecs.All(w, record), func(a, b *donburi.Entry) int {
		x, y := record.Get(a), record.Get(b)
		return cmp.Or(y.Kills-x.Kills, x.Deaths-y.Deaths, cmp.Compare(ecs.Owner(a), ecs.Owner(b)))
	})
	width, lines := float32(boardWidth), int((c.Size.Y-3*margin-statusHeight)/lineHeight)-2
	if h.isCompact() {
		width, lines = min(width, (c.Size.X-3*margin)/2+8), compactBoardLines
	}
	if c.Touch && c.Size.Y-kit.TouchCorner.Y < margin+(compactBoardLines+2)*lineHeight { // the controls reach up to it
		lines--
	}
	players = h.leadersAndSelf(players, lines)

	table := components.Box2{Min: kit.V(margin, margin), Max: kit.V(margin+width, margin+(float32(len(players))+1.6)*lineHeight)}
	alpha := 0.3 + uncovered.Sub(table.Nearest(uncovered)).Len()/60
	c.RoundRect(table.Min, table.Max.Sub(table.Min), 10, Panel.Alpha(alpha))
	c.KeepClear(table.Min, table.Max.Sub(table.Min))
	line := func(i int, name, score string, color kit.Color) {
		const padding = 10
		y := margin + (float32(i)+0.8)*lineHeight
		room := min(width-2*padding-kit.TextWidth(score, textSize)-6, kit.TextWidth(name, textSize))
		c.FitText(name, kit.V(margin+padding, y), textSize, room, kit.Left, kit.Fill(color).Alpha(alpha))
		c.Text(score, kit.V(margin+width-padding, y), textSize, kit.Right, kit.Fill(color.Mix(kit.White, 0.5)).Alpha(alpha))
	}
	line(0, title, "K   D", kit.Gray)
	for i, e := range players {
		r := record.Get(e)
		line(i+1, r.Name, fmt.Sprintf("%d %3d", r.Kills, r.Deaths), h.ColorOf(ecs.Owner(e)))
	}
	h.boardBottom = table.Max.Y
}

// leadersAndSelf cuts a ranking to a length. The player's own line takes the last place, if it would be cut.
func (h *HUD) leadersAndSelf(ranking []*donburi.Entry, length int) []*donburi.Entry {
	if len(ranking) <= length {
		return ranking
	}
	if own := slices.IndexFunc(ranking, func(e *donburi.Entry) bool { return ecs.Owner(e) == h.Self }); own >= length {
		ranking[length-1] = ranking[own]
	}
	return ranking[:length]
}

// DrawFeed draws the recent kills. Call it after DrawScoreboard.
func (h *HUD) DrawFeed() {
	for i := range h.feed {
		line := &h.feed[i]
		if line.age == 0 && line.killer.ID == h.Self && line.victim != line.killer {
			h.c.Play(kit.Score, 0.7)
		}
		line.age += h.c.Seconds
	}
	h.feed = slices.DeleteFunc(h.feed, func(line feedLine) bool { return line.age > feedSeconds })

	// It lies at the top, between the scoreboard and the status. If there is no room there, it lies below them.
	corner, left, shown := kit.V(h.c.Size.X-margin, margin), float32(boardWidth+2*margin), h.feed
	if h.isCompact() {
		corner.X -= compactStatusWidth + margin
		shown = shown[max(len(shown)-compactFeedLines, 0):]
	}
	if h.isNarrow() {
		corner, left = kit.V(h.c.Size.X-margin, h.boardBottom+6), margin
		aboveTheAim := max(int((h.c.Size.Y/2-20-corner.Y)/feedLineHeight), 0)
		shown = shown[max(len(shown)-aboveTheAim, 0):]
	}
	for i, line := range shown {
		h.drawFeedLine(line, corner.Add(kit.V(0, float32(i)*feedLineHeight)), corner.X-left)
	}
}

// drawFeedLine draws a line from its top right corner.
func (h *HUD) drawFeedLine(line feedLine, corner kit.Vec, room float32) {
	const padding, iconWidth, height = 12, 36, 26
	c, alpha := h.c, feedSeconds-line.age
	mostForName := (room - 2*padding - iconWidth) / 2
	killerWidth := min(kit.TextWidth(line.killer.Name, textSize), mostForName)
	victimWidth := min(kit.TextWidth(line.victim.Name, textSize), mostForName)
	width := killerWidth + iconWidth + victimWidth + 2*padding

	end := corner.Add(kit.V(-padding, height/2))
	icon := end.Sub(kit.V(victimWidth+iconWidth/2, 0))
	c.RoundRect(corner.Sub(kit.V(width, 0)), kit.V(width, height), 8, Panel.Alpha(alpha))
	c.FitText(line.victim.Name, end, textSize, victimWidth, kit.Right, kit.Fill(h.ColorOf(line.victim.ID)).Alpha(alpha))
	c.FitText(line.killer.Name, icon.Sub(kit.V(iconWidth/2, 0)), textSize, killerWidth, kit.Right, kit.Fill(h.ColorOf(line.killer.ID)).Alpha(alpha))
	line.drawIcon(icon, kit.Fill(kit.White).Alpha(alpha))
}

// DrawBullet draws the feed's icon for a rifle.
func DrawBullet(c *kit.Canvas, at kit.Vec, p kit.Paint) {
	c.Polygon(p, at.Add(kit.V(-9, 0)), at.Add(kit.V(6, -2.5)), at.Add(kit.V(9, 0)), at.Add(kit.V(6, 2.5)))
}
