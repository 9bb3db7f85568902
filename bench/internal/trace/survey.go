package trace

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/bench/internal/recording"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/record"
	"github.com/oyako-net/oyako/replication/record/format"
)

const (
	pieceLanes = 256 // that one component holds
	// The limits of a game that is made from a file.
	maxFields  = 4096
	maxOutfits = 1024
)

// Game stands in for the one that a recording was made of: it has the same values, in components of integers and strings.
type Game struct {
	// Frames counts the recording's.
	Frames int

	recording *record.Recording
	game      *ecs.Game
	standIns  map[int]*standIn // by the header's component, if any entity has it
	result    Result
}

// standIn is the components that hold one recorded one.
type standIn struct {
	fields []format.Field // none if it is left out
	wide   []bool         // by field: it takes two numbers
	pieces []component
	texts  []*donburi.ComponentType[string]
	types  []donburi.IComponentType // all of those
}

// Survey reads a recording through, and declares a game for what it holds.
func Survey(rec *record.Recording) (*Game, error) {
	g := &Game{recording: rec, standIns: map[int]*standIn{}, game: ecs.NewGame("trace", ecs.TickRate(rec.SendRate), ecs.SendRate(rec.SendRate))}
	outfits, size := map[string]bool{}, 0
	for frame, err := range rec.Frames() {
		if g.result.CutShort = errors.Is(err, record.ErrCutShort); g.result.CutShort {
			break
		} else if err != nil {
			return nil, err
		}
		g.Frames++
		for _, e := range frame.Entities {
			outfits[fmt.Sprint(e.Components)] = true
			if size += g.survey(e); size > maxFields || len(outfits) > maxOutfits {
				return nil, fmt.Errorf("the game has more than %d components and fields, or %d sets of components", maxFields, maxOutfits)
			}
		}
	}
	for i, c := range rec.Components {
		if s := g.standIns[i]; s != nil {
			s.declare(g.game, i)
			if g.result.Fields += len(s.fields); c.Simulated && !slices.Contains(g.result.LeftOut, c.Name) {
				g.result.LeftOut = append(g.result.LeftOut, c.Name)
			}
		}
	}
	return g, nil
}

// survey notes an entity's components and which of its numbers are wide. It returns how many components and fields are new.
func (g *Game) survey(e *format.Entity) (added int) {
	values := e.Values
	for _, i := range e.Components {
		c, s := &g.recording.Components[i], g.standIns[i]
		if s == nil {
			if s = new(standIn); !c.Simulated {
				s.fields, s.wide = c.Fields, make([]bool, len(c.Fields))
			}
			g.standIns[i], added = s, added+1+len(s.fields)
		}
		for n, f := range s.fields {
			v := values[n].Number
			s.wide[n] = s.wide[n] || f.Type != format.Float32 && f.Type != format.Reference && angleBits(f) == 0 && v != int64(int32(v))
		}
		values = values[len(c.Fields):]
	}
	return added
}

// angleBits returns the width at which a field wraps, or 0 if it does not, or does as any 32 bits do.
func angleBits(f format.Field) int {
	if bits := math.Round(math.Log2(f.Turn / f.Step)); f.Type == format.Grid && bits >= 1 && bits <= 31 {
		return int(bits)
	}
	return 0
}

func (s *standIn) declare(game *ecs.Game, index int) {
	name := func() string { return fmt.Sprintf("%07d.%04d", index, len(s.types)) }
	var lanes []recording.Field
	for n, f := range s.fields {
		if !f.Type.IsNumber() {
			text := ecs.Component[string](game, ecs.Name(name()), ecs.Latest, ecs.Field("", "maxlen=16777216"))
			s.texts, s.types = append(s.texts, text), append(s.types, text)
			continue
		}
		if lanes = append(lanes, recording.Field{AngleBits: angleBits(f), Enum: f.Type == format.Bool || f.Type == format.Reference}); s.wide[n] {
			lanes = append(lanes, recording.Field{})
		}
	}
	for ; len(lanes) > 0 || len(s.types) == 0; lanes = lanes[min(len(lanes), pieceLanes):] {
		piece := declare(game, name(), lanes[:min(len(lanes), pieceLanes)])
		s.pieces, s.types = append(s.pieces, piece), append(s.types, piece.IComponentType)
	}
}

// split turns a component's values into what its stand-in holds.
func (s *standIn) split(values []format.Value) (numbers []int32, texts []string) {
	for n, f := range s.fields {
		switch v, bits := values[n].Number, angleBits(f); {
		case !f.Type.IsNumber():
			texts = append(texts, values[n].Bytes)
		case bits > 0:
			numbers = append(numbers, int32(v&(1<<bits-1)))
		case s.wide[n]:
			numbers = append(numbers, int32(v), int32((v-int64(int32(v)))>>32))
		default:
			numbers = append(numbers, int32(v))
		}
	}
	return numbers, texts
}

func (s *standIn) set(e *donburi.Entry, values []format.Value) {
	numbers, texts := s.split(values)
	for i, piece := range s.pieces {
		copy(piece.values(e), numbers[i*pieceLanes:])
	}
	for i, text := range s.texts {
		text.SetValue(e, texts[i])
	}
}

func (s *standIn) holds(e *donburi.Entry, values []format.Value) bool {
	if slices.ContainsFunc(s.types, func(t donburi.IComponentType) bool { return !e.HasComponent(t) }) {
		return false
	}
	var numbers []int32
	var texts []string
	for _, piece := range s.pieces {
		numbers = append(numbers, piece.values(e)...)
	}
	for _, text := range s.texts {
		texts = append(texts, text.GetValue(e))
	}
	wantNumbers, wantTexts := s.split(values)
	return slices.Equal(numbers, wantNumbers) && slices.Equal(texts, wantTexts)
}
