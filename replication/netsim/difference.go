package netsim

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

const maxDifferences = 20

var cmpOptions = []cmp.Option{cmpopts.EquateNaNs(), cmpopts.EquateEmpty(), cmp.Exporter(func(reflect.Type) bool { return true })}

// equalValues counts NaNs as equal, and so an empty and a nil slice or map.
// It tries DeepEqual first, because cmp is slow on long slices.
func equalValues(a, b any) bool {
	return reflect.DeepEqual(a, b) || cmp.Equal(a, b, cmpOptions...)
}

// equal stops at the first difference, which keeps a match quick while it has not converged.
func (e entityState) equal(other entityState) bool {
	return e.Kind == other.Kind && e.Owner == other.Owner && e.Copies == other.Copies &&
		maps.EqualFunc(e.Values, other.Values, equalValues)
}

// differences lists how a client's state differs from the server's, one difference on a line.
func differences(want, got worldState) (lines []string) {
	for _, id := range keysOf(want, got) {
		switch server, client := want[id], got[id]; {
		case client.Copies == 0:
			lines = append(lines, server.label(id)+" is missing on the client")
		case server.Copies == 0:
			lines = append(lines, client.label(id)+" should not be on the client")
		default:
			for _, line := range server.differences(client) {
				lines = append(lines, server.label(id)+": "+line)
			}
		}
	}
	if more := len(lines) - maxDifferences; more > 0 {
		lines = append(lines[:maxDifferences], fmt.Sprintf("and %d more", more))
	}
	return lines
}

// label names an entity by its kind, or else by its components.
func (e entityState) label(id uint32) string {
	if e.Kind != "" {
		return fmt.Sprintf("entity %d (%s)", id, e.Kind)
	}
	components := slices.DeleteFunc(slices.Sorted(maps.Keys(e.Values)), func(name string) bool { return e.Values[name] != nil })
	return fmt.Sprintf("entity %d (%s)", id, strings.Join(components, ", "))
}

func (e entityState) differences(client entityState) (lines []string) {
	compare := func(what string, want, got any) {
		if !equalValues(want, got) {
			lines = append(lines, fmt.Sprintf("%s is %s on the server and %s on the client", what, formatValue(want), formatValue(got)))
		}
	}
	compare("its kind", e.Kind, client.Kind)
	compare("its owner", e.Owner, client.Owner)
	compare("its number of copies", e.Copies, client.Copies)
	for _, name := range keysOf(e.Values, client.Values) {
		want, wanted := e.Values[name]
		switch got, has := client.Values[name]; {
		case wanted && has:
			compare(name, want, got)
		case want != nil || got != nil: // a field of a component that one side lacks
		case wanted:
			lines = append(lines, name+" is missing on the client")
		default:
			lines = append(lines, name+" should not be on the client")
		}
	}
	return lines
}

func formatValue(value any) string {
	if text, ok := value.(string); ok {
		return fmt.Sprintf("%.200q", text)
	}
	return fmt.Sprintf("%.200s", fmt.Sprint(value))
}

func keysOf[K uint32 | string, V any](a, b map[K]V) []K {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
