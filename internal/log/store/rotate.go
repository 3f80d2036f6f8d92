package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"audit-logger/internal/log/disk"
)

// rotate closes the current day. Lumberjack only moves the file aside: as a
// writer it would lose lines to other processes, and it cannot sync.
func (tx *Tx) rotate() error {
	tx.window.complete()
	torn := tx.torn
	if len(tx.pending) > 0 {
		torn = nil
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	tx.torn = torn
	err := disk.Do("rotate", tx.w.current, func() error {
		return errors.Join(tx.w.rotator.Rotate(), tx.w.rotator.Close())
	})
	if err != nil {
		return err
	}
	tx.day = ""
	return nameBackups(tx.w.Home.Logs())
}

// nameBackups gives lumberjack's backups their daily names, also one that a crash left.
func nameBackups(dir string) error {
	files, err := names(dir)
	if err != nil {
		return err
	}
	for _, f := range files {
		if !f.Rotating() {
			continue
		}
		if err := f.peek(); err != nil {
			return err
		}
		if f.First > 0 {
			if err := renameFree(f.Path, "audit-"+f.FirstDay); err != nil {
				return err
			}
		}
	}
	return nil
}

// renameFree renames a file to stem.jsonl, or to stem.N.jsonl if that is taken, zipped or not.
func renameFree(path, stem string) error {
	stem = filepath.Join(filepath.Dir(path), stem)
	taken := func(path string) bool {
		_, err := os.Lstat(path)
		return err == nil
	}
	name := stem + ".jsonl"
	for n := 1; taken(name) || taken(name+".gz"); n++ {
		name = fmt.Sprintf("%s.%d.jsonl", stem, n)
	}
	if filepath.Ext(path) == ".gz" {
		name += ".gz"
	}
	return disk.Rename(path, name)
}
