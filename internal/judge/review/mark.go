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

// moveTo takes the mark on to a sealed record.
func (m *Mark) moveTo(r *record.Record) {
	if m.Log == "" {
		line, _ := record.Split(r.Line) // it is sealed
		m.Log = string(line.Log)
	}
	m.Seq, m.Time = r.Seq, r.Time()
}

// End returns the mark at the end of a log, or nil if it is empty.
func End(source store.Source) (*Mark, error) {
	last, err := source.Last()
	if last == nil {
		return nil, err
	}
	at, _ := record.ParseTime(string(last.TS), time.UTC) // a zero time only widens the next review
	return &Mark{Log: string(last.Log), Seq: last.Seq, Time: at}, nil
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
