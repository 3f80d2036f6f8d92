package review

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/goccy/go-json"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// Mark is how far a review has read.
type Mark struct {
	Log  string    `json:"log"`
	Seq  int64     `json:"seq"`
	Time time.Time `json:"ts"`
	// Standing names the damage that has been reported.
	Standing []string `json:"standing,omitempty"`
}

func (m *Mark) moveTo(l *record.Line) {
	m.Log, m.Seq = string(l.Log), l.Seq
	m.Time, _ = record.ParseTime(string(l.TS), time.UTC) // a zero time only widens the next review
}

// End returns the mark at the end of a log, or nil if it is empty.
func End(source store.Source) (*Mark, error) {
	last, err := source.Last()
	if last == nil {
		return nil, err
	}
	m := &Mark{}
	m.moveTo(last)
	return m, nil
}

// LoadMark reads a saved mark. It returns nil if there is none, or if the log
// has been replaced or cut since, because the mark would then hide records.
func LoadMark(path string, source store.Source) (*Mark, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	m := &Mark{}
	if err == nil {
		err = json.Unmarshal(text, m)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w: delete it to start again", path, err)
	}
	end, err := End(source)
	if end == nil || end.Log != m.Log || end.Seq < m.Seq {
		return nil, err
	}
	return m, nil
}

// Save keeps the mark for the next review.
func (m *Mark) Save(path string) error {
	text, err := record.Marshal(m)
	if err != nil {
		return err
	}
	return disk.WriteFile(path, append(text, '\n'))
}
