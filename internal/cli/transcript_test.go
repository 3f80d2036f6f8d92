package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"audit-logger/internal/log/disk"
)

func TestTranscriptsAreTheSameHoweverEventsArrive(t *testing.T) {
	fixtures, _ := filepath.Glob("../../testdata/events/openclaw-*.jsonl")
	if len(fixtures) == 0 {
		t.Fatal("no fixtures")
	}
	for _, fixture := range fixtures {
		events, err := os.ReadFile(fixture)
		if err != nil {
			t.Fatal(err)
		}
		var texts []string
		for _, batches := range [][]string{{string(events)}, strings.SplitAfter(string(events), "\n")} {
			state := t.TempDir()
			own := filepath.Join(state, "audit-logger")
			if err := disk.WriteFile(filepath.Join(own, "config.yaml"), []byte("transcript: {dir: live, usage: true}")); err != nil {
				t.Fatal(err)
			}
			for _, batch := range batches {
				runIn(t, state, batch, "hook", "--stream")
			}
			runIn(t, state, "", "transcript", "--out", filepath.Join(own, "rendered"))
			texts = append(texts, textOf(t, filepath.Join(own, "live")), textOf(t, filepath.Join(own, "rendered")))
		}
		for i, text := range texts {
			if text != texts[0] || strings.Count(text, "**assistant:** It printed hello.\n") != 1 {
				t.Errorf("%s, way %d:\n%s", fixture, i, text)
			}
		}
	}
}

// textOf returns the names and texts of a folder's files.
func textOf(t *testing.T, dir string) (all string) {
	files, _ := os.ReadDir(dir)
	for _, f := range files {
		text, err := os.ReadFile(filepath.Join(dir, f.Name()))
		if err != nil {
			t.Fatal(err)
		}
		all += f.Name() + "\n" + string(text)
	}
	return all
}

func TestTranscriptSettingsAreChecked(t *testing.T) {
	for yaml, want := range map[string]string{
		"file: '../{date}.md'":         "inside transcript.dir",
		"file: all.md":                 "needs {date}",
		"channels: {a: '{date}{who}'}": "may use only",
		"max_reply: -1":                "negative",
	} {
		state := t.TempDir()
		if err := disk.WriteFile(filepath.Join(state, "audit-logger", "config.yaml"), []byte("transcript:\n  "+yaml)); err != nil {
			t.Fatal(err)
		}
		if _, stderr, code := runIn(t, state, "", "transcript"); code != 2 || !strings.Contains(stderr, want) {
			t.Errorf("%s: exit %d, %s", yaml, code, stderr)
		}
	}
}
