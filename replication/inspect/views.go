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

// pageSize is how many peers or entities one answer holds.
const pageSize = 50

// views are what the page asks for. They run inside Update, and share nothing with the game in what they return.
// page/types.d.ts describes their JSON.
var views = map[string]func(*Inspector, url.Values) any{
	"report": viewReport, "peers": viewPeers, "entities": viewEntities,
}

type bounded struct {
	Range
	Low, High *float64 // JSON has no infinity
}

func viewReport(in *Inspector, _ url.Values) any {
	r := in.Report()
	finite := func(v float64) *float64 {
		if math.IsInf(v, 0) {
			return nil
		}
		return &v
	}
	var ranges []bounded
	for _, found := range r.Ranges {
		ranges = append(ranges, bounded{found, finite(found.Low), finite(found.High)})
	}
	return map[string]any{
		"Game": in.inst.Name, "Tick": in.inst.Pass.Tick, "TickRate": in.inst.TickRate, "Seconds": r.Elapsed.Seconds(),
		"Sent": grouped(r.Sent), "Received": grouped(r.Received), "Ranges": ranges, "Stages": r.Stages, "Systems": r.Systems,
		"Mispredictions": keepLast(r.Mispredictions, maxMispredictions), "Offences": keepLast(r.Offences, maxMispredictions),
	}
}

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

type peerView struct {
	line
	Inputs, LateInputs int64
}

func viewPeers(in *Inspector, query url.Values) any {
	return paged(in.side.lines(), query, func(l *line) peerView {
		shown := line{Peer: l.Peer, Name: l.Name, Transport: l.Transport, State: l.State, Samples: append([]sample{}, l.Samples...)}
		return peerView{shown, l.last.Inputs, l.last.LateInputs}
	})
}

type entityView struct {
	ID, Owner       uint32
	Kind, OwnerName string
	Components      []componentView
}

type componentView struct {
	Name, Authority string
	Fields          [][2]string // of the open entity alone
}

func viewEntities(in *Inspector, query url.Values) any {
	names := map[uint32]string{}
	for _, l := range in.side.lines() {
		names[l.Peer] = l.Name
	}
	words, open := strings.Fields(strings.ToLower(query.Get("find"))), query.Get("open")
	var found []*donburi.Entry
	for e := range replicated(in.inst.World) {
		if !slices.ContainsFunc(words[:min(len(words), 8)], func(word string) bool { return !matches(e, names, word) }) {
			found = append(found, e)
		}
	}
	slices.SortFunc(found, func(a, b *donburi.Entry) int {
		return cmp.Compare(plan.Index(plan.MetaType.Get(a).ID), plan.Index(plan.MetaType.Get(b).ID))
	})
	return paged(found, query, func(e *donburi.Entry) entityView {
		m := plan.MetaType.Get(e)
		view := entityView{ID: m.ID, Owner: m.Owner, Kind: m.Kind.Name, OwnerName: names[m.Owner], Components: []componentView{}}
		for spec := range partsOf(e) {
			c := componentView{Name: spec.Name, Authority: authorityOf(spec)}
			for i := 0; i < len(spec.Lossless.Fields()) && open == strconv.FormatUint(uint64(m.ID), 10); i++ {
				f := &spec.Lossless.Fields()[i]
				c.Fields = append(c.Fields, [2]string{f.Name, show(in.inst.World, f.Value(spec.ValueIn(e)))})
			}
			view.Components = append(view.Components, c)
		}
		return view
	})
}

// matches reports whether a word is an entity's id, or is in the name of its kind, its owner or a component.
func matches(e *donburi.Entry, names map[uint32]string, word string) bool {
	m := plan.MetaType.Get(e)
	has := func(name string) bool { return strings.Contains(strings.ToLower(name), word) }
	for spec := range partsOf(e) {
		if has(spec.Name) {
			return true
		}
	}
	return word == strconv.FormatUint(uint64(m.ID), 10) || has(m.Kind.Name) || m.Owner != 0 && has(names[m.Owner])
}

func authorityOf(p *plan.ComponentSpec) string {
	if p.Predicted {
		return "predicted"
	}
	return [...]string{plan.Server: "server", plan.Client: "client", plan.Simulated: "simulated", plan.Input: "input"}[p.Authority]
}
