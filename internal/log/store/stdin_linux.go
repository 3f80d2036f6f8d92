package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// isMeantForUs reports whether a shell made this stdin for our command alone: the shell's own is then another.
func isMeantForUs(stdin fs.FileInfo) bool {
	pid := os.Getppid()
	for isWrapper(pid) {
		pid = parentOf(pid)
	}
	program, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
	if err != nil || !isShell(filepath.Base(program)) {
		return false
	}
	theirs, err := os.Stat(fmt.Sprintf("/proc/%d/fd/0", pid))
	return err == nil && !os.SameFile(stdin, theirs)
}

func isShell(program string) bool {
	switch strings.TrimSuffix(program, " (deleted)") {
	case "sh", "bash", "dash", "ash", "zsh", "ksh", "ksh93", "mksh", "fish", "tcsh", "busybox":
		return true
	}
	return false
}

// isWrapper reports whether a process only hands its arguments on to us, as timeout and time do.
func isWrapper(pid int) bool {
	arguments, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return err == nil && strings.HasSuffix(string(arguments), "\x00"+strings.Join(os.Args[1:], "\x00")+"\x00")
}

// parentOf returns 0 if it cannot tell.
func parentOf(pid int) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "\nPPid:\t")
	number, _, _ := strings.Cut(rest, "\n")
	parent, _ := strconv.Atoi(number)
	return parent
}

// awaitPipeline explains a long wait, and an answer that is empty because the pipe was.
func awaitPipeline(pipe *os.File, note func(string)) {
	seen := peekPipe(pipe, stdinPatience)
	if seen.idle {
		note("waiting for records on stdin: give </dev/null to read the log")
	} else if len(seen.start) == 0 {
		note("the pipe on stdin is empty: give </dev/null to read the log")
	}
}

// peekPipe copies what is in a pipe, and leaves it there.
func peekPipe(pipe *os.File, wait time.Duration) glimpse {
	fd := int(pipe.Fd())
	deadline := time.Now().Add(wait)
	for {
		left := max(0, int(time.Until(deadline).Milliseconds()))
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, left)
		if ready > 0 {
			break
		}
		if !errors.Is(err, unix.EINTR) {
			return glimpse{idle: true}
		}
	}
	from, to, err := os.Pipe()
	if err != nil {
		return glimpse{idle: true}
	}
	defer from.Close()
	_, err = unix.Tee(fd, int(to.Fd()), peekSize, unix.SPLICE_F_NONBLOCK)
	if errors.Join(err, to.Close()) != nil {
		return glimpse{idle: true}
	}
	start := make([]byte, peekSize)
	n, _ := from.Read(start) // an empty pipe is no fault
	return glimpse{start: start[:n], all: pipe}
}
