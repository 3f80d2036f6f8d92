package rules

import (
	"os"
	"strings"
	"testing"
)

func TestDocsNameEveryRule(t *testing.T) {
	text, err := os.ReadFile("../../../docs/reference/rules.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range Rules() {
		if !strings.Contains(string(text), "`"+r.ID+"`") {
			t.Errorf("docs/reference/rules.md does not name %s", r.ID)
		}
	}
}
