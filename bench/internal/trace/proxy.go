package trace

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/bench/internal/csvtrace"
	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/replication/record"
	"github.com/oyako-net/oyako/replication/record/format"
)

const (
	chunkLanes = 256 // the most numbers in one intComponent
	// The limits of a game that is made from a file.
	maxFields        = 4096
	maxComponentSets = 1024
)

// Game stands in for the one that a recording was made of: it has the same values, in components of integers and strings.
type Game struct {
	// Frames is the number of whole frames in the recording.
	Frames int

	recording *record.Recording
	game      *ecs.Game
	proxies   map[int]*proxy // by index in the recording's header; only those that some entity has
	result    Result         // what is known before playing
}

// proxy is the set of components that holds one recorded component's values.
type proxy struct {
	fields []format.Field // none for a ClientSimulated component, which is left out
	wide   []bool         // by field: it needs 64 bits, and so takes two numbers
	chunks []intComponent
	texts  []*donburi.ComponentType[string]
	types  []donburi.IComponentType // chunks and texts together
}

// NewGame reads a whole recording, and declares a game for the components that it holds.
func NewGame(rec *record.Recording) (*Game, error) {
	g := &Game{recording: rec, proxies: map[int]*proxy{}, game: ecs.NewGame("trace", ecs.TickRate(rec.SendRate), ecs.SendRate(rec.SendRate))}
	componentSets, size := map[string]bool{}, 0
	for frame, err := range rec.Frames() {
		if errors.Is(err, record.ErrCutShort) {
			g.result.CutShort = true
			break
		}
		if err != nil {
			return nil, err
		}
		g.Frames++
		for _, e := range frame.Entities {
			componentSets[fmt.Sprint(e.Components)] = true
			size += g.scanEntity(e)
			if size > maxFields || len(componentSets) > maxComponentSets {
				return nil, fmt.Errorf("the game has more than %d components and fields, or %d sets of components", maxFields, maxComponentSets)
			}
		}
	}
	for i, c := range rec.Components {
		if s := g.proxies[i]; s != nil {
			s.declare(g.game, i)
			g.result.Fields += len(s.fields)
			if c.Simulated && !slices.Contains(g.result.LeftOut, c.Name) {
				g.result.LeftOut = append(g.result.LeftOut, c.Name)
			}
		}
	}
	return g, nil
}

// scanEntity notes an entity's components and which of its numbers are wide. It returns how many components and fields are new.
func (g *Game) scanEntity(e *format.Entity) (added int) {
	values := e.Values
	for _, i := range e.Components {
		c, s := &g.recording.Components[i], g.proxies[i]
		if s == nil {
			s = new(proxy)
			if !c.Simulated {
				s.fields, s.wide = c.Fields, make([]bool, len(c.Fields))
			}
			g.proxies[i] = s
			added += 1 + len(s.fields)
		}
		for n, f := range s.fields {
			v := values[n].Number
			s.wide[n] = s.wide[n] || f.Type != format.Float32 && f.Type != format.Reference && angleBits(f) == 0 && v != int64(int32(v))
		}
		values = values[len(c.Fields):]
	}
	return added
}

// angleBits returns the width at which a field wraps. It is 0 if the field does not wrap, or wraps at 32 bits as any int32
// does.
func angleBits(f format.Field) int {
	if bits := math.Round(math.Log2(f.Turn / f.Step)); f.Type == format.Grid && bits >= 1 && bits <= 31 {
		return int(bits)
	}
	return 0
}

func (s *proxy) declare(game *ecs.Game, index int) {
	name := func() string { return fmt.Sprintf("%07d.%04d", index, len(s.types)) }
	var lanes []csvtrace.Field
	for n, f := range s.fields {
		if !f.Type.IsNumber() {
			text := ecs.Component[string](game, ecs.Name(name()), ecs.Latest, ecs.Field("", "maxlen=16777216"))
			s.texts = append(s.texts, text)
			s.types = append(s.types, text)
			continue
		}
		lanes = append(lanes, csvtrace.Field{AngleBits: angleBits(f), Enum: f.Type == format.Bool || f.Type == format.Reference})
		if s.wide[n] {
			lanes = append(lanes, csvtrace.Field{})
		}
	}
	for len(lanes) > 0 || len(s.types) == 0 { // a component without fields still needs a type
		n := min(len(lanes), chunkLanes)
		chunk := declareInts(game, name(), lanes[:n])
		s.chunks = append(s.chunks, chunk)
		s.types = append(s.types, chunk.IComponentType)
		lanes = lanes[n:]
	}
}

// split turns a recorded component's values into the numbers and strings that its proxy holds.
func (s *proxy) split(values []format.Value) (numbers []int32, texts []string) {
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

func (s *proxy) set(e *donburi.Entry, values []format.Value) {
	numbers, texts := s.split(values)
	for i, chunk := range s.chunks {
		copy(chunk.values(e), numbers[i*chunkLanes:])
	}
	for i, text := range s.texts {
		text.SetValue(e, texts[i])
	}
}

// equals reports whether the entity has the proxy's components, with these values.
func (s *proxy) equals(e *donburi.Entry, values []format.Value) bool {
	if slices.ContainsFunc(s.types, func(t donburi.IComponentType) bool { return !e.HasComponent(t) }) {
		return false
	}
	var numbers []int32
	var texts []string
	for _, chunk := range s.chunks {
		numbers = append(numbers, chunk.values(e)...)
	}
	for _, text := range s.texts {
		texts = append(texts, text.GetValue(e))
	}
	wantNumbers, wantTexts := s.split(values)
	return slices.Equal(numbers, wantNumbers) && slices.Equal(texts, wantTexts)
}
