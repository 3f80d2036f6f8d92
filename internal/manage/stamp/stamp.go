// Package stamp has an RFC 3161 authority co-sign the log's head, and keeps its token as a record.
//
// It never runs in the recorder, and holds no writer's lock while it waits for the authority.
package stamp

import (
	"context"
	"errors"
	"fmt"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/config"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
)

// ErrNoAuthority says that the config names none.
var ErrNoAuthority = errors.New("no time-stamp authority is set: give the config a timestamp.url")

var errEmpty = errors.New("there is no record to stamp")

// Stamper stamps one state folder's log. It is for one goroutine.
type Stamper struct {
	Writer *store.Writer
	// Model and Note are needed only to stamp by itself.
	Model *action.Model
	Note  func(format string, args ...any)
	// Pace is how often the log is looked at. The default is a quarter of a second.
	Pace time.Duration
}

// Receipt says what was stamped.
type Receipt struct {
	HeadSeq int64
	Time    time.Time // the authority's
	Seq     int64     // of the record that keeps the token
}

func (s *Stamper) paths() config.Paths { return config.Paths{Home: s.Writer.Home} }

func (s *Stamper) source() store.Source { return store.Source{Dir: s.Writer.Home.Logs()} }

// settings returns the config, if it names an authority.
func settings(paths config.Paths) (*config.Config, error) {
	cfg, err := config.Load(paths.Config(), config.TimestampSection)
	if err == nil && cfg.Timestamp.URL == "" {
		return nil, ErrNoAuthority
	}
	return cfg, err
}

// Stamp has the head stamped now. If the authority is at fault, the error is a *Failure.
func (s *Stamper) Stamp(ctx context.Context) (Receipt, error) {
	cfg, err := settings(s.paths())
	if err != nil {
		return Receipt{}, err
	}
	authority, err := newAuthority(s.paths(), cfg.Timestamp)
	if err != nil {
		return Receipt{}, err
	}
	s.Writer.Encode = cfg.EncodeOwn
	head, err := s.head()
	if err != nil {
		return Receipt{}, err
	}
	token, at, err := authority.ask(ctx, head.Hash())
	if err != nil {
		return Receipt{}, err
	}
	kept := verify.TokenRecord(verify.HeadOf(head), at, token)
	err = s.Writer.Update(func(tx *store.Tx) error {
		if since := tx.Seq() - head.Seq; tx.Log() != string(head.Log) || since < 0 || since >= verify.TokenReach {
			return fmt.Errorf("the log moved too far from record %d while that was being stamped", head.Seq)
		}
		return tx.Append(kept, nil)
	})
	return Receipt{head.Seq, at, kept.Seq}, err
}

// head returns the record that the next will link to. It is read as a writer,
// because a token for a line that is torn, forged or taken back would fail for ever.
func (s *Stamper) head() (head *record.Line, err error) {
	if store.IsEmpty(s.Writer.Home.Logs()) {
		return nil, errEmpty
	}
	err = s.Writer.Update(func(tx *store.Tx) error {
		if err := tx.Commit(); err != nil {
			return err
		}
		head, err = s.source().Last()
		if err == nil && (head == nil || head.Seq != tx.Seq()) {
			return errEmpty
		}
		return err
	})
	return head, err
}
