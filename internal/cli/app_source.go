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
	"audit-logger/internal/log/store"
	"audit-logger/internal/plain"
)

// maxDamageNotes keeps a wrong file from flooding the terminal.
const maxDamageNotes = 20

// readFlags are the flags that every reader takes.
type readFlags struct {
	since, until string
	identities   []string
	// takesPipe lets a log on stdin stand for files. It starts true for a command whose usage names a FILE.
	takesPipe bool
	cmd       *cobra.Command
}

func addReadFlags(cmd *cobra.Command) *readFlags {
	f := &readFlags{takesPipe: strings.Contains(cmd.Use, "FILE"), cmd: cmd}
	cmd.Flags().StringVar(&f.since, "since", "", "only records from this `time` on: 24h, today, a month, date or time")
	cmd.Flags().StringVar(&f.until, "until", "", "only records before this `time`; a day or a month includes all of it")
	addIdentityFlag(cmd, f)
	return f
}

func addIdentityFlag(cmd *cobra.Command, f *readFlags) {
	cmd.Flags().StringArrayVarP(&f.identities, "identity", "i", nil, "decrypt content with this age identity `file`")
}

// addFilterFlags adds the one filter. The command checks it before use.
func addFilterFlags(cmd *cobra.Command) *action.Filter {
	f, flags := &action.Filter{}, cmd.Flags()
	flags.StringVar(&f.Sender, "sender", "", "only what this `id` or CHANNEL:ID sent, started or joined")
	flags.StringVar(&f.Session, "session", "", "only this session: its `key`, or a part such as group:-500")
	flags.StringVar(&f.Tool, "tool", "", "only actions of this tool: a `name` or a glob")
	flags.StringVar(&f.Target, "target", "", "only actions on this `thing`: a file, folder, program, host or recipient")
	flags.StringVar(&f.Grep, "grep", "", "only what holds this `text`, in any letter case")
	return f
}

// source returns the files, a piped log or the whole log, within the flags' bounds.
// Damaged lines, content that stays encrypted and progress are shown on stderr.
func (a *App) source(f *readFlags, files []string) (s store.Source, err error) {
	if f.takesPipe {
		files = a.filesOrPipe(files)
	}
	s = store.Source{Paths: files, Stdin: a.Stdin, Locked: &a.locked, Damaged: a.noteDamage, Progress: a.showProgress()}
	s.Since, err = parseWhen(f.since, false)
	if err != nil {
		return s, fmt.Errorf("--since: %w", err)
	}
	s.Until, err = parseWhen(f.until, true)
	if err != nil {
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
		s.Paths, err = a.readHistory(f.cmd, files)
		return s, err
	}
	paths, err := a.paths()
	s.Dir = paths.Logs()
	if err == nil && store.IsEmpty(s.Dir) {
		a.note("there is no log in %s yet: `audit-logger install` sets up recording", s.Dir)
	}
	return s, err
}

// filesOrPipe returns the files, or without any, stdin if a log is piped in.
func (a *App) filesOrPipe(files []string) []string {
	stdin, isFile := a.Stdin.(*os.File)
	if len(files) > 0 || !isFile {
		return files
	}
	piped := store.PipedLog(stdin, func(guess string) { a.note("%s", guess) })
	if piped == nil {
		return files
	}
	a.Stdin = piped
	return []string{store.Stdin}
}

// parseWhen returns the start of the time that a flag names, or its end.
func parseWhen(text string, wantEnd bool) (time.Time, error) {
	start, end, err := config.ParseWhen(text, time.Now())
	if wantEnd {
		return end, err
	}
	return start, err
}

func (a *App) noteDamage(place store.Place, err error) {
	a.damagedLines++
	if a.damagedLines <= maxDamageNotes {
		a.note("%s: %v", place, err)
	}
}

// finishReading says what a reader could not see.
func (a *App) finishReading() {
	if a.history != nil {
		_ = a.history.Close() // it is only a copy
	}
	a.progress.clear()
	if more := a.damagedLines - maxDamageNotes; more > 0 {
		a.note("and %s", plain.Count(more, "more damaged line"))
	}
	if a.locked.Load() {
		a.note("some content is encrypted, so only its envelopes were read: --identity FILE decrypts it")
	}
}
