package export_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/log/verify"
	"audit-logger/internal/manage/export"
	"audit-logger/internal/manage/managetest"
)

func writeAll(ctx context.Context, l *managetest.Log, dir string) error {
	whole := verify.Options{State: l.Home, Source: l.Source()}
	_, err := export.Write(ctx, dir, whole, export.Options{Model: hosttest.Model(l.Paths)})
	return err
}

// onReport runs a function once, when an export has all its records on disk and is not yet in place.
func onReport(t *testing.T, do func()) {
	done := false
	managetest.SetFault(t, func(_, path string) error {
		if !done && strings.Contains(path, "report.html") {
			done = true
			do()
		}
		return nil
	})
}

func TestInterruptedExportLeavesNothing(t *testing.T) {
	l, _ := history(t)
	parent := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	onReport(t, cancel)
	err := writeAll(ctx, l, filepath.Join(parent, "out"))
	if left, _ := os.ReadDir(parent); !errors.Is(err, context.Canceled) || len(left) > 0 {
		t.Errorf("%v, and %v was left", err, left)
	}
}

func TestKilledExportStaysInItsFolderUntilTheNext(t *testing.T) {
	l, first := history(t)
	running, killed := t.TempDir(), t.TempDir()
	onReport(t, func() {
		l.Must(os.CopyFS(killed, os.DirFS(running)))
		err := writeAll(t.Context(), l, filepath.Join(running, "out"))
		if err == nil || !strings.Contains(err.Error(), "another export") {
			t.Errorf("two at once: %v", err)
		}
	})
	l.Must(writeAll(t.Context(), l, filepath.Join(running, "out")))

	dir := filepath.Join(killed, "out")
	if left, _ := os.ReadDir(killed); len(left) != 1 || len(l.Holding(dir, `"sig"`)) == 0 {
		t.Fatalf("a kill would leave %v", left)
	}
	if audit(t, dir, first, true).OK {
		t.Error("a draft passes for an export")
	}
	l.Must(writeAll(t.Context(), l, dir))
	if _, err := os.Stat(filepath.Join(dir, "unfinished-export")); err == nil || !audit(t, dir, first, true).OK {
		t.Error("the next export did not take the draft's place")
	}
}
