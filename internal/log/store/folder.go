package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Folder is what a log's folder holds, going by names.
type Folder struct {
	// Files are the log's own, by name.
	Files []*File
	// Strays are named like the log's files and are not read: a sync client's conflict copy, audit.jsonl.bak.
	Strays []*File
	// Evidence is what repairs have set aside.
	Evidence []*File
}

// ReadFolder sorts out a folder's files. It opens none unless logrotate has been there. A missing folder has none.
func ReadFolder(dir string) (folder Folder, err error) {
	for range 5 {
		folder, err = readNames(dir)
		if err == nil {
			err = folder.vetLogrotated()
		}
		if !errors.Is(err, fs.ErrNotExist) { // or else logrotate is at work just now
			break
		}
	}
	return folder, err
}

// names returns a folder's log files by name.
func names(dir string) ([]*File, error) {
	folder, err := ReadFolder(dir)
	return folder.Files, err
}

func readNames(dir string) (folder Folder, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return folder, err
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), "audit") {
			continue
		}
		f := &File{Path: dir + string(filepath.Separator) + entry.Name()}
		name := strings.TrimSuffix(entry.Name(), ".gz")
		last := len(folder.Files) - 1
		switch {
		case name != CurrentName && last >= 0 && folder.Files[last].Path+".gz" == f.Path:
			folder.Files[last].Twin = f.Path
		case name == CurrentName, strings.HasPrefix(name, "audit-") && strings.HasSuffix(name, ".jsonl"), f.Logrotated():
			folder.Files = append(folder.Files, f)
		case f.Evidence():
			folder.Evidence = append(folder.Evidence, f)
		case strings.Contains(name, ".jsonl"):
			folder.Strays = append(folder.Strays, f)
		}
	}
	return folder, nil
}

// vetLogrotated counts a file with logrotate's name among the strays if it
// holds no record, like an older logger's, or starts as one of ours does, like a copy.
func (folder *Folder) vetLogrotated() error {
	var strays []*File
	for _, f := range folder.Files {
		if !strings.HasSuffix(f.Path, ".jsonl") && f.Logrotated() {
			if err := f.peek(); err != nil {
				return err
			}
			if f.First == 0 || slices.ContainsFunc(folder.Files, f.isCopyOf) {
				strays = append(strays, f)
			}
		}
	}
	folder.Files = slices.DeleteFunc(folder.Files, func(f *File) bool { return slices.Contains(strays, f) })
	folder.Strays = append(folder.Strays, strays...)
	return nil
}

func (f *File) isCopyOf(other *File) bool {
	if !other.Current() && !strings.HasPrefix(other.Name(), "audit-"+f.FirstDay) || other.Logrotated() {
		return false
	}
	return other.peek() == nil && other.First == f.First
}

// Why a reader points a file out.
var (
	errStray    = errors.New("not read, because it is not one of the log's files: `audit-logger repair` takes it in")
	errPacked   = errors.New("not read, because only gzip is: unpack it")
	errMisnamed = errors.New("read despite its name, and may repeat records: `audit-logger repair` sorts that out")
)

// reportOddFiles tells the reader of the files in its folders that make it miss records, or see some twice.
func (s *Source) reportOddFiles() {
	dirs := s.Paths
	if len(dirs) == 0 {
		dirs = []string{s.Dir}
	}
	for _, dir := range dirs {
		if info, err := os.Stat(dir); s.Damaged == nil || err != nil || !info.IsDir() {
			continue
		}
		folder, _ := ReadFolder(filepath.Clean(dir)) // the reading itself reports an error
		for _, f := range folder.Strays {
			if f.Packed() {
				s.report(Place{Path: f.Path}, errPacked)
			} else if f.holdsRecords() {
				s.report(Place{Path: f.Path}, errStray)
			}
		}
		for _, f := range folder.Files {
			if f.misnamed() && f.holdsRecords() {
				s.report(Place{Path: f.Path}, errMisnamed)
			}
		}
	}
}

func (f *File) holdsRecords() bool { return f.peek() == nil && f.First > 0 }

func (f *File) misnamed() bool {
	return f.Day() == "" && !f.Current() && !f.Legacy() && !f.Rotating() && !f.Logrotated()
}

// Packed reports whether the file is compressed with something other than gzip.
func (f *File) Packed() bool {
	switch filepath.Ext(f.Path) {
	case ".xz", ".zst", ".bz2", ".lz4", ".zip":
		return true
	}
	return false
}
