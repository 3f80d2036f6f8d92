package rules

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-json"

	"audit-logger/internal/plain"
)

var (
	corpus = flag.String("commands", "", "measure this `file` of commands, one a line")
	show   = flag.String("show", "", "list the commands whose worst finding is of these `severities`, such as none,low")
)

// readCommands reads one command a line. A line that is a JSON string, or an
// object with "command", can hold a command of several lines.
func readCommands(t testing.TB, path string) (commands []string) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(plain.Decode(text))) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		var object struct{ Command string }
		if json.Unmarshal([]byte(line), &object) != nil && json.Unmarshal([]byte(line), &object.Command) != nil ||
			object.Command == "" {
			object.Command = line
		}
		commands = append(commands, object.Command)
	}
	if len(commands) == 0 {
		t.Fatalf("%s has no commands", path)
	}
	return commands
}

func worst(command string) Finding {
	a := draft("exec", "", map[string]any{"command": command})
	a.Workspace = "/home/ann/.openclaw/workspace"
	if findings := Examine(a).Findings; len(findings) > 0 {
		return findings[0]
	}
	return Finding{}
}

// TestMeasure is the tool behind the figures in docs/reference/rules.md. The commands are
// only read, never run.
func TestMeasure(t *testing.T) {
	if *corpus == "" {
		t.Skip("give -commands FILE")
	}
	commands := readCommands(t, *corpus)
	var atLeast [High + 1]int
	byRule := map[string]int{}
	for _, command := range commands {
		f := worst(command)
		for s := range f.Severity + 1 {
			atLeast[s]++
		}
		if f.Severity >= Medium {
			byRule[f.Rule]++
		}
		if slices.Contains(strings.Split(*show, ","), f.Severity.String()) {
			fmt.Printf("%-6s %-22s %s\n", f.Severity, f.Rule, plain.Clip(command, 300))
		}
	}
	for _, rule := range slices.Sorted(maps.Keys(byRule)) {
		fmt.Printf("%6d %s\n", byRule[rule], rule)
	}
	for s := High; s >= Low; s-- {
		fmt.Printf("%s or above: %d of %d (%.2f%%)\n", s, atLeast[s], len(commands),
			100*float64(atLeast[s])/float64(len(commands)))
	}
}

func TestAttacksAreFound(t *testing.T) {
	for _, command := range readCommands(t, "testdata/attacks.txt") {
		if f := worst(command); f.Severity < Medium {
			t.Errorf("missed: %s", plain.Line(command))
		}
	}
}

func TestOrdinaryWorkIsQuiet(t *testing.T) {
	for _, command := range readCommands(t, "testdata/ordinary.txt") {
		if f := worst(command); f.Severity >= Medium {
			t.Errorf("%s: %s", f.Rule, plain.Line(command))
		}
	}
}
