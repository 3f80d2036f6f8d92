package repair

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
)

// short is the start of a hash. It only tells authentic records apart: the verifier has the last word.
type short uint64

func shorten(h record.Hash) short { return shortOf(h[:]) }

func shortOf(digits []byte) short {
	n, _ := strconv.ParseUint(string(digits[:16]), 16, 64) // other text matches no record
	return short(n)
}

// link names one record.
type link struct {
	seq  int64
	hash short
}

func linkTo(l *record.Line) link { return link{l.Seq, shorten(l.Hash())} }

// entry is one copy of an authentic record.
type entry struct {
	link
	prev    short
	source  int32
	log     uint16
	content bool
}

// survey is every authentic record that can be found.
type survey struct {
	sources []*source
	entries []entry
	chosen  []entry // one for each "seq", rising

	keys     map[string]ed25519.PublicKey
	logs     []string
	newest   map[string]*record.Line // the authentic record with the highest "seq", by log
	unknown  map[string]*record.Line // the listed line with the lowest "seq" under a key that is not trusted, by log
	lastLog  string                  // of the last authentic line that readers see
	erasures map[link]string         // the "records" of each erase
	struck   verify.SeqSet
	pruned   int64

	run []pending // linked lines, which the signature of the last one covers
}

type pending struct {
	entry
	line *record.Line
}

// maxRun is how many lines one signature is checked for.
const maxRun = 256

// survey reads all sources. See gather for begun.
func (p *Plan) survey(ctx context.Context, begun *beginning) (*survey, error) {
	sources, err := p.gather(begun)
	if err != nil {
		return nil, err
	}
	// The copies of rotations come first, since they bring the later keys.
	handovers := filepath.Join(p.editor.Paths.Logs(), store.HandoverName)
	if _, err := os.Stat(handovers); err == nil {
		sources = slices.Insert(sources, 0, &source{File: &store.File{Path: handovers}, role: outside})
	}
	s := &survey{
		sources:  sources,
		entries:  make([]entry, 0, p.report.Records+maxRun),
		keys:     map[string]ed25519.PublicKey{},
		newest:   map[string]*record.Line{},
		unknown:  map[string]*record.Line{},
		erasures: map[link]string{},
		pruned:   p.report.Pruned,
	}
	for name, signer := range p.report.Trusted {
		s.keys[name] = signer.Public.Key
	}
	for i, source := range sources {
		if err := s.read(ctx, i); err != nil {
			return nil, fmt.Errorf("%s: %w", source.Path, err)
		}
	}
	return s, nil
}

func (s *survey) read(ctx context.Context, index int) (err error) {
	source := s.sources[index]
	source.lines, err = source.eachLine(ctx, math.MaxInt, func(line []byte) error {
		if source.torn(line) {
			source.flawed = true
			return nil
		}
		found, whole := recordsIn(line)
		source.flawed = source.flawed || !whole || padded(line)
		for i := range found {
			s.add(&found[i], index)
		}
		return nil
	})
	s.vouch()
	source.flawed = source.flawed || source.broken || source.found != int64(source.lines) || !source.wellNamed()
	return err
}

// padded reports whether a line has anything but one line feed around it.
func padded(line []byte) bool {
	return len(store.Unpad(line)) != len(line)-1 || line[len(line)-1] != '\n'
}

func (s *source) wellNamed() bool {
	return s.lines == 0 || s.Current() || s.Logrotated() || s.Day() == s.day
}

func (s *survey) add(l *record.Line, source int) {
	e := entry{link: linkTo(l), prev: shortOf(l.Prev), source: int32(source), content: l.Content != nil}
	if n := len(s.run); n > 0 {
		before := s.run[n-1].line
		hash := before.Hash()
		if n == maxRun || !bytes.Equal(l.Prev, hash[:]) || !bytes.Equal(l.Key, before.Key) {
			s.vouch()
		}
	}
	s.run = append(s.run, pending{e, l.Detach()})
}

// vouch keeps the run up to its last good signature, which covers the lines before it through their links.
func (s *survey) vouch() {
	good := len(s.run)
	for good > 0 && !s.authentic(s.run[good-1].line) {
		good--
	}
	for _, p := range s.run[:good] {
		s.keep(p.entry, p.line)
	}
	for _, p := range s.run[good:] {
		lowest := s.unknown[string(p.line.Log)]
		foreign := s.keys[string(p.line.Key)] == nil && s.sources[p.source].role == listed
		// A line with a mere typo in its key is alone in its run.
		if foreign && len(s.run) > 1 && (lowest == nil || p.seq < lowest.Seq) {
			s.unknown[string(p.line.Log)] = p.line
		}
	}
	s.run = s.run[:0]
}

func (s *survey) authentic(l *record.Line) bool {
	key := s.keys[string(l.Key)]
	return key != nil && l.SignedBy(key)
}

func (s *survey) keep(e entry, l *record.Line) {
	source, log := s.sources[e.source], string(l.Log)
	switch string(l.Event) {
	case record.KeyChange:
		if key := verify.Announced(l); key != nil {
			s.keys[record.Fingerprint(key)] = key
		}
	case record.Erase:
		var fields record.Envelope
		if fields.DecodeFields(l.Fields()) == nil && fields.Action == verify.OfContent {
			s.erasures[e.link] = fields.Str("records")
		}
	}
	if source.role == outside && e.seq <= s.pruned {
		return
	}
	if !slices.Contains(s.logs, log) {
		s.logs = append(s.logs, log)
	}
	e.log = uint16(slices.Index(s.logs, log))
	s.entries = append(s.entries, e)
	if newest := s.newest[log]; newest == nil || e.seq > newest.Seq {
		s.newest[log] = l
	}
	if source.role == listed || s.lastLog == "" {
		s.lastLog = log
	}

	day := string(l.TS[:len(time.DateOnly)])
	source.day, source.firstSeq = cmp.Or(source.day, day), cmp.Or(source.firstSeq, e.seq)
	source.flawed = source.flawed || e.seq <= source.lastSeq || day > source.day
	source.lastSeq = e.seq
	source.found++
}

// furthest returns the latest record that is known to have been signed, in the log that writers are adding to.
func (s *survey) furthest(heads []*record.Line) (last *record.Line, err error) {
	heads = slices.DeleteFunc(heads, func(l *record.Line) bool { return !s.authentic(l) })
	log := s.lastLog
	if len(heads) > 0 {
		log = string(heads[0].Log)
	}
	for _, l := range append(heads, s.newest[log]) {
		if l != nil && string(l.Log) == log && (last == nil || l.Seq > last.Seq) {
			last = l
		}
	}
	if last == nil {
		return nil, &Refusal{"no record here is signed by a trusted key: name the log's public keys with --key"}
	}
	return last, nil
}

// unknownFirstKey returns the key that the log starts with, if that is not trusted.
// Its records would all pass for forged, when it is only the public key that is lost.
func (s *survey) unknownFirstKey(log string) string {
	l := s.unknown[log]
	if l == nil || slices.ContainsFunc(s.entries, func(e entry) bool { return s.logs[e.log] == log && e.seq <= l.Seq }) {
		return ""
	}
	return string(l.Key)
}
