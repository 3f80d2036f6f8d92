package install

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-json"

	"audit-logger/internal/plain"
)

// programTimeout is generous: a call takes seconds on an idle machine, and waits for a busy gateway.
const programTimeout = 5 * time.Minute

var errNoProgram = errors.New("the openclaw command is not on PATH: install OpenClaw, or add its folder to PATH")

// Program is the openclaw command, aimed at one state folder. OpenClaw's config
// is JSON5 with includes, so it is read and written through this alone.
type Program struct {
	Target
	Version string

	path string
}

// ProgramError is a failed openclaw call.
type ProgramError struct {
	Command string
	Said    string // its output, safe for a terminal
}

func (e *ProgramError) Error() string {
	return fmt.Sprintf("`%s` failed:\n  %s", e.Command, strings.ReplaceAll(e.Said, "\n", "\n  "))
}

// FindProgram finds openclaw on PATH and asks for its version.
func FindProgram(ctx context.Context, target Target) (*Program, error) {
	program, err := exec.LookPath("openclaw")
	if err != nil {
		return nil, errNoProgram
	}
	h := &Program{Target: target, path: program}
	out, _, err := h.run(ctx, nil, "--version")
	if err != nil {
		return nil, err
	}
	words := strings.Fields(out)
	if i := slices.IndexFunc(words, func(w string) bool { return strings.HasPrefix(w, "20") }); i >= 0 {
		h.Version = plain.Line(words[i])
	}
	return h, nil
}

// KeepsSessionsInDatabase reports whether transcripts can be had only by an export.
func (h *Program) KeepsSessionsInDatabase() bool { return !h.early() }

// early reports whether this is 2026.7 or before. Those have no capability
// consent, and their master switch selects every hook whatever the entries name.
func (h *Program) early() bool {
	var year, month int
	_, err := fmt.Sscanf(h.Version, "%d.%d", &year, &month)
	return err == nil && year*100+month <= 2026_07
}

func (h *Program) run(ctx context.Context, stdin []byte, args ...string) (stdout, stderr string, err error) {
	ctx, cancel := context.WithTimeout(ctx, programTimeout)
	defer cancel()
	name := "openclaw " + strings.Join(args, " ")
	env := append(os.Environ(), "OPENCLAW_STATE_DIR="+h.State, "NO_COLOR=1")
	if h.Profile != "" {
		// With the variable set too, OpenClaw keeps our folder and does not derive another.
		args, env = append([]string{"--profile", h.Profile}, args...), append(env, "OPENCLAW_PROFILE="+h.Profile)
	}
	var out, problems bytes.Buffer
	cmd := exec.CommandContext(ctx, h.path, args...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = env, bytes.NewReader(stdin), &out, &problems, time.Second
	if err = cmd.Run(); err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return out.String(), problems.String(), nil
	}
	var failure struct{ Error struct{ Message string } }
	_ = decode(out.String(), &failure) // only some failures come as JSON
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	for _, said := range []string{failure.Error.Message, problems.String(), out.String(), err.Error()} {
		if said = strings.TrimSpace(said); said != "" {
			return "", "", &ProgramError{plain.Line(name), plain.Block(plain.Prefix(said, 2000))}
		}
	}
	return "", "", err
}

// JSON runs a command with --json and decodes the object that it prints.
func (h *Program) JSON(ctx context.Context, into any, args ...string) error {
	out, _, err := h.run(ctx, nil, append(args, "--json")...)
	if err != nil {
		return err
	}
	if err := decode(out, into); err != nil {
		return fmt.Errorf("cannot read the answer of `openclaw %s`: %w", strings.Join(args, " "), err)
	}
	return nil
}

// decode skips the notices that OpenClaw and its plugins print around their JSON.
func decode(out string, into any) error {
	start := strings.Index("\n"+out, "\n{")
	if start < 0 {
		return errors.New("it holds no JSON object")
	}
	return json.NewDecoder(strings.NewReader(out[start:])).Decode(into)
}

// said reports whether err is a failed call whose output holds one of the phrases.
func said(err error, phrases ...string) bool {
	var failed *ProgramError
	wasSaid := func(phrase string) bool { return strings.Contains(failed.Said, phrase) }
	return errors.As(err, &failed) && slices.ContainsFunc(phrases, wasSaid)
}
