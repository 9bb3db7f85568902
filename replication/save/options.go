package save

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/ecs"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// Options say what a game saves. Give the same to [Take] and [Load].
type Options struct {
	// Local lists components that are not declared to the game, and local resources, that are to be saved too. Each goes by
	// its donburi name. An entity that is not replicated is saved if it has one of them.
	Local []donburi.IComponentType
	// SkipEntities lists kinds and components whose entities are left out, such as shots. References to those load as Null.
	SkipEntities []donburi.IComponentType
	// SkipFields lists fields that are left out, as "Type.Field". It is for types that cannot be given the tag save:"-".
	SkipFields []string

	// Renamed gives the new names of kinds, components and fields. Its keys are paths as in a [Loss], with the
	// names that the save has: {"kind hut": "cabin", "House": "Building", "Pack.Items.Count": "Amount"}.
	Renamed map[string]string
	// Convert is given each saved value that has no place in this build, once all else has been loaded.
	// It may change the world, and reports whether it has dealt with the value.
	Convert func(Leftover) bool
	// OnAbsent is called, in the server's Update, for each player with a key who was in the game at the save, and has not
	// come back within Grace. It takes the place of OnLeave, since that player has not joined this server.
	// The player still owns all its entities.
	OnAbsent func(player ecs.PeerID, key string)
	// MaxBytes bounds the memory that Load takes, roughly. The default is 1 GiB, which holds a million small entities.
	MaxBytes int64
}

// component is one that this build saves.
type component struct {
	typ      donburi.IComponentType
	name     string
	value    *goType // of its values; an empty struct for a tag or an input
	resource bool
	listed   bool // it is in Options.Local
}

// catalog is all that one game saves, under some options.
type catalog struct {
	components []*component
	byType     map[donburi.IComponentType]*component
	types      typeCompiler
}

func newCatalog(p *plan.Plan, o *Options) (*catalog, error) {
	if slices.ContainsFunc(slices.Concat(o.Local, o.SkipEntities), func(c donburi.IComponentType) bool { return plan.IsNil(c) }) {
		return nil, errors.New("Options.Local or Options.SkipEntities has a component that is nil")
	}
	c := &catalog{byType: map[donburi.IComponentType]*component{}, types: newTypeCompiler(o.SkipFields)}
	for _, declared := range p.Components {
		isInput := p.Kinds[0].Specs[declared.Index].Authority == plan.Input // a held key must not go on without its player
		c.add(&component{typ: declared.Type, name: declared.Name, resource: declared.Resource}, isInput)
	}
	for _, t := range []donburi.IComponentType{plan.LocalType, plan.GlobalType} {
		c.add(&component{typ: t, name: t.Name()}, true)
	}
	for _, t := range o.Local {
		if c.byType[t] == nil {
			c.add(&component{typ: t, name: t.Name(), resource: slices.Contains(p.LocalResources, t)}, false)
		}
		c.byType[t].listed = true
	}
	for _, field := range slices.Sorted(maps.Keys(c.types.omitted)) {
		if !c.types.omitted[field] {
			c.types.errs = append(c.types.errs, fmt.Errorf("Options.SkipFields has %q, but no saved type has that field; write it as Type.Field", field))
		}
	}
	return c, errors.Join(c.types.errs...)
}

func (c *catalog) add(added *component, withoutValue bool) {
	if added.name == "" || c.find(added.name) != nil {
		c.types.errs = append(c.types.errs, fmt.Errorf("a saved %s needs another name than %q; give it one with SetName", added.typ.Typ(), added.name))
	}
	t := added.typ.Typ()
	if withoutValue || t == reflect.TypeFor[donburi.Tag]() {
		t = reflect.TypeFor[struct{}]()
	}
	added.value = c.types.compile(t, added.name)
	c.components = append(c.components, added)
	c.byType[added.typ] = added
}

// find returns the component with a name, or nil.
func (c *catalog) find(name string) *component {
	if i := slices.IndexFunc(c.components, func(other *component) bool { return other.name == name }); i >= 0 {
		return c.components[i]
	}
	return nil
}
