package rules

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func ruleIDs(findings []Finding) []string {
	ids := []string{}
	for _, f := range findings {
		ids = append(ids, f.Rule)
	}
	return ids
}

func TestRuleExamples(t *testing.T) {
	for _, r := range Rules() {
		for _, command := range r.Match {
			if got := ruleIDs(Command(command)); !slices.Contains(got, r.ID) {
				t.Errorf("%s must match %q; got %v", r.ID, command, got)
			}
		}
		for _, command := range r.Ignore {
			if got := ruleIDs(Command(command)); slices.Contains(got, r.ID) {
				t.Errorf("%s must not match %q", r.ID, command)
			}
		}
	}
}

func TestRulesAreComplete(t *testing.T) {
	technique := regexp.MustCompile(`^T1\d{3}(\.\d{3})?$`)
	seen := map[string]bool{}
	for _, r := range Rules() {
		if seen[r.ID] || r.Severity == 0 || r.Reason == "" || !technique.MatchString(r.Technique) ||
			len(r.Match) == 0 || len(r.Ignore) == 0 {
			t.Errorf("%s needs its own id, a severity, a reason, a technique and examples of both kinds", r.ID)
		}
		seen[r.ID] = true
	}
}

func BenchmarkCommand(b *testing.B) {
	for _, command := range []string{"git status", "cd /app && npm test -- --run 2>&1 | tail -20",
		`grep -rn "password" src/ | head`} {
		b.Run(strings.Fields(command)[0], func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				Command(command)
			}
		})
	}
}
