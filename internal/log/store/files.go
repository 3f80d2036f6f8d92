// Package store keeps the log's files: the Writer locks, appends, rotates and
// recovers, and Source is the one scanner that every reader uses.
//
// Readers take no lock, so a stopped reader never holds up the agent.
package store

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
)

const (
	// CurrentName is the file that records are appended to.
	CurrentName = "audit.jsonl"
	// LegacyPrefix starts the names of adopted files.
	LegacyPrefix = "audit-legacy-"
	// HandoverName is the file, beside the log, with a copy of each key rotation.
	HandoverName = "key-changes.jsonl"
	// EvidencePrefix starts the names of the files in which a repair keeps what it took out of the log.
	EvidencePrefix = "audit.evidence-"
	// Stdin is the path that stands for standard input.
	Stdin = "-"

	backupLayout = "audit-2006-01-02T15-04-05.000.jsonl" // lumberjack's name, until we rename it
	bom          = "\ufeff"
)

// File is one file of a log.
type File struct {
	Path string
	// Twin is a gzipped file of the same name, as there is while gzip runs. It is not read.
	Twin string
	// First and FirstDay are the "seq" and date of the first sealed line, for files found in a folder.
	First    int64
	FirstDay string

	piped  bool     // standard input or a FIFO: it can be read only once, and may keep a reader waiting
	held   *os.File // opened while listing, because a writer may rename it
	offset int64    // where to resume
	lines  int      // lines before offset
}

// Name returns the file's name without its folder and any ".gz".
func (f *File) Name() string { return strings.TrimSuffix(filepath.Base(f.Path), ".gz") }

// Current reports whether this is the file that is being appended to.
func (f *File) Current() bool { return filepath.Base(f.Path) == CurrentName }

// Legacy reports whether the file is named as an adopted one.
func (f *File) Legacy() bool { return strings.HasPrefix(f.Name(), LegacyPrefix) }

// Evidence reports whether the file is named as one that a repair made. It is none of the log's files.
func (f *File) Evidence() bool { return strings.HasPrefix(f.Name(), EvidencePrefix) }

// Logrotated reports whether the file has a name of ours with a number or a date after it, as logrotate gives.
func (f *File) Logrotated() bool {
	stem, suffix, _ := strings.Cut(f.Name(), ".jsonl")
	suffix = strings.TrimSuffix(suffix, ".backup") // of a file that was made just as logrotate was about to
	if len(suffix) < 2 || suffix[0] != '.' && suffix[0] != '-' || strings.Trim(suffix[1:], "0123456789-") != "" {
		return false
	}
	original := File{Path: stem + ".jsonl"}
	return original.Current() || original.Day() != ""
}

// Rotating reports whether the file has left its place but not yet got its daily name.
func (f *File) Rotating() bool {
	if len(f.Name()) != len(backupLayout) {
		return false
	}
	_, err := time.Parse(backupLayout, f.Name())
	return err == nil
}

// Day returns the date in a name of the form audit-YYYY-MM-DD[.N].jsonl, or "".
// No record in the file is of a later day.
func (f *File) Day() string {
	day, n, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(f.Name(), "audit-"), ".jsonl"), ".")
	if len(day) != len(time.DateOnly) || strings.Trim(n, "0123456789") != "" {
		return ""
	}
	if _, err := time.Parse(time.DateOnly, day); err != nil {
		return ""
	}
	return day
}

// IsEmpty reports whether a folder is known to hold no log.
func IsEmpty(dir string) bool {
	if _, err := os.Stat(filepath.Join(dir, CurrentName)); err == nil {
		return false
	}
	files, err := names(dir)
	return err == nil && len(files) == 0
}

// List returns a folder's log files, oldest first.
func List(dir string) ([]*File, error) {
	files, err := snapshot(dir, func(*File) bool { return true })
	release(files)
	return files, err
}

// snapshot lists the wanted files as they were at one moment, oldest first. The caller releases them.
func snapshot(dir string, want func(*File) bool) ([]*File, error) {
	return settled(dir, func(files []*File) ([]*File, error) {
		files = slices.DeleteFunc(files, func(f *File) bool { return !f.Current() && !want(f) })
		return files, order(files)
	})
}

// settled lists a folder and prepares the list, again if a rotation came in between.
func settled(dir string, prepare func([]*File) ([]*File, error)) (files []*File, err error) {
	dir = filepath.Clean(dir)
	current := filepath.Join(dir, CurrentName)
	for range 200 {
		before := opening(current)
		if files, err = names(dir); err != nil {
			return nil, err
		}
		all := slices.Clone(files)
		for _, f := range files {
			if err == nil && (f.Current() || f.Rotating() || f.Logrotated()) {
				f.held, err = disk.OpenRead(f.Path)
			}
		}
		if err == nil {
			files, err = prepare(files)
		}
		// All empty files open alike, and the current one is empty after each rotation.
		if err == nil && opening(current) == before && (before != "" || stillListed(dir, all)) {
			return files, nil
		}
		release(all)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return nil, cmp.Or(err, errors.New(dir+" keeps changing: try again"))
}

// stillListed reports whether a folder has just these files.
func stillListed(dir string, files []*File) bool {
	now, err := names(dir)
	return err == nil && slices.EqualFunc(now, files, func(a, b *File) bool { return a.Path == b.Path })
}

// opening returns the first bytes of a file, or "". They hold its first "seq", so they show a
// rotation on any system, and also one that was made by copying and truncating.
func opening(path string) string {
	f, err := disk.OpenRead(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	return openingOf(f)
}

func openingOf(f *os.File) string {
	var start [64]byte
	n, _ := f.ReadAt(start[:], 0)
	return string(start[:n])
}

// holdCurrent opens a folder's current file without listing the folder, and returns its opening too.
// It returns nil if it cannot.
func holdCurrent(dir string) (*File, string) {
	path := filepath.Join(dir, CurrentName)
	held, err := disk.OpenRead(path)
	if err != nil {
		return nil, ""
	}
	return &File{Path: path, held: held}, openingOf(held)
}

func release(files []*File) {
	for _, f := range files {
		if f.held != nil {
			_ = f.held.Close()
			f.held = nil
		}
	}
}

// order sorts files: adopted ones, then the rest by first "seq", then the current one.
func order(files []*File) error {
	rank := func(f *File) int {
		switch {
		case f.Current():
			return 2
		case f.First > 0 || !f.Legacy():
			return 1
		}
		return 0
	}
	if err := peekAll(files); err != nil {
		return err
	}
	slices.SortStableFunc(files, func(a, b *File) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.First, b.First))
	})
	return nil
}

// peekAll peeks into all but the adopted files, many of them side by side.
func peekAll(files []*File) error {
	const share = 64
	failures := make([]error, len(files))
	var peeking sync.WaitGroup
	for start := 0; start < len(files); start += share {
		peeking.Go(func() {
			for i := start; i < min(start+share, len(files)); i++ {
				if !files[i].Legacy() {
					failures[i] = files[i].peek()
				}
			}
		})
	}
	peeking.Wait()
	return cmp.Or(failures...)
}

// peek fills in First and FirstDay. A file that cannot be read is left for its reader to report.
func (f *File) peek() error {
	file := f.held
	if file == nil {
		var err error
		if file, err = disk.OpenRead(f.Path); err != nil {
			return err
		}
		defer file.Close()
	}
	// An archive is unzipped a window at a time, unless it seems to end sooner.
	for _, size := range [...]int64{512, 2 * record.MaxLine} {
		if f.peekIn(io.NewSectionReader(file, 0, size)); f.First > 0 {
			break
		}
	}
	return nil
}

func (f *File) peekIn(start io.Reader) {
	b := spareBuffers.Get().(*buffers)
	defer spareBuffers.Put(b)
	unzipped, _ := b.unzipper.of(start)
	lines := bufio.NewReaderSize(io.LimitReader(unzipped, 2*record.MaxLine), 256)
	for atStart := true; ; {
		line, err := lines.ReadSlice('\n')
		if seq, ts := record.Peek(Unpad(line)); atStart && seq > 0 {
			f.First, f.FirstDay = seq, string(ts[:len(time.DateOnly)])
			return
		}
		atStart = err == nil
		if !atStart && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
}

// Unpad returns a line without what an editor may have put around it: a byte order mark, white space, CRLF.
func Unpad(line []byte) []byte {
	if n := len(line); n > 0 && line[0] == '{' && line[n-1] == '}' {
		return line
	}
	return bytes.Trim(bytes.TrimPrefix(line, []byte(bom)), " \t\r\n")
}

// open returns the file itself, which the caller closes.
func (f *File) open() (*os.File, error) {
	if file := f.held; file != nil {
		f.held = nil
		return file, nil
	}
	file, err := disk.OpenRead(f.Path)
	if errors.Is(err, fs.ErrNotExist) && f.First > 0 {
		if zipped, zipErr := disk.OpenRead(f.Path + ".gz"); zipErr == nil {
			return zipped, nil // gzip finished after the listing
		}
	}
	return file, err
}

// Open returns the file's bytes, unzipped if need be.
func (f *File) Open() (io.ReadCloser, error) {
	file, err := f.open()
	if err != nil {
		return nil, err
	}
	r, _ := unzip(fromStart(file))
	return struct {
		io.Reader
		io.Closer
	}{r, file}, nil
}

// fromStart reads a file by offsets, since on macOS all who open a TempFile share one position in it.
func fromStart(file *os.File) io.Reader {
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		return io.NewSectionReader(file, 0, 1<<62)
	}
	return file
}

// FirstLine returns the file's first line, if that is a record.
func (f *File) FirstLine() *record.Line {
	r, err := f.Open()
	if err != nil {
		return nil
	}
	defer r.Close()
	line, _ := bufio.NewReader(io.LimitReader(r, record.MaxLine+1)).ReadBytes('\n')
	l, err := record.Split(Unpad(line))
	if err != nil {
		return nil
	}
	return &l
}
