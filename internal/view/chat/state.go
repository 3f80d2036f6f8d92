package chat

import (
	"os"
	"path/filepath"
	"time"

	"github.com/goccy/go-json"

	"audit-logger/internal/host"
	"audit-logger/internal/judge/review"
	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
)

// state is what has been delivered. It holds no logged text: what is still to be sent is found again in the log.
type state struct {
	// Route is the signed record that is in force.
	Route string `json:"route,omitempty"`
	// Mark is how far all findings have been delivered, and Told names those after it that have been too.
	Mark review.Mark `json:"mark"`
	Told []told      `json:"told,omitempty"`
	// Acks are the signed acknowledgements for good, up to the "seq" AcksRead.
	Acks     []string `json:"acks,omitempty"`
	AcksRead int64    `json:"acks_read,omitempty"`

	Digest time.Time `json:"digest"`
	// Head is the last record that was checked, which the log must go on holding.
	Head string `json:"head,omitempty"`
	// Damage stands for the failure of verify that has been told.
	Damage    string     `json:"damage,omitempty"`
	Farewells []farewell `json:"farewells,omitempty"`
}

// told names one finding.
type told struct {
	Seq  int64  `json:"seq"`
	Rule string `json:"rule"`
}

// farewell is owed to a chat that no longer gets alerts.
type farewell struct {
	Chat host.Chat `json:"chat"`
	Text string    `json:"text"`
	Time time.Time `json:"ts"`
}

func (l *Log) statePath() string { return filepath.Join(l.Paths.Own(), "alerts.json") }

// loadState never fails: without the file, the route comes from the log, and at worst a finding is sent again.
func (l *Log) loadState() (s state) {
	text, err := os.ReadFile(l.statePath())
	if err != nil || json.Unmarshal(text, &s) != nil {
		return state{}
	}
	return s
}

// save goes on after a failure, since a full disk is a time for alerts.
func (w *watcher) save() {
	text, err := record.Marshal(w.state)
	if err == nil {
		err = disk.WriteFile(w.statePath(), append(text, '\n'))
	}
	if err != nil {
		w.Warn("an alert may be sent again after a restart: %v", err)
	}
}
