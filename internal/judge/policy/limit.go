package policy

import (
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
)

// The values of a limit's "scope": which calls share an allowance.
const (
	perTool  = "per_tool"
	perAgent = "per_agent"
	global   = "global"
)

// allowance is one count of calls against a rule's limit.
type allowance struct {
	*limit
	key string
}

func (r *rule) allowance(c *call) allowance {
	key := r.id + "\n" + r.limit.scope + "\n"
	switch r.limit.scope {
	case perTool:
		key += strings.ToLower(c.action.Tool)
	case perAgent:
		key += c.Agent
	}
	return allowance{r.limit, key}
}

// ledger remembers when the calls of each allowance were made. A limit of N is
// reached if the Nth latest call is within the window, so one look-up decides.
type ledger interface {
	// nthLatest returns the time of the call that would make the limit, or the zero time.
	nthLatest(a allowance) (time.Time, error)
	add(a allowance, at time.Time) error
}

func (a allowance) spent(l ledger, now time.Time) (bool, error) {
	if a.calls == 0 {
		return true, nil
	}
	then, err := l.nthLatest(a)
	// Abs, or a call under a clock that was years ahead would hold its place for years.
	return !then.IsZero() && now.Sub(then).Abs() < a.window, err
}

// memoryLedger serves a replay.
type memoryLedger map[string][]time.Time

func (m memoryLedger) nthLatest(a allowance) (then time.Time, _ error) {
	if times := m[a.key]; int64(len(times)) == a.calls {
		then = times[0]
	}
	return then, nil
}

func (m memoryLedger) add(a allowance, at time.Time) error {
	times := m[a.key]
	m[a.key] = append(times[max(0, int64(len(times))+1-a.calls):], at)
	return nil
}

// fileLedger keeps a file of fixed-size entries for each allowance, under the
// writers' lock. The log cannot serve: its arguments are redacted, and a long
// window would mean a long search. Entries are not synced, which would double
// the cost of a call; only a power cut can lose the last few.
type fileLedger struct {
	dir string
	seq int64 // of the call that is being judged
}

// An entry is a call's time in Unix milliseconds, and its "seq".
const entrySize = 16

// with opens an allowance's file and counts its entries.
func (l fileLedger) with(a allowance, use func(f *os.File, entries int64) error) error {
	path := filepath.Join(l.dir, record.Sum([]byte(a.key)).String()[:32])
	f, info, err := disk.Open(path, os.O_RDWR)
	if errors.Is(err, fs.ErrNotExist) {
		if err = disk.MkdirAll(l.dir); err == nil {
			f, info, err = disk.Open(path, os.O_RDWR)
		}
	}
	if err != nil {
		return err
	}
	defer f.Close()
	entries := info.Size() / entrySize
	for ; entries > 0; entries-- {
		_, seq, err := readEntry(f, entries-1)
		if err != nil {
			return err
		}
		// A later entry is of a batch that failed to commit, and so of a call that was blocked.
		if seq < l.seq {
			break
		}
	}
	if entries*entrySize != info.Size() {
		if err := disk.Truncate(path, entries*entrySize); err != nil {
			return err
		}
	}
	return use(f, entries)
}

func readEntry(f *os.File, i int64) (at time.Time, seq int64, err error) {
	var b [entrySize]byte
	_, err = f.ReadAt(b[:], i*entrySize)
	return time.UnixMilli(int64(binary.BigEndian.Uint64(b[:]))), int64(binary.BigEndian.Uint64(b[8:])), err
}

func (l fileLedger) nthLatest(a allowance) (then time.Time, err error) {
	err = l.with(a, func(f *os.File, entries int64) (err error) {
		if entries >= a.calls {
			then, _, err = readEntry(f, entries-a.calls)
		}
		return err
	})
	return then, err
}

func (l fileLedger) add(a allowance, at time.Time) error {
	// Spare entries make rewrites rare, and serve an edit that raises the limit and widens the window.
	const spare = 2048
	var kept []byte
	var path string
	err := l.with(a, func(f *os.File, entries int64) error {
		entry := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(at.UnixMilli())), uint64(l.seq))
		_, err := f.WriteAt(entry, entries*entrySize)
		if keep := a.calls + spare; err == nil && entries >= 2*keep {
			path = f.Name()
			kept, err = io.ReadAll(io.NewSectionReader(f, (entries+1-keep)*entrySize, keep*entrySize))
		}
		return err
	})
	if err != nil || kept == nil {
		return err
	}
	return disk.WriteFile(path, kept)
}
