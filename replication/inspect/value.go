package inspect

import (
	"fmt"
	"reflect"
	"strconv"

	"github.com/yohamta/donburi"

	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// The values of an entity or component as a whole.
const (
	present = "present"
	absent  = "absent"
)

// show spells out a field's value, with a reference as the network id of its entity.
func show(w donburi.World, v reflect.Value) (text string) {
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
	tidy(&text)
	return text
}
