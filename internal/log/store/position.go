package store

import (
	"bytes"
	"io/fs"
	"os"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
)

// position is how far a file has been read, for a follower to resume. A nil one notes nothing.
type position struct {
	info   fs.FileInfo
	offset int64
	last   []byte // the last whole line, with its newline
	sealed []byte // the last sealed line of any file

	read map[string]fs.FileInfo // each file as it was when it was opened
}

// seen reports whether a file has been read as it is now, under any name.
func (p *position) seen(f *File) bool {
	now, err := disk.Identify(f.Path)
	if err != nil {
		return false
	}
	for _, then := range p.read {
		if os.SameFile(then, now) && then.Size() == now.Size() && then.ModTime().Equal(now.ModTime()) {
			return true
		}
	}
	return false
}

func (p *position) opened(f *File, info fs.FileInfo) {
	if p == nil {
		return
	}
	p.read[f.Path] = info
	if f.offset == 0 {
		p.info, p.offset, p.last = info, 0, p.last[:0]
	}
}

// skip moves past bytes of a line that is too long.
func (p *position) skip(n int) {
	if p != nil {
		p.offset, p.last = p.offset+int64(n), p.last[:0]
	}
}

// advance moves past whole lines.
func (p *position) advance(data []byte) {
	if p == nil {
		return
	}
	p.offset += int64(len(data))
	p.last = append(p.last[:0], data[bytes.LastIndexByte(data[:len(data)-1], '\n')+1:]...)
	for end := len(data) - 1; end > 0; {
		start := bytes.LastIndexByte(data[:end], '\n') + 1
		if l, err := record.Split(data[start:end]); err == nil {
			p.sealed = l.Head()
			return
		}
		end = start - 1
	}
}

// reopen returns the file at path and its size, if it is the one that was read and has only grown.
func (p *position) reopen(path string) (*os.File, int64) {
	f, err := disk.OpenRead(path)
	if err != nil {
		return nil, 0
	}
	// Inodes are reused, so the bytes before the offset must agree too.
	mark := p.last[max(0, len(p.last)-256):]
	found := make([]byte, len(mark))
	if info, err := f.Stat(); err == nil && os.SameFile(info, p.info) && p.offset > 0 {
		if _, err := f.ReadAt(found, p.offset-int64(len(mark))); err == nil && bytes.Equal(found, mark) {
			return f, info.Size()
		}
	}
	_ = f.Close()
	return nil, 0
}
