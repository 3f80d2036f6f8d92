package store

import (
	"bytes"
	"fmt"
	"os"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

// writeHead overwrites the head file in place, padded to its old size. A
// rename would make ext4 flush on every event. The record is durable by now,
// and an older or unreadable head is only a weaker witness, so errors are dropped.
func writeHead(path string, line []byte) {
	l, err := record.Split(line)
	if err != nil {
		return
	}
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
