package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"

	"golang.org/x/term"

	"audit-logger/internal/capture/history"
	"audit-logger/internal/config"
	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/plain"
)

// App is one run of the program. Its streams are passed in, so that tests can run it in process.
type App struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(string) string
	// Detach, if set, starts this program again in the background.
	Detach func(args ...string) error

	stateDir, profile string
	started           bool // the arguments were understood

	written *config.Paths // the state folder, if records may have been added there

	history      *history.Records // what is read in place of transcripts
	damagedLines int
	locked       atomic.Bool
	progress     *progress
}

func (a *App) paths() (config.Paths, error) {
	site, err := a.site()
	return site.Paths, err
}

// settings returns the state folder and its config, in which the sections that a command uses must be sound.
func (a *App) settings(uses ...config.Section) (config.Paths, *config.Config, error) {
	paths, err := a.paths()
	if err != nil {
		return paths, nil, err
	}
	cfg, err := config.Load(paths.Config(), uses...)
	return paths, cfg, err
}

func (a *App) writer(paths config.Paths) *store.Writer {
	a.written = &paths
	return store.NewWriter(paths.Home, a.Getenv(keys.PassphraseVar))
}

// note prints one line on stderr.
func (a *App) note(format string, args ...any) {
	a.progress.clear()
	fmt.Fprintf(a.Stderr, "audit-logger: %s\n", plain.Line(fmt.Sprintf(format, args...)))
}

// printJSON prints v as one line.
func (a *App) printJSON(v any) error {
	line, err := record.Marshal(v)
	if err != nil {
		return err
	}
	if isTerminal(a.Stdout) {
		line = plain.JSON(line)
	}
	_, err = a.Stdout.Write(append(line, '\n'))
	return err
}

// confirm asks a question on the terminal. Without one, only --yes can answer.
func (a *App) confirm(question string) (bool, error) {
	if !isTerminal(a.Stdin) {
		return false, errors.New("nothing was changed: there is no terminal to ask on, so give --yes to go ahead")
	}
	a.progress.clear()
	fmt.Fprintf(a.Stderr, "%s [y/N] ", question)
	answer, _ := bufio.NewReader(a.Stdin).ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes", nil
}

// descriptor returns a stream's file descriptor, or -1.
func descriptor(stream any) int {
	if wrapped, ok := stream.(clearing); ok {
		stream = wrapped.Writer
	}
	if f, ok := stream.(*os.File); ok {
		return int(f.Fd())
	}
	return -1
}

func isTerminal(stream any) bool { return term.IsTerminal(descriptor(stream)) }

// colour reports whether stdout should be coloured.
func (a *App) colour() bool {
	return a.Getenv("NO_COLOR") == "" && a.Getenv("TERM") != "dumb" && isTerminal(a.Stdout)
}

// width returns the terminal's columns, or 0 when stdout is not a terminal.
func (a *App) width() int {
	columns, _, err := term.GetSize(descriptor(a.Stdout))
	if err != nil {
		return 0
	}
	return columns
}
