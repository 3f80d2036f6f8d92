package store

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"audit-logger/internal/log/disk"
)

// Rotate closes the current file. Lumberjack only moves the file aside: as a
// writer it would lose lines to other processes, and it cannot sync.
func (tx *Tx) Rotate() error {
	tx.window.complete()
	torn := tx.torn
	if len(tx.pending) > 0 {
		torn = nil
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	tx.torn = torn
	if info, err := os.Stat(tx.w.current); err == nil && info.Size() == 0 {
		tx.day = ""
		return nil
	}
	err := disk.Do("rotate", tx.w.current, func() error {
		return errors.Join(tx.w.rotator.Rotate(), tx.w.rotator.Close())
	})
	if err != nil {
		if copyErr := tx.closeByCopy(); copyErr != nil {
			return errors.Join(err, copyErr)
		}
	}
	tx.day = ""
	return nameBackups(tx.w.Home.Logs())
}

// closeByCopy closes a file that cannot be renamed: on Windows, any that another program holds open.
func (tx *Tx) closeByCopy() error {
	current, err := disk.OpenRead(tx.w.current)
	if err != nil {
		return err
	}
	defer current.Close()
	closed := DayPath(tx.w.Home.Logs(), cmp.Or(tx.day, tx.Now().UTC().Format(time.DateOnly)))
	err = disk.Replace(closed, func(w io.Writer) error {
		_, err := io.Copy(w, current)
		return err
	})
	if err == nil {
		err = disk.Truncate(tx.w.current, 0)
	}
	if err != nil {
		_ = disk.Remove(closed) // or else the next writer finds the two alike
	}
	return err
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

// DayPath returns a path in dir that no file has, for one whose first record is of a day.
func DayPath(dir, day string) string { return freeName(dir, "audit-"+day) }

// freeName returns stem.jsonl in dir, or stem.N.jsonl if that is taken, zipped or not.
func freeName(dir, stem string) string {
	stem = filepath.Join(dir, stem)
	taken := func(path string) bool {
		_, err := os.Lstat(path)
		return err == nil
	}
	name := stem + ".jsonl"
	for n := 1; taken(name) || taken(name+".gz"); n++ {
		name = fmt.Sprintf("%s.%d.jsonl", stem, n)
	}
	return name
}

// renameFree gives a file a free name that starts with stem.
func renameFree(path, stem string) error {
	name := freeName(filepath.Dir(path), stem)
	if filepath.Ext(path) == ".gz" {
		name += ".gz"
	}
	return disk.Rename(path, name)
}
