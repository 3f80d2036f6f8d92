package store

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

// dayHeadPrefix starts the name of a second copy of the head, which ends in the day.
// A backup of an earlier day has no file of that name, so unpacking one leaves it.
const dayHeadPrefix = "head-"

// leaveHeads notes the last record of a commit outside the log.
func (tx *Tx) leaveHeads(newFile bool) {
	last, err := record.Split(tx.pending[tx.lastAt : len(tx.pending)-1])
	if err != nil {
		return
	}
	home := tx.w.Home
	today := filepath.Join(home.Own(), dayHeadPrefix+tx.day+".json")
	tx.w.wrote = last.Detach()
	writeHead(home.Head(), &last)
	writeHead(today, &last)
	if !newFile {
		return
	}
	for _, path := range home.dayHeads() {
		if path != today {
			_ = os.Remove(path) // one that stays is only an older witness
		}
	}
}

func (h Home) dayHeads() (paths []string) {
	entries, _ := os.ReadDir(h.Own())
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), dayHeadPrefix) {
			paths = append(paths, filepath.Join(h.Own(), entry.Name()))
		}
	}
	return paths
}

// Heads returns the heads that writers have left, that of head.json first. It checks no signature.
func (h Home) Heads() (heads []*record.Line) {
	for _, path := range append([]string{h.Head()}, h.dayHeads()...) {
		if l, err := ReadHead(path); err == nil {
			heads = append(heads, l)
		}
	}
	return heads
}

// AdvanceHead makes the next writer go on from a record that it may not find, unless the log has got further.
func (h Home) AdvanceHead(l *record.Line) error {
	return h.HoldWriters(func() error {
		if head, err := ReadHead(h.Head()); err != nil || head.Seq < l.Seq {
			writeHead(h.Head(), l)
		}
		return nil
	})
}

// writeHead overwrites the head file in place, padded to its old size. A
// rename would make ext4 flush on every event. The record is durable by now,
// and an older or unreadable head is only a weaker witness, so errors are dropped.
func writeHead(path string, l *record.Line) {
	f, info, err := disk.Open(path, os.O_WRONLY)
	if err != nil {
		return
	}
	defer f.Close()
	head := l.Head()
	head = append(head, bytes.Repeat([]byte{' '}, max(0, int(info.Size())-len(head)-1))...)
	_ = disk.Write(f, append(head, '\n'))
}

// ReadHead reads a head file. It checks the framing, not the signature.
func ReadHead(path string) (*record.Line, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	l, err := record.Split(bytes.TrimSpace(plain.Decode(text)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &l, nil
}
