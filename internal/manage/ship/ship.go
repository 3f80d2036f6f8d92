package ship

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"time"

	"github.com/gofrs/flock"

	"audit-logger/internal/config"
	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/store"
)

const (
	// maxTries is how often a shipper that does not follow sends one batch.
	maxTries = 5
	// farewell is how long a shipper that was told to stop goes on sending.
	farewell = 3 * time.Second
	// maxNotes keeps a damaged file from flooding the gateway's log.
	maxNotes = 20
)

// ErrBusy says that the state folder already has a shipper.
var ErrBusy = errors.New("another `ship` is running on this state folder: " +
	"the plugin runs one while ship.endpoint is set")

// Shipper sends a state folder's log. Delivery is at least once.
type Shipper struct {
	Paths config.Paths
	// Settings returns the settings as they stand. A follower calls it again
	// when the config changes, and ends without an error on ErrNoEndpoint.
	Settings func() (*Settings, error)
	// Follow keeps sending new records, and retrying, until Stop is closed.
	Follow bool
	// Stop asks for one last, brief attempt to send what is left.
	Stop <-chan struct{}
	// From, if above 0, is a "seq" from which to send again.
	From int64
	// Pace is the time between a follower's batches, and the first retry's wait. The default is a second.
	Pace time.Duration

	Note     func(format string, args ...any)
	Progress func(read, total int64)

	watch    config.Watch
	stale    bool // the config has changed since client was made
	client   *client
	cursor   *cursor
	result   Result
	failures int // in a row
	noted    map[string]bool
}

// Result is what a run did.
type Result struct {
	Endpoint string `json:"endpoint"`
	Sent     int64  `json:"sent"`
	// Rejected is how many of those the endpoint said that it dropped.
	Rejected int64 `json:"rejected"`
	// Seq is the last record that the endpoint has acknowledged, in this run or an earlier one.
	Seq int64 `json:"seq"`
}

func (s *Shipper) source() store.Source { return store.Source{Dir: s.Paths.Logs()} }

// Run ships the log. If the endpoint is at fault, the error is a *Failure.
func (s *Shipper) Run(ctx context.Context) (Result, error) {
	s.watch, s.noted, s.Pace = config.Watch{Path: s.Paths.Config()}, map[string]bool{}, cmp.Or(s.Pace, time.Second)
	// Bad settings are reported at once, not after the wait for the lock.
	if _, err := s.Settings(); err != nil {
		return s.result, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-s.Stop:
			time.AfterFunc(farewell, cancel)
		case <-ctx.Done():
		}
	}()
	lock, err := s.lock(ctx)
	if lock == nil {
		return s.result, err
	}
	defer func() { _ = lock.Unlock() }()

	err = s.ship(ctx)
	if s.cursor != nil {
		s.client.http.CloseIdleConnections()
		s.result.Endpoint, s.result.Seq = s.client.Endpoint(), s.cursor.Seq
	}
	if errors.Is(err, ErrNoEndpoint) {
		return s.result, nil
	}
	return s.result, err
}

// lock makes this the state folder's one shipper. A follower waits for its turn: gateways overlap at a restart.
func (s *Shipper) lock(ctx context.Context) (*flock.Flock, error) {
	lock, err := disk.NewLock(filepath.Join(cursorDir(s.Paths), ".lock"))
	if err != nil {
		return nil, err
	}
	for waited := 0; ; waited++ {
		locked, err := lock.TryLock()
		switch {
		case err != nil:
			return nil, err
		case locked:
			return lock, nil
		case !s.Follow:
			return nil, ErrBusy
		case waited == 5:
			s.Note("waiting for another `ship` on this state folder to end")
		}
		s.pause(ctx, s.Pace)
		if s.stopping() || ctx.Err() != nil {
			return nil, nil //nolint:nilerr // told to stop, while the other one does the work
		}
	}
}

// configure takes up the settings as they stand, and their endpoint's cursor.
func (s *Shipper) configure() error {
	s.watch.Changed()
	settings, err := s.Settings()
	if err != nil {
		return err
	}
	for _, warning := range settings.warnings {
		s.noteOnce("%s", warning)
	}
	c, err := loadCursor(cursorPath(s.Paths, settings.endpoint))
	if errors.Is(err, errCursor) {
		s.Note("%v, so the whole log is sent again", err)
	} else if err != nil {
		return err
	}
	if s.client != nil {
		s.client.http.CloseIdleConnections()
	}
	s.client, s.cursor = newClient(settings), c
	if s.From > 0 {
		c.rewind(s.From)
		s.From = 0
	}
	// Saved before anything is sent, so that retention waits even for an endpoint that was never up.
	return c.save()
}

// reload reports whether the config has been edited to other settings, or to none.
func (s *Shipper) reload() bool {
	if s.stale || !s.watch.Changed() {
		return s.stale
	}
	if edited, err := s.Settings(); err == nil || errors.Is(err, ErrNoEndpoint) {
		s.stale = !reflect.DeepEqual(edited, s.client.Settings)
	} else {
		s.noteOnce("shipping goes on with the earlier settings: %v", err)
	}
	return s.stale
}

func (s *Shipper) ship(ctx context.Context) error {
	for s.stale = true; ; {
		if s.reload() {
			if err := s.configure(); err != nil {
				return err
			}
			s.stale = false
		}
		last := s.stopping()
		err := (&pass{Shipper: s, ctx: ctx}).run(s.Follow && !last)
		failure, failed := errors.AsType[*Failure](err)
		switch {
		case ctx.Err() != nil && s.Follow:
			return nil // told to stop: the cursor has the rest
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, errRestart):
		case errors.Is(err, errRewritten):
			s.Note("the log no longer holds record %d as it was shipped: it was cut, rewritten or replaced. "+
				"All of it is sent again, and `audit-logger ship verify` shows what changed", s.cursor.Seq)
			s.cursor = &cursor{path: s.cursor.path}
			if err := s.cursor.save(); err != nil {
				return err
			}
			s.pause(ctx, s.Pace)
		case failed && failure.transient:
			if failure.gone && s.cursor.unsettle() {
				if err := s.cursor.save(); err != nil {
					return err
				}
			}
			s.failures++
			if last || !s.Follow && s.failures == maxTries {
				return err
			}
			s.backOff(ctx, failure)
		default:
			return err
		}
	}
}

// backOff waits twice as long after each failure, with jitter, or as long as the server asked.
func (s *Shipper) backOff(ctx context.Context, failure *Failure) {
	if s.failures == 1 {
		s.Note("%v; trying again", failure)
	}
	ceiling := s.Pace << min(s.failures-1, 4)
	// In steps, so that a corrected endpoint does not wait out the wrong one's time.
	for until := time.Now().Add(max(failure.wait, ceiling/2+rand.N(ceiling/2))); time.Now().Before(until); {
		s.pause(ctx, min(time.Until(until), s.Pace))
		if ctx.Err() != nil || s.stopping() || s.reload() {
			return
		}
	}
}

func (s *Shipper) recovered() {
	if s.failures > 0 && s.Follow {
		s.Note("%s is taking records again", s.client.Endpoint())
	}
	s.failures = 0
}

func (s *Shipper) pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-s.Stop:
	case <-ctx.Done():
	}
}

func (s *Shipper) stopping() bool {
	select {
	case <-s.Stop:
		return true
	default:
		return false
	}
}

func (s *Shipper) noteOnce(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !s.noted[text] && len(s.noted) < maxNotes {
		s.noted[text] = true
		s.Note("%s", text)
	}
}
