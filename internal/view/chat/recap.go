package chat

import (
	"context"
	"crypto/hmac"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/goccy/go-json"

	"audit-logger/internal/judge"
	"audit-logger/internal/judge/review"
	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// keptRecap spares /audit the log's old days, for as long as their files stay as they were.
type keptRecap struct {
	review.Recap
	// Files is how many it stands for, and Stamp a sum of their names, sizes and times.
	Files int    `json:"files"`
	Stamp string `json:"stamp"`
	// MAC is of all the rest. An edit could hide records from /audit, and verify does not look in this file.
	MAC []byte `json:"mac"`
}

// recap returns one of the days before those that a review from a time on judges. It is empty if they have to be read.
func (l *Log) recap(ctx context.Context, since time.Time) (review.Recap, error) {
	files, err := store.List(l.Paths.Logs())
	recent := firstFrom(files, since.Add(-judge.FullLead))
	if err != nil || recent <= 0 || files[0].Legacy() {
		return review.Recap{}, err
	}
	key := l.ownKey()
	if key == nil {
		return review.Recap{}, nil
	}
	old, kept := files[:recent], l.loadRecap(key)
	if kept.Files > len(old) || kept.Stamp != stampOf(old[:kept.Files]) {
		kept = keptRecap{}
	}
	if kept.Files == len(old) {
		return kept.Recap, nil
	}
	var paths []string
	for _, f := range old[kept.Files:] {
		paths = append(paths, f.Path)
	}
	kept.Files, kept.Stamp = len(old), stampOf(old)
	kept.Recap, err = kept.Extend(ctx, paths, files[recent].First-1)
	if errors.Is(err, review.ErrIrregular) || errors.Is(err, os.ErrNotExist) {
		return review.Recap{}, nil
	} else if err != nil {
		return review.Recap{}, err
	}
	kept.MAC = kept.macBy(key)
	if text, err := record.Marshal(kept); err == nil {
		_ = disk.WriteFile(l.Paths.Recap(), append(text, '\n')) // without it the next answer is only slower
	}
	return kept.Recap, nil
}

// firstFrom returns the index of the first file that may hold a record of a day or later, or -1.
func firstFrom(files []*store.File, from time.Time) int {
	return slices.IndexFunc(files, func(f *store.File) bool {
		return f.First > 0 && (f.Day() == "" || f.Day() >= from.UTC().Format(time.DateOnly))
	})
}

// ownKey returns the newest of the state's keys whose private half can be read, or nil.
func (l *Log) ownKey() *keys.Key {
	publics, _ := l.Writer.Keys.Publics() // those that can be read will do
	for _, public := range slices.Backward(publics) {
		if key, err := l.Writer.Keys.Load(public.Fingerprint()); err == nil {
			return key
		}
	}
	return nil
}

// loadRecap returns none unless the file is as it was saved.
func (l *Log) loadRecap(key *keys.Key) (kept keptRecap) {
	text, err := os.ReadFile(l.Paths.Recap())
	if err != nil || json.Unmarshal(text, &kept) != nil || !hmac.Equal(kept.MAC, kept.macBy(key)) {
		return keptRecap{}
	}
	return kept
}

func (kept keptRecap) macBy(key *keys.Key) []byte {
	kept.MAC = nil
	text, _ := record.Marshal(kept) // strings and numbers always encode
	return key.MAC("audit-logger recap v1\n" + string(text))
}

func stampOf(files []*store.File) string {
	var stamps []byte
	for _, f := range files {
		if info, err := os.Stat(f.Path); err == nil {
			stamps = fmt.Appendln(stamps, info.Name(), info.Size(), info.ModTime().UnixNano())
		}
	}
	return record.Sum(stamps).String()
}
