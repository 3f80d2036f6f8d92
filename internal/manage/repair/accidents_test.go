package repair_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
	"audit-logger/internal/manage/export"
	"audit-logger/internal/manage/managetest"
	"audit-logger/internal/manage/prune"
)

const secret = managetest.Secret

// life is a log with two records a day, and a shell in its state folder.
type life struct {
	*managetest.Log
	t       *testing.T
	scratch string
	signed  map[int64]bool
}

func newLife(t *testing.T) *life {
	l := &life{Log: managetest.New(t), t: t, scratch: t.TempDir(), signed: map[int64]bool{}}
	l.events(2)
	l.days(2)
	return l
}

// events records as one process an event does, and fails if a "seq" is given out twice.
func (l *life) events(n int) {
	for range n {
		l.Restart()
		seq := l.Exec("login " + secret)
		if l.signed[seq] {
			l.t.Errorf("record %d was signed twice", seq)
		}
		l.signed[seq] = true
	}
}

func (l *life) days(n int) {
	for range n {
		l.NextDay()
		l.events(2)
	}
}

// run runs a real tool in the state folder.
func (l *life) run(tool string, args ...string) {
	l.t.Helper()
	if _, err := exec.LookPath(tool); runtime.GOOS != "linux" || err != nil && os.Getenv("CI") == "" {
		l.t.Skip("needs Linux and " + tool)
	}
	cmd := exec.CommandContext(l.t.Context(), tool, args...)
	cmd.Dir = l.State
	if out, err := cmd.CombinedOutput(); err != nil {
		l.t.Fatalf("%s: %v: %s", cmd, err, out)
	}
}

// logrotate rotates the files that match a pattern, three times, with events in between.
func (l *life) logrotate(pattern string, directives ...string) {
	conf := filepath.Join(l.scratch, "logrotate.conf")
	for i := range 3 {
		// Each run must give another dated name.
		lines := append([]string{"rotate 9", "missingok", "dateformat -%Y%m%d" + strconv.Itoa(i)}, directives...)
		text := fmt.Sprintf("%q {\n%s\n}\n", l.Path(pattern), strings.Join(lines, "\n"))
		l.Must(os.WriteFile(conf, []byte(text), 0o600))
		l.run("logrotate", "--force", "--state", filepath.Join(l.scratch, "status"), conf)
		l.events(1)
		l.days(i % 2)
	}
}

func (l *life) archive() string { return filepath.Join(l.scratch, "backup.tar") }

var accidents = []struct {
	name   string
	happen func(*life)
	// harmless ones verify without a repair.
	harmless bool
	// unnoticed ones give the writer nothing to record.
	unnoticed bool
	// accept is what the repair has to sign for.
	accept string
	// backup says that the repair is given the scratch folder's copy of the logs.
	backup bool
}{
	{name: "logrotate create", harmless: true, unnoticed: true, happen: func(l *life) {
		l.logrotate("audit.jsonl", "create 0600", "compress", "delaycompress")
	}},
	{name: "logrotate nocreate", harmless: true, unnoticed: true, happen: func(l *life) {
		l.logrotate("audit.jsonl", "nocreate", "compress")
	}},
	{name: "logrotate copytruncate", harmless: true, unnoticed: true, happen: func(l *life) {
		l.logrotate("audit.jsonl", "copytruncate", "compress")
	}},
	{name: "logrotate dateext", harmless: true, unnoticed: true, happen: func(l *life) {
		l.logrotate("audit.jsonl", "create", "dateext", "compress")
	}},
	{name: "logrotate on every file", harmless: true, unnoticed: true, happen: func(l *life) {
		l.logrotate("*.jsonl", "create", "compress")
	}},
	{name: "logrotate with extension", unnoticed: true, happen: func(l *life) {
		l.logrotate("audit.jsonl", "create", "extension .jsonl")
	}},
	{name: "logrotate copy", unnoticed: true, happen: func(l *life) { l.logrotate("audit.jsonl", "copy") }},
	{name: "logrotate deletes", unnoticed: true, accept: "records 5 to 7 are missing", happen: func(l *life) {
		l.logrotate("audit.jsonl", "create", "rotate 1")
	}},
	{name: "editor", unnoticed: true, happen: func(l *life) {
		l.run("sed", "-i", `s/$/\r/; 1s/^/\xef\xbb\xbf/; $G`, "logs/audit.jsonl", "logs/audit-2026-03-01.jsonl")
	}},
	{name: "editor, undone", harmless: true, unnoticed: true, happen: func(l *life) {
		l.run("sed", "-i", `s/$/\r/; $G`, "logs/audit.jsonl")
		l.events(1)
		l.run("sed", "-i", `s/\r$//; /^$/d`, "logs/audit.jsonl")
	}},
	{name: "moved away and back", harmless: true, happen: func(l *life) {
		l.run("mv", "logs/audit.jsonl", l.scratch)
		l.events(1)
		l.run("mv", filepath.Join(l.scratch, "audit.jsonl"), "logs/audit-2026-03-03.jsonl")
	}},
	{name: "search and replace", accept: "the content of records 5-6 was altered or is gone", happen: func(l *life) {
		l.run("sed", "-i", "s/login/logon/", "logs/audit.jsonl")
	}},
	{name: "find", unnoticed: true, accept: "records 1 to 4 are missing", happen: cleanUp},
	{name: "find, with a backup", unnoticed: true, backup: true, happen: func(l *life) {
		l.run("rsync", "-a", "logs", l.scratch)
		cleanUp(l)
	}},
	{name: "everything deleted", accept: "records 1 to 6 are missing", happen: func(l *life) {
		l.run("find", "logs", "-delete")
	}},
	{name: "everything deleted, with a backup", backup: true, happen: func(l *life) {
		l.run("rsync", "-a", "logs", l.scratch)
		l.run("find", "logs", "-delete")
	}},
	{name: "tar over the state", accept: "records 10 to 11 are missing", happen: func(l *life) {
		l.run("tar", "-cf", l.archive(), ".")
		l.events(1)
		l.days(2)
		l.run("tar", "-xf", l.archive())
	}},
	{name: "tar over a key rotation", accept: "record 7 is missing", happen: func(l *life) {
		l.run("tar", "-cf", l.archive(), ".")
		l.events(1)
		l.Must(l.Rotate())
		l.run("tar", "-xf", l.archive())
	}},
	{name: "rsync of the logs alone", accept: "records 7 to 10 are missing", happen: func(l *life) {
		l.run("rsync", "-a", "logs", l.scratch)
		l.days(2)
		l.run("rsync", "-a", "--delete", filepath.Join(l.scratch, "logs"), ".")
	}},
	{name: "rsync that keeps what it replaces", happen: func(l *life) {
		l.run("rsync", "-a", ".", l.scratch)
		l.events(2)
		l.run("rsync", "-a", "--checksum", "--backup", l.scratch+"/", ".")
	}},
	{name: "conflict copy", unnoticed: true, happen: func(l *life) {
		l.run("cp", "logs/audit.jsonl", l.scratch)
		l.events(2)
		l.run("mv", "logs/audit.jsonl", "logs/audit (conflicted copy 2026-03-03).jsonl")
		l.run("cp", filepath.Join(l.scratch, "audit.jsonl"), "logs")
	}},
	{name: "conflict copy of a closed day", unnoticed: true, happen: func(l *life) {
		l.run("cp", "logs/audit-2026-03-02.jsonl", "logs/audit-2026-03-02.sync-conflict-20260303-120000-ABCDEFG.jsonl")
	}},
}

func cleanUp(l *life) {
	l.run("touch", "-d", "40 days ago", "logs/audit-2026-03-01.jsonl", "logs/audit-2026-03-02.jsonl")
	l.run("find", "logs", "-mtime", "+30", "-delete")
}

func TestAccidents(t *testing.T) {
	for _, a := range accidents {
		for _, eventsFirst := range []int{0, 2} {
			t.Run(fmt.Sprint(a.name, " ", eventsFirst), func(t *testing.T) {
				t.Parallel()
				l := newLife(t)
				a.happen(l)
				l.events(eventsFirst)
				if a.harmless {
					l.WantSound(t, "before any repair")
					l.wantAllRead()
				}
				if a.unnoticed && len(l.Holding(l.Logs(), `"event":"recovery"`)) > 0 {
					t.Error("the writer recorded damage")
				}
				var backup []string
				if a.backup {
					backup = []string{filepath.Join(l.scratch, "logs")}
				}
				p, err := l.Repair(backup...)
				l.Must(err)
				if got := strings.Join(p.Accept, "; "); got != a.accept || p.Empty() != a.harmless {
					t.Errorf("accepted %q, want %q: %v", got, a.accept, p.Findings)
				}
				l.WantSound(t, "repaired")
				if a.accept == "" {
					l.wantAllRead()
				}
				l.goOn()
			})
		}
	}
}

// wantAllRead requires that readers see each event once, with its content.
func (l *life) wantAllRead() {
	l.t.Helper()
	var read []int64
	for _, r := range l.Records() {
		if r.Param("command") != "" {
			read = append(read, r.Seq)
		}
	}
	if want := slices.Sorted(maps.Keys(l.signed)); !slices.Equal(read, want) {
		l.t.Errorf("readers see %v, want %v", read, want)
	}
}

// goOn requires that recording, export, erase and retention all work.
func (l *life) goOn() {
	l.events(1)
	whole := verify.Options{State: l.Home, Source: l.Source()}
	contents := export.Options{Model: hosttest.Model(l.Paths)}
	l.Check(export.Write(l.t.Context(), filepath.Join(l.scratch, "export"), whole, contents))
	l.Check(l.Erase(managetest.BySecret))
	l.WantGone(l.t, secret)
	l.WantSound(l.t, "erased")
	l.Config.Retention.Duration = 24 * time.Hour
	for range 4 {
		l.days(1)
		l.Check(prune.Retain(l.t.Context(), l.OwnWriter(), &l.Config))
		l.WantSound(l.t, "retained")
	}
	old := l.Holding(l.Logs(), `"ts":"2026-03-03`)
	old = slices.DeleteFunc(old, func(path string) bool { return path == l.Path(store.HandoverName) })
	if len(old) > 0 {
		l.t.Errorf("retention left %v", old)
	}
}
