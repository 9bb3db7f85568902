package ecs

import (
	"fmt"

	"github.com/yohamta/donburi"
	donburiecs "github.com/yohamta/donburi/ecs"
	"github.com/yohamta/donburi/features/transform"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/column"
	"github.com/oyako-net/oyako/internal/ecs/plan"
	"github.com/oyako-net/oyako/internal/systems/hierarchy"
)

// This file declares donburi's own features, whose components are private or have no tags.

// RegisterTransform replicates donburi's transform together with its parents and children, and returns transform.Transform.
// It takes the options of a [Component]. LocalRotation is an angle in degrees, as donburi's own functions take
// it, and arrives from -180 to 180. A game that keeps radians there passes Field("LocalRotation", "angle,bits=16").
//
// The server links entities with transform.AppendChild and the like, and so may a shared system where the transform is predicted.
// Every client then has the same parents. As with systems.Parent, the topmost parent decides who is sent its descendants.
//
// When a parent is removed, its replicated children stay where they are in the world, without a parent. So donburi's
// HierarchySystem does not remove them: use transform.RemoveRecursive, or in a shared system [Tick.Despawn] on each.
func RegisterTransform(g *Game, opts ...Option) *donburi.ComponentType[transform.TransformData] {
	g.declare(hierarchy.LinkType, settings{})
	return Register(g, transform.Transform, append([]Option{Field("LocalRotation", "angle=360,bits=16")}, opts...)...)
}

// RegisterLayer replicates which entities are in a layer of donburi's own ecs package. It returns the
// layer's tag, for [Has] and Spawn. Being in a layer does not by itself make an entity replicated.
func RegisterLayer(g *Game, layer donburiecs.LayerID) *donburi.ComponentType[donburi.Tag] {
	if layer < 0 {
		g.mistakes = append(g.mistakes, fmt.Errorf("RegisterLayer is given layer %d; donburi's layers count from 0", layer))
		return newTag("invalid layer")
	}
	tag := layerTag(layer)
	g.declare(tag, settings{}).layer = true
	return tag
}

// layerTag returns donburi's private tag for a layer, which it finds by creating an entity in a scratch world.
func layerTag(layer donburiecs.LayerID) *donburi.ComponentType[donburi.Tag] {
	world := NewWorld()
	column.Globals.Lock()
	defer column.Globals.Unlock()
	e := donburiecs.NewECS(world).CreateMany(layer, 1)[0]
	return world.Entry(e).Archetype().ComponentTypes()[0].(*donburi.ComponentType[donburi.Tag])
}

// linkOptions are the options of a transform that its link must share, for a client to show the two from the same tick.
type linkOptions struct {
	audience                                       schema.Audience
	latest, predicted, predictedByAll, interactive bool
}

func linkOptionsFor(spec *plan.ComponentSpec) linkOptions {
	runsEverywhere := spec.Authority == plan.ClientSimulated && (spec.Simulate == nil || spec.Predicted)
	return linkOptions{
		audience:       spec.Audience,
		latest:         spec.Latest || spec.ShowsNewest || runsEverywhere,
		predicted:      spec.Predicted && !runsEverywhere || spec.Authority == plan.ClientAuthoritative,
		predictedByAll: spec.PredictedByAll,
		interactive:    spec.Interactive,
	}
}

// addHierarchy gives the link of [RegisterTransform] its spec in each kind. The transform's specs must be complete.
func (c *compiler) addHierarchy() {
	place, link := c.Lookup(transform.Transform).Component, c.Lookup(hierarchy.LinkType).Component
	if place == nil || len(c.errs) > 0 {
		return
	}
	c.ComponentTypes = append(c.ComponentTypes, hierarchy.DonburiTypes()...)
	if link == nil {
		return
	}
	specs := map[linkOptions]*plan.ComponentSpec{}
	for _, kind := range c.Kinds {
		o := linkOptionsFor(kind.Specs[place.Index])
		if specs[o] == nil {
			specs[o] = c.compileSpec(link.Name, link.Index, o.settings())
		}
		kind.Specs[link.Index] = specs[o]
	}
	c.finishSpecs()
}

func (o linkOptions) settings() settings {
	nameParent := func(_ *plan.Plan, spec *plan.ComponentSpec) error {
		spec.Interactive, spec.ParentField = o.interactive, "Parent"
		spec.Parent = func(value *schema.Value) donburi.Entity { return schema.As[hierarchy.Link](value).Parent }
		return nil
	}
	return settings{audience: o.audience, latest: o.latest, predicted: o.predicted, predictedByAll: o.predictedByAll, systemOptions: []plan.Option{nameParent}}
}
