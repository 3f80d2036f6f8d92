//go:build unix

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"audit-logger/internal/host"
)

// sessionRounds is how often a coding agent's session is replayed.
const sessionRounds = 30

// idStart finds the first digits of a session's, turn's, subagent's or call's id.
var idStart = regexp.MustCompile(`\b(call)?[0-9a-f]{4}([0-9a-f]{4}-[0-9a-f]{4}-|[0-9a-f]{13}\b|[0-9a-f]{8}\b)`)

// captured copies the transcripts of a session of the real program under new ids, and returns its events.
func (b *bench) captured(agent string, round int) (events []string) {
	folders := must(filepath.Glob("testdata/events/" + agent + "-[0-9]*"))
	if len(folders) == 0 {
		check(errors.New("testdata is missing: run this from the repository's root"))
	}
	renumber := func(text string) string { return idStart.ReplaceAllString(text, fmt.Sprintf("${1}%04x$2", round)) }
	home := strings.NewReplacer("/home/user/.claude", b.temp, "/home/user/.codex", b.temp)
	files := os.DirFS(folders[0])
	check(fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, path := renumber(string(must(fs.ReadFile(files, name)))), filepath.Join(b.temp, renumber(name))
		if name == "hooks.jsonl" {
			events = slices.Collect(strings.Lines(home.Replace(text)))
		}
		return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
	}))
	return events
}

// sessions times every event of a coding agent's session. The verdict goes by the slowest.
func (b *bench) sessions(agent, setting string, s state, empty program) {
	var rounds [][]string
	for round := range sessionRounds {
		rounds = append(rounds, b.captured(agent, round))
	}
	check(exec.Command("sync").Run())
	var programs []program
	for i := range rounds[0] {
		programs = append(programs, empty, b.on(s, "hook", "--host", agent).each(func(n int) string { return rounds[n-1][i] }))
	}
	var empties, events []time.Duration
	for pair := range slices.Chunk(race(sessionRounds, programs...), 2) {
		empties, events = append(empties, pair[0]), append(events, pair[1])
	}
	// These hosts get exit 0 also for an event that was not recorded.
	const ends = `[inputs | select(.app and .event == "llm_end" and .output_tokens > 0) | .session] | unique | length`
	if found := b.on(s, "query", "--since", "1h", "-n", ends).output(); string(found) != fmt.Sprintln(2*sessionRounds) {
		check(fmt.Errorf("%s: not every session and subagent has its tokens, only %s", agent, found))
	}
	base, slowest := median(empties), slices.Max(events)
	name := host.FindString([]byte(rounds[0][slices.Index(events, slowest)]), "hook_event_name")
	over := slices.DeleteFunc(slices.Clone(events), func(t time.Duration) bool { return ratio(t, base) <= 4 })
	b.row(fmt.Sprintf("`hook --host %s`, %s", agent, setting), duration(median(events)),
		fmt.Sprintf("%.1f× the empty program. %d of %d events are over 4×, and `%s` is the slowest: %.1f×",
			ratio(median(events), base), len(over), len(events), name, ratio(slowest, base)),
		"at most 4×", verdict(len(over) == 0))
}
