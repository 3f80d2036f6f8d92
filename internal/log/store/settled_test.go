package store

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

// The file keeps its identity here, which is how any rotation looks to os.SameFile on Windows.
func TestListingNoticesARotationByItsBytes(t *testing.T) {
	dir := t.TempDir()
	put := func(name string, seq int) {
		line := fmt.Sprintf(`{"v":1,"seq":%d,"ts":"2026-03-01T00:00:00.000Z","event":"x"}`+"\n", seq)
		if err := os.WriteFile(filepath.Join(dir, name), []byte(line), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	put(CurrentName, 1)
	rotate := sync.OnceFunc(func() {
		put("audit-2026-03-01.jsonl", 1)
		put(CurrentName, 2)
	})
	files, err := settled(dir, func(files []*File) ([]*File, error) {
		rotate()
		return files, nil
	})
	release(files)
	if err != nil || len(files) != 2 {
		t.Errorf("%d files: %v", len(files), err)
	}
}

func TestListingNoticesARotationBetweenTwoEmptyFiles(t *testing.T) {
	dir := t.TempDir()
	put := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	put(CurrentName, "")
	files, err := settled(dir, func(files []*File) ([]*File, error) {
		put("audit-2026-03-01.jsonl", `{"v":1,"seq":1,"ts":"2026-03-01T00:00:00.000Z","event":"x"}`+"\n")
		return files, nil
	})
	release(files)
	if err != nil || len(files) != 2 {
		t.Errorf("%d files: %v", len(files), err)
	}
}
