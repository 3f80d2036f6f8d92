package export

import (
	"bytes"
	"context"
	"path/filepath"
	"time"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
)

const earlierName = "earlier-settings"

// statement is the envelope of a settings record, and the key that signed it.
type statement struct {
	record.Record
	key keys.Public
}

// findEarlier returns the statement under which an export opens, if that lies before it. Each day
// repeats the settings, so it looks no further back than the day before the export's first.
func findEarlier(ctx context.Context, source store.Source, exported, log *verify.Report) (*statement, error) {
	day, err := time.Parse(time.DateOnly, exported.Spans[0].Day)
	if err != nil {
		return nil, err
	}
	source.Progress, source.Damaged, source.Identities = nil, nil, nil
	source.Since, source.Until = day.AddDate(0, 0, -1), day.AddDate(0, 0, 1)
	mayState := func(line []byte) bool {
		seq, _ := record.Peek(line)
		return seq <= exported.FirstSeq && bytes.Contains(line, []byte(`"event":"`+record.Settings+`"`))
	}
	var last *record.Line
	err = store.Select(ctx, source, mayState, func(r *record.Record) error {
		l, err := record.Split(r.Line)
		if err == nil && r.Event == record.Settings && r.Action != record.SettingsUninstall {
			last = l.Detach()
		}
		return nil
	})
	if err != nil || last == nil || last.Seq == exported.FirstSeq {
		return nil, err
	}
	// It may lie before the days that were verified.
	signer, trusted := log.Trusted[string(last.Key)]
	if !trusted || string(last.Log) != exported.Log || !last.SignedBy(signer.Public.Key) {
		return nil, nil
	}
	found := &statement{key: signer.Public}
	return found, found.Decode(last.Head())
}

// write puts the statement in a folder of its own, where it verifies as a receipt.
func (s *statement) write(dir string) error {
	folder := keys.Dir{Path: filepath.Join(dir, keysName)}
	if err := disk.WriteFile(folder.PublicPath(s.key.Fingerprint()), s.key.Encode()); err != nil {
		return err
	}
	name := filepath.Base("audit-" + s.TS[:len(time.DateOnly)] + ".jsonl")
	return put(filepath.Join(dir, earlierName), name, string(s.Line)+"\n")
}
