package cli

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

const captured = "../../testdata/events/"

// actionsIn returns what a jq filter makes of each action, in no order.
func actionsIn(t *testing.T, state, filter string, files ...string) []string {
	t.Helper()
	out, errs, code := runIn(t, state, "", append([]string{"query", "--actions", "-c", filter}, files...)...)
	if code != 0 || out == "" {
		t.Fatalf("exit %d: %s", code, errs)
	}
	return slices.Sorted(strings.Lines(out))
}

func TestACodingAgentsTranscriptGivesTheActionsOfItsHooks(t *testing.T) {
	for name, folder := range map[string]string{"claude-code": "claude-code-2.1.358", "codex": "codex-0.177.4"} {
		state := t.TempDir()
		saveFile(t, filepath.Join(state, "audit-logger", "policy.yaml"), []byte(`{version: 1, rules: [
			{id: no, match: {params.command: {contains: forbidden}}, action: deny},
			{id: ask, match: {params.command: {contains: doubtful}}, action: require_approval}]}`))
		moved := strings.NewReplacer("/home/user/.claude", captured+folder, "/home/user/.codex", captured+folder)
		for event := range strings.Lines(moved.Replace(string(loadFile(t, captured+folder+"/hooks.jsonl")))) {
			runIn(t, state, event, "hook", "--host", name)
		}
		// Only a shell's output is the same: for other tools a hook gets more or less than the model does.
		// In a replay, Codex's hook finds results in the transcript before their time, and keeps their header.
		const facts = `{tool, session, run, agent, result, exit_code, params, effects, error} +
			(select(.tool == "exec") // {} | {output: (.output // "" | sub("(?s)^Chunk ID.*Output:\n"; ""))})`
		recorded, read := actionsIn(t, state, facts), actionsIn(t, state, facts, captured+folder)
		if diff := cmp.Diff(recorded, read); diff != "" || len(read) != 15 {
			t.Errorf("%s: %d actions: %s", name, len(read), diff)
		}
		const tokens = `select(.event == "llm_end") | [.run, .model, .input_tokens, .output_tokens]`
		want, _, _ := runIn(t, state, "", "query", "-c", tokens)
		if got, _, _ := runIn(t, state, "", "query", "-c", tokens, captured+folder); got != want || got == "" {
			t.Errorf("%s: tokens are %s, want %s", name, got, want)
		}
	}
}

func TestOpenClawsTranscriptsGiveTheActionsOfItsHooks(t *testing.T) {
	// The key of a deleted session is lost, and with it the sender on 2026.7.
	const facts = `select(.params.command != "echo before the deletion") // del(.session, .sender, .channel)
		| {tool, sender, session, agent, channel, workspace, result, exit_code, params, effects, outside, output}`
	for _, version := range []string{"2026.7.35", "2026.9.6"} {
		folder := captured + "openclaw-" + version + "-history"
		recorded := actionsIn(t, "/home/user/.openclaw", facts, folder+"/log")
		read := actionsIn(t, "/home/user/.openclaw", facts, folder)
		if diff := cmp.Diff(recorded, read); diff != "" || len(read) != 8 {
			t.Errorf("%s: %d actions: %s", version, len(read), diff)
		}
	}
}

func TestInstallOffersACodingAgentsHistory(t *testing.T) {
	for folder, name := range map[string]string{
		".claude/projects": "claude-code", ".codex/sessions": "codex", ".codex/archived_sessions": "codex",
	} {
		home := t.TempDir()
		saveFile(t, filepath.Join(home, folder, "a.jsonl"), nil)
		var out strings.Builder
		env := map[string]string{"HOME": home}
		app := &App{Stdout: &out, Getenv: func(name string) string { return env[name] }}
		site, err := app.site()
		chosen := &hostFlag{choices: app.hosts()}
		if err := errors.Join(err, chosen.Set(name)); err != nil {
			t.Fatal(err)
		}
		app.offerHistory(chosen.Host, site)
		if want := site.Command("review", filepath.Join(home, folder)) + "\n"; !strings.HasSuffix(out.String(), want) {
			t.Errorf("%s: got %q, want %q", name, out.String(), want)
		}
	}
}

func loadFile(t *testing.T, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func saveFile(t *testing.T, path string, text []byte) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
}

// resaved copies a folder, with each of its plain transcripts changed.
func resaved(t *testing.T, folder string, change func([]byte) []byte) string {
	t.Helper()
	to := filepath.Join(t.TempDir(), filepath.Base(folder))
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text := loadFile(t, filepath.Join(folder, name))
		if strings.HasSuffix(name, ".jsonl") {
			text = change(text)
		}
		saveFile(t, filepath.Join(to, name), text)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return to
}

func transcriptFolders() []string {
	return []string{
		captured + "openclaw-2026.7.35-history/agents", captured + "openclaw-2026.9.6-history/exports",
		captured + "claude-code-2.1.358/projects", captured + "codex-0.177.4/sessions",
	}
}

func TestATranscriptAsPeopleSaveItGivesTheSameRecords(t *testing.T) {
	replace := func(with string) func([]byte) []byte {
		return func(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\n"), []byte(with)) }
	}
	for name, c := range map[string]struct {
		change func([]byte) []byte
		note   string
	}{
		"BOM":           {change: func(text []byte) []byte { return append([]byte("\ufeff"), text...) }},
		"CRLF":          {change: replace("\r\n")},
		"blank lines":   {change: replace("\n\n \n")},
		"unknown entry": {change: replace("\n{\"type\":\"novelty\",\"payload\":{\"type\":\"novelty\"}}\n")},
		"no last LF":    {change: bytes.TrimSpace},
		"UTF-16": {change: func(text []byte) []byte {
			wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text)
			return wide
		}},
		"gzip": {change: func(text []byte) []byte {
			var packed bytes.Buffer
			w := gzip.NewWriter(&packed)
			_, _ = w.Write(text)
			_ = w.Close()
			return packed.Bytes()
		}},
		"torn end":   {func(text []byte) []byte { return append(text, `{"type":"mess`...) }, "not a whole JSON object"},
		"torn start": {func(text []byte) []byte { return append([]byte("ge\"}\n"), text...) }, ".jsonl:1: the line is"},
	} {
		for _, folder := range transcriptFolders() {
			state := t.TempDir()
			want, _, _ := runIn(t, state, "", "query", "-c", ".", folder)
			got, errs, code := runIn(t, state, "", "query", "-c", ".", resaved(t, folder, c.change))
			isQuiet := strings.Count(errs, "\n") == 1
			if code != 0 || want == "" || got != want || !strings.Contains(errs, c.note) || isQuiet != (c.note == "") {
				t.Errorf("%s, %s: exit %d, %s%s", name, folder, code, errs, cmp.Diff(want, got))
			}
		}
	}
}

func TestACopyOfATranscriptCountsOnce(t *testing.T) {
	for _, folder := range transcriptFolders() {
		state := t.TempDir()
		want, _, _ := runIn(t, state, "", "query", "-c", ".", folder)
		got, _, _ := runIn(t, state, "", "query", "-c", ".", folder, resaved(t, folder, bytes.Clone))
		if got != want || got == "" {
			t.Errorf("%s: %s", folder, cmp.Diff(want, got))
		}
	}
}
