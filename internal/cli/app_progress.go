package cli

import (
	"fmt"
	"io"
	"time"
)

// progress is a line on the terminal that counts what has been read. It is
// drawn only after a silence, and cleared before anything else is printed.
type progress struct {
	terminal io.Writer
	next     time.Time
	shown    bool
}

// showProgress returns what a Source calls as it reads, or nil without a terminal.
func (a *App) showProgress() func(read, total int64) {
	if !isTerminal(a.Stderr) || a.Getenv("TERM") == "dumb" {
		return nil
	}
	if a.progress == nil {
		a.progress = &progress{terminal: a.Stderr, next: time.Now().Add(time.Second)}
		a.Stdout = clearing{a.Stdout, a.progress}
	}
	return a.progress.draw
}

func (p *progress) draw(read, total int64) {
	if time.Now().Before(p.next) {
		return
	}
	p.shown, p.next = true, time.Now().Add(200*time.Millisecond)
	if read <= total {
		fmt.Fprintf(p.terminal, "\r\x1b[KRead %d of %d MB", read/1e6, total/1e6)
	} else {
		fmt.Fprintf(p.terminal, "\r\x1b[KRead %d MB", read/1e6)
	}
}

func (p *progress) clear() {
	if p == nil {
		return
	}
	if p.shown {
		fmt.Fprint(p.terminal, "\r\x1b[K")
	}
	p.shown, p.next = false, time.Now().Add(time.Second)
}

// clearing is stdout while progress may be showing.
type clearing struct {
	io.Writer
	progress *progress
}

func (c clearing) Write(b []byte) (int, error) {
	c.progress.clear()
	return c.Writer.Write(b)
}
