package cli

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"time"

	"filippo.io/age"
	"github.com/spf13/cobra"

	"audit-logger/internal/action"
	"audit-logger/internal/config"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/plain"
)

// maxDamageNotes keeps a wrong file from flooding the terminal.
const maxDamageNotes = 20

// readFlags are the flags that every reader takes.
type readFlags struct {
	since, until string
	identities   []string
}

func addReadFlags(cmd *cobra.Command) *readFlags {
	f := &readFlags{}
	cmd.Flags().StringVar(&f.since, "since", "", "only records from this `time` on: 24h, 7d, a date or a timestamp")
	cmd.Flags().StringVar(&f.until, "until", "", "only records before this `time`; a date includes that day")
	cmd.Flags().StringArrayVarP(&f.identities, "identity", "i", nil, "decrypt content with this age identity `file`")
	return f
}

// addFilterFlags adds the one filter. The command checks it before use.
func addFilterFlags(cmd *cobra.Command) *action.Filter {
	f, flags := &action.Filter{}, cmd.Flags()
	flags.StringVar(&f.Sender, "sender", "", "only what this `id` or CHANNEL:ID sent, started or joined")
	flags.StringVar(&f.Session, "session", "", "only this session: its `key`, or a part such as group:-500")
	flags.StringVar(&f.Tool, "tool", "", "only actions of this tool: a `name` or a glob")
	flags.StringVar(&f.Target, "target", "", "only actions that touch this `thing`: a file, folder, program, host or recipient")
	flags.StringVar(&f.Grep, "grep", "", "only what holds this `text`, in any letter case")
	return f
}

// source returns the files, or the whole log, within the flags' bounds. Damaged
// lines, content that stays encrypted and progress are shown on stderr.
func (a *App) source(f *readFlags, files []string) (s store.Source, err error) {
	s = store.Source{Paths: files, Stdin: a.Stdin, Locked: &a.locked, Damaged: a.noteDamage, Progress: a.showProgress()}
	if s.Since, err = parseWhen(f.since, false); err != nil {
		return s, fmt.Errorf("--since: %w", err)
	}
	if s.Until, err = parseWhen(f.until, true); err != nil {
		return s, fmt.Errorf("--until: %w", err)
	}
	if !s.Until.IsZero() && !s.Since.Before(s.Until) {
		return s, fmt.Errorf("--since %s is not before --until %s", f.since, f.until)
	}
	for _, path := range f.identities {
		text, err := os.ReadFile(path)
		if err != nil {
			return s, err
		}
		identities, err := age.ParseIdentities(bytes.NewReader(plain.Decode(text)))
		if err != nil {
			return s, fmt.Errorf("%s is not an age identity file: %w", path, err)
		}
		s.Identities = append(s.Identities, identities...)
	}
	if len(files) > 0 {
		return s, nil
	}
	paths, err := a.paths()
	if s.Dir = paths.Logs(); err == nil && store.IsEmpty(s.Dir) {
		a.note("there is no log in %s yet: `audit-logger install` sets up recording", s.Dir)
	}
	return s, err
}

// parseWhen reads a time ago, a date or a timestamp. One without a zone is local.
func parseWhen(s string, endOfDay bool) (time.Time, error) {
	if s = strings.TrimSpace(s); s == "" {
		return time.Time{}, nil
	}
	if ago, err := config.ParseDuration(s); err == nil {
		return time.Now().Add(-ago), nil
	}
	t, err := record.ParseTime(s, time.Local)
	if err != nil {
		return t, fmt.Errorf("%q is not a time: write 24h, 7d, 2027-01-31 or 2027-01-31T14:30:00Z", s)
	}
	if endOfDay && len(s) == len(time.DateOnly) {
		t = t.AddDate(0, 0, 1)
	}
	return t, nil
}

func (a *App) noteDamage(place store.Place, err error) {
	if a.damagedLines++; a.damagedLines <= maxDamageNotes {
		a.note("%s: %v", place, err)
	}
}

// finishReading says what a reader could not see.
func (a *App) finishReading() {
	a.progress.clear()
	if more := a.damagedLines - maxDamageNotes; more > 0 {
		a.note("and %s", plain.Count(more, "more damaged line"))
	}
	if a.locked.Load() {
		a.note("some content is encrypted, so only its envelopes were read: --identity FILE decrypts it")
	}
}
