package arena

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/components"
	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
)

const (
	margin      = 16
	textSize    = 13
	lineHeight  = 20
	feedLines   = 5
	feedSeconds = 5
)

var panelPaint = kit.Fill(kit.Dark).Alpha(0.78)

// feedLine is a kill in the feed, and its age in seconds.
type feedLine struct {
	Kill
	age float32
}

func (v *view) addToFeed(k Kill) {
	v.feed = append(v.feed[max(len(v.feed)-feedLines+1, 0):], feedLine{Kill: k})
	if k.Victim.ID == v.client.ID() {
		v.killer = k.Killer
	}
}

func (v *view) drawHUD(me *donburi.Entry, pointer vec) {
	if v.damageFlash > 0 {
		v.Rect(vec{}, v.Size, kit.Fill(kit.Red).Alpha(0.1*v.damageFlash))
		v.Rect(vec{}, v.Size, kit.Stroke(kit.Red, 14).Alpha(0.7*v.damageFlash))
	}
	if body.Get(me).Dead && v.killer.ID != ecs.Nobody {
		v.drawDeath(me)
	}
	v.drawScoreboard(v.ToScreen(body.Get(me).Pos))
	v.drawFeed()
	v.drawHealthAndAmmo(me)
	for i := range 4 {
		if out := components.Heading(math.Pi / 4 * float32(2*i+1)); v.hitMarker > 0 {
			v.Line(pointer.Add(out.Scale(9)), pointer.Add(out.Scale(18)), kit.Stroke(kit.Red, 3).Alpha(v.hitMarker))
		}
	}
}

func (v *view) drawDeath(me *donburi.Entry) {
	middle, headline := v.Size.Scale(0.5), v.killer.Name+" got you"
	if v.killer.ID == v.client.ID() {
		headline = "Your own rocket got you"
	}
	wait := float32(max(fate.Get(me).BackAt-v.client.Tick(), 0)) / respawnDelay
	v.Rect(kit.V(0, middle.Y-50), kit.V(v.Size.X, 100), panelPaint)
	v.Text(headline, middle.Sub(kit.V(0, 10)), 26, kit.Center, kit.Fill(v.colorOf(v.killer.ID)))
	v.RoundRect(middle.Add(kit.V(-100*wait, 22)), kit.V(200*wait, 4), 2, kit.Fill(kit.Gray))
}

// drawScoreboard draws the scores, faded if they are near mine, the player's position on the screen.
func (v *view) drawScoreboard(mine vec) {
	players := slices.SortedFunc(ecs.All(v.world, player), func(a, b *donburi.Entry) int {
		x, y := record.Get(a), record.Get(b)
		return cmp.Or(y.Kills-x.Kills, x.Deaths-y.Deaths, cmp.Compare(ecs.Owner(a), ecs.Owner(b)))
	})
	const width = 216
	table := box{Min: kit.V(margin, margin), Max: kit.V(margin+width, margin+float32(len(players)+2)*lineHeight)}
	alpha := 0.3 + distance(mine, table.Nearest(mine))/60
	v.drawBox(table, 10, panelPaint.Alpha(alpha))
	line := func(i int, name, score string, color kit.Color) {
		y := margin + float32(i+1)*lineHeight
		v.Text(name, kit.V(margin+14, y), textSize, kit.Left, kit.Fill(color).Alpha(alpha))
		v.Text(score, kit.V(margin+width-14, y), textSize, kit.Right, kit.Fill(color.Mix(kit.White, 0.5)).Alpha(alpha))
	}
	line(0, "PLAYER", "K   D", kit.Edge)
	for i, e := range players {
		r := record.Get(e)
		line(i+1, r.Name, fmt.Sprintf("%d %3d", r.Kills, r.Deaths), v.colorOf(ecs.Owner(e)))
	}
}

func (v *view) drawFeed() {
	width := func(s string) float32 { return 0.6 * textSize * float32(utf8.RuneCountInString(s)) }
	v.feed = slices.DeleteFunc(v.feed, func(e feedLine) bool { return e.age > feedSeconds })
	for i := range v.feed {
		e := &v.feed[i]
		if e.age == 0 && e.Killer.ID == v.client.ID() && e.Victim != e.Killer {
			v.Play(kit.Score, 0.7)
		}
		e.age += v.Seconds
		alpha, end := feedSeconds-e.age, kit.V(v.Size.X-margin-12, margin+13+float32(i)*30)
		icon := end.Sub(kit.V(width(e.Victim.Name)+18, 0))
		whole := width(e.Killer.Name) + 36 + width(e.Victim.Name)
		v.RoundRect(end.Sub(kit.V(whole+12, 13)), kit.V(whole+24, 26), 8, panelPaint.Alpha(alpha))
		v.Text(e.Victim.Name, end, textSize, kit.Right, kit.Fill(v.colorOf(e.Victim.ID)).Alpha(alpha))
		v.Text(e.Killer.Name, icon.Sub(kit.V(18, 0)), textSize, kit.Right, kit.Fill(v.colorOf(e.Killer.ID)).Alpha(alpha))
		if white := kit.Fill(kit.White).Alpha(alpha); e.How == exploded {
			v.drawRocketShape(icon, kit.V(8, 0), white)
		} else {
			v.Polygon(white, icon.Add(kit.V(-9, 0)), icon.Add(kit.V(6, -2.5)), icon.Add(kit.V(9, 0)), icon.Add(kit.V(6, 2.5)))
		}
	}
}

func (v *view) drawHealthAndAmmo(me *donburi.Entry) {
	points := health.Get(me).Current
	corner, share := kit.V(margin, v.Size.Y-margin-44), float32(points)/fullHealth
	v.RoundRect(corner, kit.V(336, 44), 10, panelPaint)
	v.Text(fmt.Sprint(points), corner.Add(kit.V(50, 22)), 20, kit.Right, kit.Fill(kit.White))
	v.RoundRect(corner.Add(kit.V(60, 17)), kit.V(150, 10), 5, kit.Fill(kit.Wall))
	v.RoundRect(corner.Add(kit.V(60, 17)), kit.V(150*share, 10), 5, kit.Fill(healthColor(share)))
	for i := range maxRockets {
		color := kit.Wall
		if i < guns.Get(me).Rockets {
			color = kit.Orange
		}
		v.drawRocketShape(corner.Add(kit.V(234+20*float32(i), 22)), kit.V(0, -10), kit.Fill(color))
	}
}
