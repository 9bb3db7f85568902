package platformer

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
)

const maxLeaders = 5

// The layout of the standings, in screen units.
const (
	headingHeight = 24
	rowHeight     = 28
	minCellWidth  = 160
	maxCellWidth  = 230
	cellPadding   = 10
	coinsWidth    = 24
)

// standings are the leaders along the top of the screen, in as many rows as they need.
type standings struct {
	leaders []*donburi.Entry // the last is this player, if it is not among the best
	columns int
}

func newStandings(screenWidth float32, racers []*donburi.Entry) standings {
	leaders := slices.SortedFunc(slices.Values(racers), func(a, b *donburi.Entry) int {
		return cmp.Or(racer.Get(b).Coins-racer.Get(a).Coins, cmp.Compare(ecs.Owner(a), ecs.Owner(b)))
	})
	if mine := slices.IndexFunc(leaders, ecs.IsMine); mine >= maxLeaders {
		leaders[maxLeaders-1] = leaders[mine]
	}
	leaders = leaders[:min(len(leaders), maxLeaders)]
	columns := min(int(screenWidth/minCellWidth), len(leaders))
	return standings{leaders, max(columns, 1)}
}

func (s standings) height() float32 {
	rows := (len(s.leaders) + s.columns - 1) / s.columns
	return headingHeight + rowHeight*float32(rows)
}

// draw shows each leader with a bar that fills toward the win.
func (s standings) draw(c *kit.Canvas) {
	c.Rect(vec{}, kit.V(c.Size.X, s.height()), kit.Fill(kit.Dark).Alpha(0.85))
	c.Text(fmt.Sprintf("First to %d coins", winningCoins), kit.V(c.Size.X/2, 13), 12, kit.Center, kit.Fill(kit.Gray))
	cellWidth := min(c.Size.X/float32(s.columns), maxCellWidth)
	left := (c.Size.X-cellWidth*float32(s.columns))/2 + cellPadding
	bar := kit.V(cellWidth-2*cellPadding, 4)
	for i, e := range s.leaders {
		r, paint := racer.Get(e), kit.Fill(colorOf(e))
		at := kit.V(left+cellWidth*float32(i%s.columns), headingHeight+8+rowHeight*float32(i/s.columns))
		c.FitText(r.Name, at, 13, bar.X-coinsWidth, kit.Left, paint)
		c.Text(strconv.Itoa(r.Coins), at.Add(kit.V(bar.X, 0)), 14, kit.Right, kit.Fill(kit.White))
		c.RoundRect(at.Add(kit.V(0, 10)), bar, 2, kit.Fill(kit.Grid))
		c.RoundRect(at.Add(kit.V(0, 10)), kit.V(bar.X*min(float32(r.Coins)/winningCoins, 1), bar.Y), 2, paint)
	}
}

// drawWinner names the round's winner, if there is one, in the middle of an area of the screen.
func (v *view) drawWinner(c *kit.Canvas, area box, racers []*donburi.Entry) {
	middle := area.Min.Add(area.Max).Scale(0.5)
	size := kit.V(min(area.Max.X-area.Min.X-20, 520), 64)
	corner := middle.Sub(size.Scale(0.5))
	for _, e := range racers {
		if race.Get(v.World()).Winner == ecs.Owner(e) {
			c.KeepClear(corner, size)
			c.RoundRect(corner, size, 12, kit.Fill(kit.Dark).Alpha(0.9))
			c.FitText(racer.Get(e).Name+" wins", middle, 32, size.X-24, kit.Center, kit.Fill(colorOf(e)).Glow(14))
		}
	}
}

// drawNames draws each player's name and hearts over its head. Where two meet, this player's are the ones that stay.
func (v *view) drawNames(c *kit.Canvas, racers []*donburi.Entry) {
	const size = 0.5
	tag := func(e *donburi.Entry) {
		head := body.Get(e).Pos.Sub(kit.V(0, 1.35))
		c.NameTag(racer.Get(e).Name, head.Sub(kit.V(0, 1.05*c.Legible(size))), size, kit.Fill(colorOf(e)))
		c.NameTag(strings.Repeat("♥", racer.Get(e).Hearts), head, size, kit.Fill(kit.Red))
	}
	if mine := slices.IndexFunc(racers, ecs.IsMine); mine >= 0 {
		tag(racers[mine])
	}
	for _, e := range racers {
		if !ecs.IsMine(e) {
			tag(e)
		}
	}
}
