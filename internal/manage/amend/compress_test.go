package amend_test

import (
	"os"
	"path/filepath"
	"testing"

	"audit-logger/internal/config"
	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
	"audit-logger/internal/manage/amend"
	"audit-logger/internal/manage/managetest"
)

func TestCompress(t *testing.T) {
	l := managetest.New(t)
	for _, records := range []int{1, 2, 3, store.WindowSize - 1, 1} {
		l.NextDay()
		l.Must(l.Writer.Update(func(tx *store.Tx) error {
			for range records {
				l.Must(tx.Append(&record.Envelope{Event: record.UserMessage}, nil))
			}
			return nil
		}))
	}
	count := func(pattern string) int {
		paths, _ := filepath.Glob(l.Path(pattern))
		return len(paths)
	}
	l.Must(amend.Compress(t.Context(), l.OwnWriter(), &config.Config{}))
	if count("*.gz") != 0 {
		t.Error("it compressed unasked")
	}
	days, _ := filepath.Glob(l.Path("audit-*.jsonl"))
	l.Zip(filepath.Base(days[0]), true) // as a crash leaves it
	l.Must(amend.Compress(t.Context(), l.OwnWriter(), &config.Config{Compress: true}))
	if count("*.gz") != 3 || count("audit*.jsonl") != 2 || count(".*"+disk.DraftSuffix) != 0 {
		t.Errorf("%d archives and %d plain days", count("*.gz"), count("audit*.jsonl"))
	}
	if info, err := os.Stat(days[1] + ".gz"); err != nil || info.Mode().Perm()&0o077 != 0 && os.PathSeparator == '/' {
		t.Error(info, err)
	}
	if report := l.Verify(verify.Options{}); !report.OK || len(l.Records()) != store.WindowSize+6 {
		t.Error(report.Summary())
	}
}
