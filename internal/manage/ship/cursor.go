// Package ship sends the log to an OTLP/HTTP endpoint, and checks what is read back from there.
package ship

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	json "github.com/goccy/go-json"

	"audit-logger/internal/config"
	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// settleTime is how long an engine may hold acknowledged records in memory alone. VictoriaLogs takes 5 s.
const settleTime = 15 * time.Second

// place is a record in a chain. Hash is empty where it is not known.
type place struct {
	Log  string `json:"log"`
	Seq  int64  `json:"seq"`
	Hash string `json:"hash,omitempty"`
}

func placeOf(l *record.Line) place { return place{string(l.Log), l.Seq, l.Hash().String()} }

// within reports whether a log that ends in last can still hold the place.
func (p place) within(last *record.Line) bool {
	if p.Seq == 0 || last == nil {
		return p.Seq == 0
	}
	return p.Log == string(last.Log) && (p.Seq < last.Seq || p.Seq == last.Seq && (p.Hash == "" || p == placeOf(last)))
}

// cursor is what one endpoint has acknowledged.
type cursor struct {
	place
	// Rejected is the first record of the earliest batch that the endpoint took only in part.
	Rejected int64 `json:"rejected,omitempty"`
	// The endpoint outlived the records up to Settled by settleTime. Those up
	// to Settling had been acknowledged at SettlingAt.
	Settled    int64     `json:"settled"`
	Settling   int64     `json:"settling"`
	SettlingAt time.Time `json:"settling_at"`

	path string
}

func cursorDir(paths config.Paths) string { return filepath.Join(paths.Own(), "ship") }

// cursorPath gives each endpoint its own cursor, so that a new one gets the whole log.
func cursorPath(paths config.Paths, endpoint *url.URL) string {
	anonymous := *endpoint
	anonymous.User = nil
	return filepath.Join(cursorDir(paths), record.Sum([]byte(anonymous.String())).String()[:16]+".json")
}

var errCursor = errors.New("the cursor is damaged")

// loadCursor returns a usable cursor with errCursor too: one at the start of the log.
func loadCursor(path string) (*cursor, error) {
	c := &cursor{path: path}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	}
	if err == nil && (json.Unmarshal(text, c) != nil || c.Seq < 0) {
		return &cursor{path: path}, fmt.Errorf("%s: %w", path, errCursor)
	}
	return c, err
}

func (c *cursor) save() error {
	text, err := record.Marshal(c)
	if err != nil {
		return err
	}
	return disk.WriteFile(c.path, append(text, '\n'))
}

// advance notes that the records up to end were acknowledged.
func (c *cursor) advance(end place, now time.Time) {
	if now.Sub(c.SettlingAt).Abs() > settleTime {
		c.Settled, c.Settling, c.SettlingAt = c.Settling, max(c.Settling, c.Seq), now
	}
	c.place = end
}

// unsettle goes back over what an engine that went away may have lost, and
// reports whether there is any. It goes over no record twice, or an endpoint
// that fails often would never get to the end.
func (c *cursor) unsettle() bool {
	if c.Settled >= c.Seq {
		return false
	}
	c.Seq, c.Hash, c.Settled, c.Settling = c.Settled, "", c.Seq, c.Seq
	return true
}

// rewind makes seq the next record to send.
func (c *cursor) rewind(seq int64) {
	if seq > c.Seq {
		return
	}
	if c.Rejected >= seq {
		c.Rejected = 0
	}
	c.Seq, c.Hash, c.Settled, c.Settling = seq-1, "", seq-1, seq-1
}

// Shipped returns the "seq" up to which the endpoint has accepted every record
// of the present log. The endpoint is the config's, or else the one that was
// last shipped to. Without either, shipping is false.
func Shipped(paths config.Paths, cfg *config.Config) (seq int64, shipping bool, err error) {
	path, err := activeCursor(paths, cfg)
	if path == "" || err != nil {
		return 0, err != nil, err
	}
	c, err := loadCursor(path)
	if err != nil {
		return 0, true, err
	}
	last, err := store.Source{Dir: paths.Logs()}.Last()
	if err != nil || !c.within(last) {
		return 0, true, err
	}
	if c.Rejected > 0 {
		return min(c.Seq, c.Rejected-1), true, nil
	}
	return c.Seq, true, nil
}

func activeCursor(paths config.Paths, cfg *config.Config) (path string, err error) {
	if err := cfg.Fault(config.ShipSection); err != nil {
		return "", err
	}
	if cfg.Ship.Endpoint != "" {
		endpoint, err := logsURL(cfg.Ship.Endpoint)
		if err != nil {
			return "", err
		}
		return cursorPath(paths, endpoint), nil
	}
	entries, err := os.ReadDir(cursorDir(paths))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	var newest time.Time
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == ".json" && info.ModTime().After(newest) {
			path, newest = filepath.Join(cursorDir(paths), entry.Name()), info.ModTime()
		}
	}
	return path, err
}

// logsURL reads an endpoint of the config or the command line. One without a path gets OTLP's default.
func logsURL(endpoint string) (*url.URL, error) {
	u, err := config.ParseEndpoint(endpoint)
	if err == nil && (u.Path == "" || u.Path == "/") {
		u.Path = "/v1/logs"
	}
	return u, err
}
