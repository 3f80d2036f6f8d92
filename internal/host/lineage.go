package host

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// ShellMarker is a host that marks the environment of every shell that its agent runs.
type ShellMarker interface {
	// ShellMark returns that mark, as NAME=value.
	ShellMark() string
}

// StartedByAgent reports whether this process is in one of the agents' shells. On
// Linux it asks the process's ancestors too, since a command can empty its environment.
func StartedByAgent(hosts []Host, getenv func(string) string) bool {
	inherited := ancestorsEnvironment()
	return slices.ContainsFunc(hosts, func(h Host) bool {
		marker, marks := h.(ShellMarker)
		if !marks {
			return false
		}
		name, value, _ := strings.Cut(marker.ShellMark(), "=")
		return getenv(name) == value || slices.Contains(inherited, marker.ShellMark())
	})
}

// ancestorsEnvironment returns the variables of those ancestors that /proc shows.
func ancestorsEnvironment() (variables []string) {
	for pid := os.Getppid(); pid > 1; {
		environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
		variables = append(variables, strings.Split(string(environment), "\x00")...)
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		_, rest, _ := bytes.Cut(status, []byte("\nPPid:\t"))
		parent, _, _ := bytes.Cut(rest, []byte("\n"))
		pid, _ = strconv.Atoi(string(parent))
	}
	return variables
}
