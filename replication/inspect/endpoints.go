//go:build !js

package inspect

import (
	"cmp"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

const (
	pageSize       = 50 // how many peers or entities one answer holds
	maxSearchWords = 8
)

// endpoints compute the JSON that the page fetches, which page/types.d.ts describes.
// They run inside Update, and what they return shares no memory with the game.
var endpoints = map[string]func(*Inspector, url.Values) any{
	"report": getReport, "peers": getPeers, "entities": getEntities,
}

// rangeJSON is a Range with null for an infinite bound, since JSON has no infinity.
type rangeJSON struct {
	Range
	Low, High *float64
}

func getReport(in *Inspector, _ url.Values) any {
	r := in.Report()
	finite := func(v float64) *float64 {
		if math.IsInf(v, 0) {
			return nil
		}
		return &v
	}
	var ranges []rangeJSON
	for _, found := range r.Ranges {
		ranges = append(ranges, rangeJSON{found, finite(found.Low), finite(found.High)})
	}
	return map[string]any{
		"Game": in.inst.Name, "Tick": in.inst.Pass.Tick, "TickRate": in.inst.TickRate, "Seconds": r.Elapsed.Seconds(),
		"Sent": groupCosts(r.Sent), "Received": groupCosts(r.Received), "Ranges": ranges, "Stages": r.Stages, "Systems": r.Systems,
		"Mispredictions": keepLast(r.Mispredictions, maxMispredictions), "Offences": keepLast(r.Offences, maxMispredictions),
	}
}

// listing is one page of a list.
type listing[T any] struct {
	Total, From int
	Items       []T
}

// paged cuts a list down to the page that a query asks for, or to the nearest that there is.
func paged[T, Item any](all []T, query url.Values, item func(T) Item) listing[Item] {
	from, _ := strconv.Atoi(query.Get("from"))
	l := listing[Item]{Total: len(all), From: min(max(from, 0), max(len(all)-1, 0)/pageSize*pageSize), Items: []Item{}}
	for _, t := range all[l.From:min(l.From+pageSize, len(all))] {
		l.Items = append(l.Items, item(t))
	}
	return l
}

// peerJSON is a session log as the page shows it.
type peerJSON struct {
	Peer                   uint32
	Name, Transport, State string
	Samples                []statsSample
	Inputs, LateInputs     int64
}

func getPeers(in *Inspector, query url.Values) any {
	return paged(in.side.sessions(), query, func(l *sessionLog) peerJSON {
		return peerJSON{l.peerID, l.name, l.transport, l.state, append([]statsSample{}, l.samples...), l.lastStats.Inputs, l.lastStats.LateInputs}
	})
}

// entityJSON is a replicated entity as the page shows it.
type entityJSON struct {
	ID, Owner       uint32
	Kind, OwnerName string
	Components      []componentJSON
}

// componentJSON is one component of an entityJSON.
type componentJSON struct {
	Name, Authority string
	Fields          [][2]string // each name and value; only for the entity that the query opens
}

func getEntities(in *Inspector, query url.Values) any {
	names := map[uint32]string{}
	for _, l := range slices.Backward(in.side.sessions()) { // an open session overrides an ended one of the same player
		names[l.peerID] = l.name
	}
	words, open := strings.Fields(strings.ToLower(query.Get("find"))), query.Get("open")
	var found []*donburi.Entry
	for e := range replicatedEntities(in.inst.World) {
		if !slices.ContainsFunc(words[:min(len(words), maxSearchWords)], func(word string) bool { return !matches(e, names, word) }) {
			found = append(found, e)
		}
	}
	slices.SortFunc(found, func(a, b *donburi.Entry) int {
		return cmp.Compare(plan.Index(plan.MetaType.Get(a).ID), plan.Index(plan.MetaType.Get(b).ID))
	})
	return paged(found, query, func(e *donburi.Entry) entityJSON {
		m := plan.MetaType.Get(e)
		entity := entityJSON{ID: m.ID, Owner: m.Owner, Kind: m.Kind.Name, OwnerName: names[m.Owner], Components: []componentJSON{}}
		for spec := range specsOf(e) {
			c := componentJSON{Name: spec.Name, Authority: authorityOf(spec)}
			if open == strconv.FormatUint(uint64(m.ID), 10) {
				for _, f := range spec.Lossless.Fields() {
					c.Fields = append(c.Fields, [2]string{f.Name, formatValue(in.inst.World, f.Value(spec.ValueIn(e)))})
				}
			}
			entity.Components = append(entity.Components, c)
		}
		return entity
	})
}

// matches reports whether a word is an entity's id, or is in the name of its kind, its owner or a component.
func matches(e *donburi.Entry, names map[uint32]string, word string) bool {
	m := plan.MetaType.Get(e)
	has := func(name string) bool { return strings.Contains(strings.ToLower(name), word) }
	for spec := range specsOf(e) {
		if has(spec.Name) {
			return true
		}
	}
	return word == strconv.FormatUint(uint64(m.ID), 10) || has(m.Kind.Name) || m.Owner != 0 && has(names[m.Owner])
}

func authorityOf(spec *plan.ComponentSpec) string {
	if spec.Predicted {
		return "predicted"
	}
	return [...]string{plan.ServerAuthoritative: "server", plan.ClientAuthoritative: "client", plan.ClientSimulated: "simulated", plan.Input: "input"}[spec.Authority]
}
