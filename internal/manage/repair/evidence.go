package repair

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
)

// draft is a file that is being written in the staging folder.
type draft struct {
	*bufio.Writer
	file *os.File
	size int64
}

func newDraft(path string) (*draft, error) {
	file, _, err := disk.Open(path, os.O_RDWR|os.O_TRUNC)
	if err != nil {
		return nil, err
	}
	return &draft{Writer: bufio.NewWriterSize(disk.Writer{File: file}, 64<<10), file: file}, nil
}

// writeLine leaves an error for Flush to report.
func (d *draft) writeLine(line []byte) {
	_, _ = d.Write(line)
	_ = d.WriteByte('\n')
	d.size += int64(len(line)) + 1
}

// finish makes the draft durable, and closes it.
func (d *draft) finish() error {
	err := d.Flush()
	if err == nil {
		err = disk.Sync(d.file)
	}
	return errors.Join(err, d.file.Close())
}

// keepAsEvidence names a draft by its hash, so that a second run after a crash makes no second copy.
func (st *staging) keepAsEvidence(d *draft) error {
	if err := d.finish(); err != nil {
		return err
	}
	unnamed := &store.File{Path: filepath.Join(st.dir, store.EvidencePrefix)}
	if err := disk.Rename(d.file.Name(), unnamed.Path); err != nil {
		return err
	}
	hash, _, err := unnamed.Hash()
	if err != nil {
		return err
	}
	path := unnamed.Path + hash[:16] + ".txt"
	if !slices.Contains(st.evidence, path) {
		st.evidence = append(st.evidence, path)
	}
	return disk.Rename(unnamed.Path, path)
}

// copyAsEvidence keeps a file as it is stored.
func (st *staging) copyAsEvidence(path string) error {
	d, err := copyToDraft(path, filepath.Join(st.dir, "copy"))
	if err != nil {
		return err
	}
	return st.keepAsEvidence(d)
}

func copyToDraft(from, to string) (*draft, error) {
	r, err := disk.OpenRead(from)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	d, err := newDraft(to)
	if err != nil {
		return nil, err
	}
	if _, err := io.Copy(d, r); err != nil {
		return nil, errors.Join(err, d.file.Close())
	}
	return d, nil
}

// restorePinned stages a true copy of each pinned file that has changed or gone, if any source is one.
func (st *staging) restorePinned(report *verify.Report) error {
	folder, err := store.ReadFolder(st.logs)
	if err != nil {
		return err
	}
	for _, f := range slices.Concat(folder.Files, folder.Evidence) {
		takenIn := slices.ContainsFunc(st.sources, func(s *source) bool { return s.Path == f.Path && !s.stays })
		if f.Evidence() || f.Legacy() && !takenIn {
			st.pinned = append(st.pinned, f)
		}
	}
	for _, damaged := range report.Unaccounted.Files {
		pin := report.Pins[damaged.File]
		if pin == nil {
			continue
		}
		source := st.copyOf(damaged.File, pin.Hashes[len(pin.Hashes)-1])
		if source == nil {
			continue
		}
		if err := st.restore(damaged.File, source); err != nil {
			return err
		}
	}
	return nil
}

// copyOf finds a source with a hash, among those whose names start as a pinned file's does.
func (st *staging) copyOf(name, hash string) *source {
	stem := strings.TrimSuffix(name, filepath.Ext(name))
	for _, source := range st.sources {
		if strings.HasPrefix(source.Name(), stem) {
			if found, _, err := source.Hash(); err == nil && found == hash {
				return source
			}
		}
	}
	return nil
}

func (st *staging) restore(name string, source *source) error {
	path := filepath.Join(st.dir, name)
	if filepath.Ext(source.Path) == ".gz" {
		path += ".gz"
	}
	d, err := copyToDraft(source.Path, path)
	if err != nil {
		return err
	}
	st.restored[name], source.tally.restores = path, name
	source.stays = source.role == outside
	if err := d.finish(); err != nil {
		return err
	}
	for _, f := range st.pinned {
		if info, err := os.Stat(f.Path); f.Name() == name && err == nil && info.Size() > 0 {
			return st.copyAsEvidence(f.Path)
		}
	}
	return nil
}

// installPinned puts restored files in the place of the changed ones, which are evidence by now.
func (st *staging) installPinned() error {
	for _, f := range st.pinned {
		if st.restored[f.Name()] == "" {
			continue
		}
		if err := disk.Remove(f.Path); err != nil {
			return err
		}
	}
	for _, path := range st.restored {
		if err := disk.Rename(path, filepath.Join(st.logs, filepath.Base(path))); err != nil {
			return err
		}
	}
	return nil
}
