package repair

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// role is what a file is to the log.
type role uint8

const (
	listed  role = iota // readers see it
	stray               // in the log's folder, where readers pass it over
	twin                // the gzipped twin of a listed file
	outside             // only ever read: a backup, or the copies of rotations
)

// source is a file that may hold records.
type source struct {
	*store.File
	role   role
	twinOf *source

	lines  int  // how many were read: the current file grows meanwhile
	flawed bool // it is not as a writer would have left it, whatever its records are
	broken bool // an archive that does not unzip to its end
	// found counts its authentic records, ours those of this log, and chosen those that the log will take from it.
	found, ours, chosen int64
	firstSeq, lastSeq   int64
	day                 string // of its first record
	stays               bool
	tally               tally
}

// gather lists the sources, in the order in which a record's copies are preferred.
// Once the repair has begun, it leaves out what writers are adding to.
func (p *Plan) gather(begun *beginning) (sources []*source, err error) {
	dir := p.editor.Paths.Logs()
	files, err := store.List(dir)
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		switch {
		case begun != nil && (f.Current() || begun.opens(f)):
		case f.Legacy() && p.report.Pins[f.Name()] == nil:
			sources = append(sources, &source{File: f, role: stray}) // perhaps a day that was renamed
		case !f.Legacy():
			s := &source{File: f}
			sources = append(sources, s)
			if f.Twin != "" {
				sources = append(sources, &source{File: &store.File{Path: f.Twin}, role: twin, twinOf: s})
			}
		}
	}
	folder, err := store.ReadFolder(dir)
	if err != nil {
		return nil, err
	}
	for _, f := range folder.Strays {
		if info, err := os.Stat(f.Path); err == nil && info.Mode().IsRegular() {
			sources = append(sources, &source{File: f, role: stray})
		}
	}
	others, err := filesAt(p.elsewhere, dir)
	for _, f := range others {
		sources = append(sources, &source{File: f, role: outside})
	}
	slices.SortStableFunc(sources, func(a, b *source) int { return cmp.Compare(a.rank(), b.rank()) })
	return sources, err
}

func (s *source) rank() int {
	switch {
	case s.role != listed:
		return 2 + int(s.role)
	case s.Day() != "":
		return 0
	case s.Current():
		return 1
	}
	return 2
}

// filesAt returns the files that the owner has named, and those in the named folders, but for the log's own.
func filesAt(paths []string, logs string) (files []*store.File, err error) {
	own, _ := os.Stat(logs)
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case err != nil:
			return nil, err
		case info.Mode().IsRegular():
			files = append(files, &store.File{Path: path})
			continue
		case !info.IsDir():
			return nil, fmt.Errorf("%s can be read only once: save it in a file first", path)
		case os.SameFile(info, own):
			continue
		}
		folder, err := store.ReadFolder(filepath.Clean(path))
		if err != nil {
			return nil, err
		}
		if len(folder.Files)+len(folder.Strays) == 0 {
			return nil, fmt.Errorf("%s holds no audit*.jsonl files: name the backup's logs folder", path)
		}
		files = slices.Concat(files, folder.Files, folder.Strays, folder.Evidence)
	}
	return files, nil
}

// eachLine visits at most limit lines, with their line feeds. One over the format's limit comes in pieces.
func (s *source) eachLine(ctx context.Context, limit int, visit func(line []byte) error) (count int, err error) {
	file, err := s.Open()
	if err != nil {
		return 0, err
	}
	defer file.Close()
	salvage := store.UntilBroken(file)
	lines := bufio.NewScanner(salvage)
	lines.Buffer(make([]byte, 64<<10), 2*record.MaxLine)
	lines.Split(splitLines)
	for ; count < limit && lines.Scan(); count++ {
		if err := cmp.Or(visit(lines.Bytes()), ctx.Err()); err != nil {
			return count, err
		}
	}
	s.broken = s.broken || salvage.Broken
	return count, lines.Err()
}

func splitLines(data []byte, end bool) (int, []byte, error) {
	const longest = record.MaxLine + len("\r\n")
	n := bytes.IndexByte(data[:min(len(data), longest)], '\n') + 1
	switch {
	case n > 0:
	case len(data) >= longest:
		n = record.MaxLine
	case end && len(data) > 0:
		n = len(data)
	default:
		return 0, nil, nil
	}
	return n, data[:n], nil
}

// torn reports whether a line is the unfinished end of the current file, which is the writer's to recover.
func (s *source) torn(line []byte) bool {
	if s.role != listed || !s.Current() || bytes.HasSuffix(line, []byte{'\n'}) || store.RunTogether(line) {
		return false
	}
	l, err := record.Split(store.Unpad(line))
	return err != nil || !l.ContentMatches()
}

// recordsIn returns what may be records in a line, each without its content unless that is intact.
// Whole says that the line is one such record and no more, but for an editor's padding.
func recordsIn(line []byte) (found []record.Line, whole bool) {
	line = store.Unpad(line)
	if l, err := record.Split(line); err == nil && l.ContentMatches() {
		return []record.Line{l}, true
	}
	// A lost line feed, or a block of zeros, leaves records in the midst of a line.
	for len(line) > 0 {
		end := len(line)
		if next := bytes.Index(line[1:], []byte(record.Opening)); next >= 0 {
			end = 1 + next
		}
		piece := bytes.TrimRight(line[:end], "\x00 \t\r")
		line = line[end:]
		l, err := record.Split(piece)
		if err != nil || !l.ContentMatches() {
			l, err = record.SplitEnvelope(piece)
		}
		if err == nil {
			found = append(found, l)
		}
	}
	return found, false
}
