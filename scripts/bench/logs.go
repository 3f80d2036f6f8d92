//go:build unix

package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

const year = 365 * 24 * time.Hour

// state is a state folder with a log in it.
type state string

// files returns the log's files, oldest first.
func (s state) files() []string {
	return must(filepath.Glob(filepath.Join(string(s), "logs", "audit*.jsonl*")))
}

func (s state) bytes() (total int64) {
	for _, path := range s.files() {
		total += must(os.Stat(path)).Size()
	}
	return total
}

// log returns the cached log of that name, and has the real writer write it if there is none.
func (b *bench) log(name string, w workload) state {
	dir := filepath.Join(b.cache, fmt.Sprintf("%s-%d-seed%d", name, w.records, b.seed))
	if _, err := os.Stat(dir); err != nil {
		check(os.RemoveAll(dir + ".part"))
		b.generate(state(dir+".part"), w)
		check(os.Rename(dir+".part", dir))
	}
	return state(dir)
}

func (b *bench) huge() state { return b.log("year", workload{records: b.records, span: year}) }
func (b *bench) tiny() state { return b.log("tiny", workload{records: 100, span: time.Hour}) }

func (b *bench) long() state {
	return b.log("long", workload{records: 200, span: time.Hour, wordy: 900 << 10})
}

// zipped returns the year's log as the setting "compress" leaves it.
func (b *bench) zipped() state {
	s := b.clone(b.huge(), math.MaxInt)
	check(os.WriteFile(filepath.Join(string(s), "audit-logger", "config.yaml"), []byte("compress: true\n"), 0o600))
	b.oneEvent(s, 0).run(nil)
	if filepath.Ext(s.files()[0]) != ".gz" {
		check(errors.New("the log was not compressed"))
	}
	return s
}

func (b *bench) generate(s state, w workload) {
	w.seed = b.seed
	progress("writing %d records to %s", w.records, s)
	hook := exec.Command(b.binary, "--state-dir", string(s), "hook", "--stream")
	hook.Stderr = os.Stderr
	stdin, stdout := must(hook.StdinPipe()), must(hook.StdoutPipe())
	check(hook.Start())
	sent := make(chan error)
	go func() {
		events := bufio.NewWriterSize(stdin, 256<<10)
		sent <- errors.Join(w.write(events), events.Flush(), stdin.Close())
	}()
	checkReplies(stdout, w.records)
	check(errors.Join(<-sent, hook.Wait()))
}

// checkReplies makes sure that each event gave one record, in a log that was empty.
func checkReplies(replies io.Reader, want int) {
	n := 0
	for lines := bufio.NewScanner(replies); lines.Scan(); {
		if n++; !bytes.Equal(lines.Bytes(), fmt.Appendf(nil, `{"ok":true,"seq":%d}`, n)) {
			check(fmt.Errorf("event %d got the reply %s", n, lines.Bytes()))
		}
	}
	if n != want {
		check(fmt.Errorf("%d events got %d replies", want, n))
	}
}

// scratch returns a new, empty state folder, on the same disk as the logs.
func (b *bench) scratch() state { return state(must(os.MkdirTemp(b.temp, "state"))) }

// clone returns a state folder with the last files of s, which a command may
// change. Closed days are hard links: nothing writes to one in place.
func (b *bench) clone(s state, files int) state {
	to := string(b.scratch())
	check(os.Mkdir(filepath.Join(to, "logs"), 0o700))
	all := s.files()
	for _, path := range all[max(0, len(all)-files) : len(all)-1] {
		check(os.Link(path, filepath.Join(to, "logs", filepath.Base(path))))
	}
	check(exec.Command("cp", "-p", all[len(all)-1], filepath.Join(to, "logs")).Run())
	check(exec.Command("cp", "-Rp", filepath.Join(string(s), "audit-logger"), to).Run())
	return state(to)
}
