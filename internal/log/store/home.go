package store

import "path/filepath"

// Home is the state folder: where a log lies, with its keys and its head.
type Home struct {
	State string // absolute
}

// Logs is the folder of the log files. The host may keep its own logs there too.
func (h Home) Logs() string { return filepath.Join(h.State, "logs") }

// Own is the folder of everything else that is ours.
func (h Home) Own() string { return filepath.Join(h.State, "audit-logger") }

// Keys is the folder of signing keys.
func (h Home) Keys() string { return filepath.Join(h.Own(), "keys") }

// Head is the file with a recent head.
func (h Home) Head() string { return filepath.Join(h.Own(), "head.json") }
