package ecs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/oyako-net/oyako/internal/codec/schema"
	"github.com/oyako-net/oyako/internal/ecs/plan"
)

// This file finds the declarations that contradict each other.

// checkSharedInputs reports each shared input that no other client could use, since none predicts an entity that has it.
func (c *compiler) checkSharedInputs() {
	for _, input := range c.Components {
		var sharing []string // the kinds that share it, and start with it
		isShared, isUsed := false, false
		for _, k := range c.Kinds {
			isShared = isShared || k.Specs[input.Index].IsSharedInput()
			if !k.Specs[input.Index].IsSharedInput() || !slices.Contains(k.Has, input.Type) {
				continue
			}
			sharing = append(sharing, k.Name)
			for spec := range c.SpecsOf(k, k.Has) {
				isUsed = isUsed || spec.PredictedByAll
			}
		}
		switch {
		case len(sharing) > 0 && !isUsed:
			c.failf("input %s is Shared, but no other client predicts kind %s, which has it; "+
				"make what the input moves PredictedByAll, or drop Shared", input.Name, strings.Join(sharing, " or "))
		case isShared && !c.PredictsOthers:
			c.failf("input %s is Shared, but no other client could use it; make what it moves PredictedByAll, or drop Shared", input.Name)
		}
	}
}

// contradiction says what is wrong with giving the component these settings, or returns "".
func (d *componentDecl) contradiction(s settings) string {
	switch {
	case s.badOption != "":
		return s.badOption
	case s.ownerships > 1:
		return "has more than one ownership; keep one"
	case d.input && s.predictedByAll:
		return "is an input, which cannot be PredictedByAll; make it Shared, and what it moves PredictedByAll"
	case d.resource && s.predicted:
		return "is a resource, which has no owner and is never predicted; drop Predicted or PredictedByAll, or make it a component of an entity"
	case d.input && (s.ownerships > 0 || s.predicted || s.audience != schema.Everyone || len(s.systemOptions) > 0):
		return "is an input, which takes only the options Name, Field and Shared"
	case s.shared && !d.input:
		return "is Shared, which only an input can be; declare it with ecs.Input, or drop Shared"
	case s.predictedByAll && s.audience != schema.Everyone:
		return "is PredictedByAll, so every client must have it; drop OwnerOnly or OthersOnly"
	case d.resource && (s.authority != plan.ServerAuthoritative || s.predicted || s.audience != schema.Everyone):
		return "is a resource, which has no owner; leave it ServerAuthoritative and for everyone, or declare it with ecs.LocalResource"
	case s.audience == schema.Others && (s.predicted || s.authority == plan.ClientAuthoritative):
		return "is OthersOnly, but its owner must have it to predict or write it; drop OthersOnly"
	case s.validator.accept != nil && s.authority != plan.ClientAuthoritative:
		return "has a validator, which needs ClientAuthoritative"
	case s.validator.accept != nil && s.validator.typ != d.typ.Typ():
		return fmt.Sprintf("has a validator for %s; it must take an ecs.Write[%s]", s.validator.typ, d.typ.Typ())
	}
	return ""
}
