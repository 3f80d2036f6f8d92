package host

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"audit-logger/internal/config"
)

// Program is our own name.
const Program = "audit-logger"

// Site is a state folder, and the way in which the user picked it.
type Site struct {
	config.Paths
	Profile string // the profile that led here, if any
	Named   bool   // the state folder came from --state-dir
}

// Command returns a line for the user's shell that aims audit-logger at the same state folder.
func (s Site) Command(args ...string) string {
	var flags []string
	if s.Named {
		flags = append(flags, "--state-dir", s.State)
	}
	if s.Profile != "" {
		flags = append(flags, "--profile", s.Profile)
	}
	return CommandLine(Program, append(flags, args...)...)
}

// CommandLine returns a program with its arguments quoted.
func CommandLine(program string, args ...string) string {
	words := []string{program}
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
