package install

import (
	"path/filepath"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"audit-logger/internal/config"
)

// Target is one OpenClaw installation, and the way in which the user picked it.
type Target struct {
	config.Paths
	Profile string // the OpenClaw profile that led here, if any
	Named   bool   // the state folder came from --state-dir
}

// Hook is the folder that OpenClaw loads.
func (t Target) Hook() string { return filepath.Join(t.State, "hooks", ID) }

// Command returns a line for the user's shell that aims audit-logger or openclaw at the same installation.
func (t Target) Command(program string, args ...string) string {
	words := []string{program}
	switch {
	case t.Named && program == ID:
		words = append(words, "--state-dir", Quote(t.State))
	case t.Named:
		words = []string{"OPENCLAW_STATE_DIR=" + Quote(t.State), program}
	}
	if t.Profile != "" {
		words = append(words, "--profile", Quote(t.Profile))
	}
	for _, arg := range args {
		words = append(words, Quote(arg))
	}
	return strings.Join(words, " ")
}

// Quote makes s one word of a shell command, with its control characters spelled out.
func Quote(s string) string {
	quoted, err := syntax.Quote(s, syntax.LangBash)
	if err != nil {
		return strconv.Quote(s) // a NUL, which no path holds
	}
	return quoted
}
