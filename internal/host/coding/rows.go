package coding

import (
	"bytes"
	"encoding/json"
	"iter"
	"os"
	"slices"
	"time"

	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
)

const (
	// WholeTurn is how far back a transcript is read for the start of a turn.
	WholeTurn = 256 << 20
	// Lately is how far for what has just happened.
	Lately = 512 << 10

	firstRead  = 16 << 10
	longestRow = 4 << 20
)

// Backward yields the lines in a transcript's last limit bytes, newest first. It passes over those
// of more than 4 MiB, and yields nothing for a file that cannot be read. A line is only lent.
func Backward(path string, limit int64) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			return
		}
		f, err := os.Open(path)
		if err != nil {
			return
		}
		defer f.Close()
		var rest []byte // the end of a line whose start is not read yet
		for end := info.Size(); end > max(0, info.Size()-limit); {
			size := int(min(end, int64(max(firstRead, len(rest)))))
			end -= int64(size)
			kept := len(rest)
			rest = slices.Grow(rest, size)[:size+kept]
			copy(rest[size:], rest[:kept])
			if _, err := f.ReadAt(rest[:size], end); err != nil {
				return
			}
			lines := bytes.Split(rest, []byte("\n"))
			for _, line := range slices.Backward(lines[1:]) {
				if len(line) > 0 && !yield(line) {
					return
				}
			}
			if rest = rest[:len(lines[0])]; len(rest) > longestRow {
				rest = nil // its start will not be JSON
			}
			if end == 0 && len(rest) > 0 {
				yield(rest)
			}
		}
	}
}

// Decode returns a line of a transcript, or nil if it is no JSON object, as when it is half written.
func Decode(line []byte) host.Object {
	value, _ := record.Unmarshal(bytes.TrimPrefix(line, []byte("\ufeff")))
	row, _ := value.(map[string]any)
	return row
}

// Pick is Decode for some of an object's members. The others, which may hold whole files, are passed over.
func Pick(object []byte, names ...string) host.Object {
	picked := host.Object{}
	whole := record.Walk(object, func(name, value []byte) bool {
		switch at := slices.Index(names, string(name)); {
		case at < 0:
		case value[0] == '"':
			picked[names[at]] = record.String(value)
		case value[0] >= '0' && value[0] <= '9':
			picked[names[at]] = json.Number(value)
		default:
			picked[names[at]], _ = record.Unmarshal(value)
		}
		return true
	})
	if !whole {
		return nil
	}
	return picked
}

// Await asks until the answer is yes, or half a second is over. A transcript lags a little behind the hooks.
func Await(written func() bool) {
	for pause := time.Millisecond; !written() && pause < 300*time.Millisecond; pause *= 2 {
		time.Sleep(pause)
	}
}
