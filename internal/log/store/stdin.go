package store

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"time"

	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

const (
	// stdinGrace is how long a pipe of unknown purpose has to show a log. Nobody notices so short a wait.
	stdinGrace = 60 * time.Millisecond
	// stdinPatience is how long a reader waits for a pipeline before it says so.
	stdinPatience = 3 * time.Second
	peekSize      = 64 << 10
)

// PipedLog returns what a reader that was given no files should read in place
// of the log, or nil. It tells note of each guess.
//
// What a shell pipes to this very command is the input, however long it takes,
// as for jq. Any other stdin may only be inherited, from ssh, cron, a program
// or a loop. That is the input only if it soon shows a log, and is otherwise
// left unread where the system can look into it.
func PipedLog(stdin *os.File, note func(string)) io.Reader {
	info, err := stdin.Stat()
	if err != nil {
		return nil
	}
	isFile, isPipe := info.Mode().IsRegular(), info.Mode()&fs.ModeNamedPipe != 0
	if !isFile && !isPipe {
		return nil
	}
	if isMeantForUs(info) {
		if isPipe {
			awaitPipeline(stdin, note)
		}
		return stdin
	}
	var seen glimpse
	if isFile {
		seen = peekFile(stdin)
	} else {
		seen = peekPipe(stdin, stdinGrace)
	}
	switch {
	case seen.idle:
		note("nothing has come on stdin, so this reads the log: give - to wait for stdin, or </dev/null to ignore it")
	case startsLog(seen.start):
		note("this reads the records on stdin: give </dev/null to read the log")
		return seen.all
	case len(seen.start) > 0:
		note("stdin holds no records, so this reads the log: give </dev/null to ignore stdin, or - to read it")
	}
	return nil
}

// glimpse is a look at the start of stdin.
type glimpse struct {
	start []byte
	all   io.Reader // the start and the rest
	idle  bool      // it is open, and nothing has come
}

func peekFile(f *os.File) glimpse {
	offset, err := f.Seek(0, io.SeekCurrent)
	if err != nil || offset > 0 {
		return glimpse{} // someone else is reading it
	}
	start := make([]byte, peekSize)
	n, _ := f.ReadAt(start, 0) // a short file is no fault
	return glimpse{start: start[:n], all: f}
}

// startsLog reports whether bytes are the start of a log, gzipped or not, and not of some list.
func startsLog(start []byte) bool {
	text := bytes.TrimSpace(plain.Decode(start))
	if isGzip(start) || bytes.Contains(text, []byte("\n"+record.Opening)) {
		return true
	}
	return bytes.HasPrefix(text, []byte("{")) && bytes.Contains(text, []byte(`"ts"`))
}
