package main

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

var (
	errIncompatible = errors.New("these lines of the baseline no longer hold, which would break programs written against a release")
	errUnrecorded   = errors.New("these features are new, and what is exported stays for good; if that is meant, run .ci/api record")
)

func main() {
	record := flag.Bool("record", false, "add new features to the baseline")
	flag.Parse()
	if flag.NArg() < 2 {
		fmt.Fprintln(os.Stderr, "usage: apicheck [-record] baseline packages...")
		os.Exit(2)
	}
	if err := run(flag.Arg(0), flag.Args()[1:], *record); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(baseline string, patterns []string, record bool) error {
	text, err := os.ReadFile(baseline)
	if err != nil {
		return err
	}
	recorded := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	module, packages, err := load(patterns)
	if err != nil {
		return err
	}
	current := describe(module, packages)

	err = check(recorded, current)
	if !record || errors.Is(err, errIncompatible) {
		return err
	}
	return os.WriteFile(baseline, []byte(strings.Join(merge(recorded, current), "\n")+"\n"), 0o644)
}

// check returns errIncompatible or errUnrecorded, followed by the lines that differ, or nil.
func check(recorded []string, current features) error {
	var gone, added []string
	unrecorded := maps.Clone(current)
	for _, line := range recorded {
		if _, ok := current[line]; !ok {
			gone = append(gone, "- "+line)
		}
		delete(unrecorded, line)
	}
	for line, need := range unrecorded {
		if need == required {
			added = append(added, "+ "+line)
		}
	}
	slices.Sort(added)

	switch {
	case len(gone) > 0 && len(added) > 0:
		return fmt.Errorf("%w:\n%s\nthese are new:\n%s", errIncompatible, strings.Join(gone, "\n"), strings.Join(added, "\n"))
	case len(gone) > 0:
		return fmt.Errorf("%w:\n%s", errIncompatible, strings.Join(gone, "\n"))
	case len(added) > 0:
		return fmt.Errorf("%w:\n%s", errUnrecorded, strings.Join(added, "\n"))
	}
	return nil
}

// merge returns the lines of the next baseline: all that were recorded, and the new features.
func merge(recorded []string, current features) []string {
	lines := slices.Clone(recorded)
	for line, need := range current {
		if need != implied {
			lines = append(lines, line)
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}
