package inspect

import (
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strconv"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// replicatedEntities yields the replicated entities that exist at present. The loop may change values, but not add or remove anything.
func replicatedEntities(w donburi.World) iter.Seq[*donburi.Entry] {
	return func(yield func(*donburi.Entry) bool) {
		for _, a := range w.Archetypes() {
			if !slices.Contains(a.ComponentTypes(), donburi.IComponentType(plan.MetaType)) {
				continue
			}
			for _, id := range a.Entities() {
				e := w.Entry(id)
				if m := plan.MetaType.Get(e); m.Instance != nil && m.Kind != nil && !m.PendingDespawn && !yield(e) {
					return
				}
			}
		}
	}
}

// specsOf yields the specs of the replicated components of a replicated entity.
func specsOf(e *donburi.Entry) iter.Seq[*plan.ComponentSpec] {
	m := plan.MetaType.Get(e)
	return m.Instance.SpecsOf(m.Kind, e.Archetype().ComponentTypes())
}

// What a finding shows as the value of an entity or component that only one side has.
const (
	present = "present"
	absent  = "absent"
)

// formatValue formats a field's value, with a reference as the network id of its entity.
func formatValue(w donburi.World, v reflect.Value) (text string) {
	switch value := v.Interface().(type) {
	case donburi.Entity:
		text = "no entity"
		if e, ok := plan.Entry(w, value); ok && plan.MetaOf(e) != nil {
			text = fmt.Sprint("entity ", plan.MetaOf(e).ID)
		}
	case string:
		text = strconv.Quote(value[:min(len(value), maxText)])
	default:
		if kind := v.Kind(); (kind == reflect.Slice || kind == reflect.Map) && v.Len() > maxText/2 {
			return fmt.Sprintf("%v of length %d", v.Type(), v.Len())
		}
		text = fmt.Sprint(value)
	}
	sanitize(&text)
	return text
}
