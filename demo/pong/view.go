package pong

import (
	"fmt"
	"strconv"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/demo/internal/kit"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication"
	"github.com/oyako-net/oyako/systems"
)

const (
	trailSeconds  = 0.22
	rippleSeconds = 0.45
	nameWidth     = 10.4 // from the court's end to the dots that count the points
)

// courtCorner is the court's bottom right.
var courtCorner = kit.V(goalX+0.9, wallY+ballRadius)

// mark is a point of the ball's trail, or a ripple, with the time at which it was made.
type mark struct {
	at    vec
	color kit.Color
	time  float32
}

// view reads a person's input and draws the game.
type view struct {
	*replication.Client
	colors         [2]kit.Color
	last           Ball     // in the last frame
	points         [2]uint8 // in the last frame
	trail, ripples []mark
}

func newView(c *replication.Client) kit.View { return &view{Client: c} }

func (v *view) Read(in *kit.Input) {
	if me, ok := v.Mine(keys); ok {
		keys.Get(me).Move = paddleMove(in)
	}
}

func (v *view) Draw(c *kit.Canvas) {
	c.CameraIn(c.FreeArea(), vec{}, courtCorner.Add(kit.V(0.6, 2.4)).Scale(2))
	paddles, s := paddlesBySide(v.World()), *score.Get(v.World())
	v.colors = [2]kit.Color{kit.Cyan, kit.Pink}
	if me, ok := v.Mine(paddle); ok {
		v.colors[paddle.Get(me).Side] = kit.Yellow
	}
	v.drawCourt(c, s)
	for _, e := range paddles {
		if e != nil {
			v.drawPaddle(c, e)
		}
	}
	for e := range ecs.All(v.World(), ball) {
		v.trackBall(c, *ball.Get(e), s)
		v.drawBall(c, e)
	}
	if winner := paddles[s.Scorer]; s.decided() && winner != nil {
		c.RoundRect(kit.V(-10, -1.5), kit.V(20, 3), 0.5, kit.Fill(kit.Dark).Alpha(0.9))
		c.Caption(guestOf(winner).Name+" wins", vec{}, 1.4, 19, kit.Center, kit.Fill(v.colors[s.Scorer]).Glow(0.6))
	}
	c.Caption(v.status(), kit.V(0, courtCorner.Y+1.2), 0.6, 2*courtCorner.X, kit.Center, kit.Fill(kit.Gray))
}

func (v *view) drawCourt(c *kit.Canvas, s Score) {
	c.RoundRect(courtCorner.Scale(-1), courtCorner.Scale(2), 0.6, kit.Fill(kit.Floor))
	c.Circle(vec{}, 3, kit.Stroke(kit.Grid, 0.14))
	for y := float32(-8); y <= 8; y++ {
		c.Line(kit.V(0, y-0.2), kit.V(0, y+0.2), kit.Stroke(kit.Wall, 0.14))
	}
	for side, color := range v.colors {
		end := Paddle{Side: uint8(side)}.sideSign()
		c.Text(strconv.Itoa(int(s.Points[side])), kit.V(7.5*end, 0), 8, kit.Center, kit.Fill(color).Alpha(0.13))
		c.Line(kit.V(end*(courtCorner.X-0.4), 0.5-wallY), kit.V(end*(courtCorner.X-0.4), wallY-0.5), kit.Stroke(color, 0.1).Alpha(0.45))
		for point := range uint8(winningPoints) {
			paint := kit.Fill(kit.Wall)
			if point < s.Points[side] {
				paint = kit.Fill(color).Glow(0.4)
			}
			c.Circle(kit.V(end*(1.2+0.9*float32(point)), -courtCorner.Y-1), 0.26, paint)
		}
	}
	c.RoundRect(courtCorner.Scale(-1), courtCorner.Scale(2), 0.6, kit.Stroke(kit.Edge, 0.45).Alpha(0.15))
	c.RoundRect(courtCorner.Scale(-1), courtCorner.Scale(2), 0.6, kit.Stroke(kit.Edge, 0.12))
}

func (v *view) drawPaddle(c *kit.Canvas, e *donburi.Entry) {
	bar := func(p Paddle, paint kit.Paint) {
		c.RoundRect(kit.V(p.sideSign()*(paddleFaceX+2*ballRadius)-ballRadius, p.Y-paddleHalfLength), kit.V(2*ballRadius, 2*paddleHalfLength), ballRadius, paint)
	}
	p := *paddle.Get(e)
	color, align := v.colors[p.Side], [2]kit.Align{kit.Left, kit.Right}[p.Side]
	bar(p, kit.Fill(color).Glow(0.7))
	c.Caption(guestOf(e).Name, kit.V(p.sideSign()*(courtCorner.X-0.4), -courtCorner.Y-1), 0.85, nameWidth, align, kit.Fill(color))
	if c.Ghosts {
		bar(systems.Confirmed(v.Client, e, paddle), kit.Ghost(0.06))
	}
}

// trackBall turns what the ball has done since the last frame into sounds and marks.
func (v *view) trackBall(c *kit.Canvas, b Ball, s Score) {
	here := mark{b.Pos, v.colors[uint8(1-sign(b.Vel.X))/2], c.Time}
	switch {
	case s.Points[s.Scorer] > v.points[s.Scorer]:
		c.Play(kit.Score, 0.8)
		v.ripples = append(v.ripples, mark{b.Pos, kit.Red, c.Time})
	case b.Wait > 0:
		v.trail = nil
	case b.Vel.X*v.last.Vel.X < 0, b.Vel.Y*v.last.Vel.Y < 0:
		c.Play(kit.Bounce, b.Vel.Len()/topSpeed)
		v.ripples = append(v.ripples, here)
	}
	v.trail = append(recent(v.trail, c.Time-trailSeconds), here)
	v.ripples = recent(v.ripples, c.Time-rippleSeconds)
	v.last, v.points = b, s.Points
}

func recent(marks []mark, since float32) []mark {
	for len(marks) > 0 && marks[0].time < since {
		marks = marks[1:]
	}
	return marks
}

func (v *view) drawBall(c *kit.Canvas, e *donburi.Entry) {
	for i, m := range v.trail[1:] {
		fresh := 1 - (c.Time-m.time)/trailSeconds
		c.Line(v.trail[i].at, m.at, kit.Stroke(kit.Floor.Mix(m.color, fresh), 0.02+1.8*ballRadius*fresh))
	}
	for _, m := range v.ripples {
		age := (c.Time - m.time) / rippleSeconds
		c.Circle(m.at, ballRadius+2*age, kit.Stroke(m.color, 0.12).Alpha(1-age))
	}
	b := ball.Get(e)
	if b.Wait > 0 {
		c.Circle(b.Pos, ballRadius+2.7*float32(b.Wait)/beforeServe, kit.Stroke(kit.White, 0.06).Alpha(0.5))
		c.Line(b.Vel.Unit().Scale(0.8), b.Vel.Unit().Scale(1.8), kit.Stroke(kit.Gray, 0.1))
	}
	c.Circle(b.Pos, ballRadius, kit.Fill(kit.White).Glow(0.8))
	if c.Ghosts {
		c.Circle(systems.Confirmed(v.Client, e, ball).Pos, ballRadius, kit.Ghost(0.06))
	}
}

func (v *view) status() string {
	waiting := waitingGuests(v.World())
	for i, e := range waiting {
		if ecs.IsMine(e) {
			return fmt.Sprintf("You are number %d in the queue. The winner stays on.", i+1)
		}
	}
	switch paddles := paddlesBySide(v.World()); {
	case paddles[0] == nil || paddles[1] == nil:
		return "Waiting for a rival"
	case len(waiting) > 0:
		return guest.Get(waiting[0]).Name + " plays the winner"
	}
	return fmt.Sprintf("First to %d", winningPoints)
}
