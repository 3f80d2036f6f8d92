package transcript

import (
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"

	"audit-logger/internal/action"
	"audit-logger/internal/log/record"
)

// twoTurns has ann's turn, which bob joins and in which a file is deleted, and then eve's.
func twoTurns(t *testing.T) *rig {
	r := newRig(t, "{}")
	from := func(id string) func(*envelope) { return func(e *envelope) { e.Sender = id } }
	r.play(message("Q1").with(from("ann")), start("r1", 1, "Q1"), message("Q2").with(from("bob")))
	r.play(step{envelope{Event: record.RunInput, Run: "r1", Parent: 3}, "Q2"})
	removal := record.Content{Params: map[string]any{"command": "rm /tmp/x"}}
	r.Add(envelope{Event: record.ToolCall, Tool: "exec", Run: "r1", Session: "s", Parent: 2}, removal)
	r.play(reply("r1", "A1"), reply("r1", "A2"))
	r.play(message("Q3").with(from("eve")), start("r2", 8, "Q3"), reply("r2", "A3"))
	return r
}

func TestAFilterPicksWholeTurns(t *testing.T) {
	r := twoTurns(t)
	for filter, want := range map[action.Filter]string{
		{Session: "s"}:                "Q1 Q2 A1 A2 Q3 A3",
		{Sender: "bob"}:               "Q1 Q2 A1 A2",
		{Sender: "eve"}:               "Q3 A3",
		{Grep: "a2"}:                  "Q1 Q2 A1 A2",
		{Tool: "exec"}:                "Q1 Q2 A1 A2",
		{Target: "/tmp/x"}:            "Q1 Q2 A1 A2",
		{Tool: "exec", Sender: "eve"}: "",
	} {
		settings, printed := r.settings, ""
		settings.Filter = filter
		r.Must(Print(t.Context(), settings, r.Source(), func(_ string, text []byte) error {
			printed += string(text)
			return nil
		}))
		if got := strings.Join(regexp.MustCompile(`[QA]\d`).FindAllString(printed, -1), " "); got != want {
			t.Errorf("%+v: got %q, want %q", filter, got, want)
		}
	}
}

func TestAPartOfADayNeverReplacesItsFile(t *testing.T) {
	r := twoTurns(t)
	paths, err := Render(t.Context(), r.settings, r.Source(), r.dir, false)
	r.Must(err)
	r.settings.Filter.Sender = "eve"
	if _, err := Render(t.Context(), r.settings, r.Source(), r.dir, true); !errors.Is(err, ErrPartial) {
		t.Errorf("over the whole day: %v", err)
	}
	if text, _ := os.ReadFile(paths[0]); !strings.Contains(string(text), "Q1") {
		t.Errorf("the day's file became %q", text)
	}
	if paths, err := Render(t.Context(), r.settings, r.Source(), t.TempDir(), false); err != nil || len(paths) != 1 {
		t.Errorf("into a new folder: %v, %v", paths, err)
	}
}
