package review

import (
	"slices"

	"audit-logger/internal/action"
)

// harm orders the actions of one group, so that it can show its worst: by what
// the judge found, and among equals by the gravest effect.
type harm int

// gravity lists the kinds of effect that outweigh only looking, the gravest last.
var gravity = []action.Kind{action.Write, action.Change, action.Send, action.Delete}

func (e *entry) harm() harm {
	if e.action == nil {
		return 0
	}
	gravest := 0
	for _, effect := range e.action.Effects() {
		gravest = max(gravest, slices.Index(gravity, effect.Kind)+1)
	}
	return harm(int(e.action.Severity())*(len(gravity)+1) + gravest)
}

// rank orders the occurrences of one finding: by severity, and then by harm.
func (f *Finding) rank() int {
	const aboveAnyHarm = 100
	return int(f.Severity)*aboveAnyHarm + int(f.harm)
}
