// Package recorder takes events to disk: normalise, judge, redact, seal, append.
package recorder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"

	"audit-logger/internal/action"
	"audit-logger/internal/config"
	"audit-logger/internal/host"
	"audit-logger/internal/judge/policy"
	"audit-logger/internal/log/memory"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// Recorder records events in one log.
type Recorder struct {
	// Warn hears of trouble that belongs to no event.
	Warn func(string)
	// Transcribe, if set, hears of the records of each commit while the log is still locked.
	Transcribe func(cfg *config.Config, log string, written []*record.Envelope) error
	// Retain, if set, prunes and compresses old days, as the config asks, with a writer of its own.
	Retain func(context.Context, *store.Writer, *config.Config) error

	host    host.Host
	app     string // the host's name, unless it is the one that records need not name
	paths   config.Paths
	writer  *store.Writer
	model   *action.Model
	memory  *memory.Memory
	trail   *trail
	gate    *policy.Gate
	version string

	watch    config.Watch
	settings *settings

	retained   string // the day and setting for which retention has run
	background sync.WaitGroup
}

// New returns a recorder of a host's events. Version is ours, for the record of a gateway's start.
func New(h host.Host, writer *store.Writer, model *action.Model, version string) *Recorder {
	paths := config.Paths{Home: writer.Home}
	app := h.Name()
	if app == model.Host(&record.Envelope{}).Name() {
		app = ""
	}
	remembered := memory.New(writer.Home)
	return &Recorder{
		host:    h,
		app:     app,
		Warn:    func(string) {},
		paths:   paths,
		writer:  writer,
		model:   model,
		memory:  remembered,
		trail:   newTrail(paths, remembered),
		gate:    policy.NewGate(paths, model),
		version: version,
		watch:   config.Watch{Path: paths.Config()},
	}
}

// entry is an event on its way.
type entry struct {
	event   *host.Event // nil if it was refused
	level   config.Content
	content []byte
	encoded bool
	reply   host.Reply
}

// batch is the events of one commit.
type batch struct {
	*settings
	host    host.Host
	entries []entry
	largest int64 // the size of its largest event
	written []*record.Envelope
	trouble string // with what follows the commit
}

func (r *Recorder) newBatch() *batch {
	if r.watch.Changed() {
		r.settings = loadSettings(r.watch.Path, r.draft)
	}
	return &batch{settings: r.settings, host: r.host}
}

// add does the part of the work that needs no lock. Size is the event's, of which raw may be only the start.
func (b *batch) add(raw []byte, size int64) {
	b.largest = max(b.largest, size)
	b.entries = append(b.entries, b.read(raw, size))
}

func (b *batch) read(raw []byte, size int64) entry {
	if size > host.MaxEvent {
		const format = "the event has %d bytes, over the limit of 64 MiB: it was recorded without its content"
		return entry{event: host.Oversized(b.host, raw, size), reply: host.Reply{Error: fmt.Sprintf(format, size)}}
	}
	event, err := host.Parse(b.host, raw)
	if err != nil {
		return entry{reply: host.Reply{Error: err.Error()}}
	}
	en := entry{event: event, level: b.config.ContentFor(event.Agent)}
	if !event.Echo {
		b.encode(&en)
	}
	return en
}

func (b *batch) encode(en *entry) {
	if en.encoded {
		return
	}
	var err error
	en.encoded = true
	if en.content, err = b.content(en.event, en.level); err != nil {
		// The envelope is still worth having.
		en.event.Add("withheld", "error")
		en.event.Repair = "the content could not be stored: " + err.Error()
	}
}

// commit stores a batch under one lock and one fsync, and completes its replies.
func (r *Recorder) commit(b *batch) {
	var err error
	if b.hasEvents() {
		r.writer.Encode, r.gate.Label = b.config.EncodeOwn, b.label
		err = r.writer.Update(func(tx *store.Tx) error { return r.store(tx, b) })
	}
	for i := range b.entries {
		en := &b.entries[i]
		switch {
		case en.event == nil:
		case err != nil:
			en.reply = host.Reply{Error: "the event was not recorded: " + err.Error(), Retry: true}
		default:
			en.reply.OK, en.reply.Ship = en.reply.Error == "", b.config.NeedsCompanion()
			en.reply.Warning = strings.Trim(cmp.Or(b.warning, b.trouble)+"; "+en.event.Repair, "; ")
		}
		en.reply.Unjudged = !en.reply.OK && en.event != nil && en.event.MayBeCall() && r.hasPolicy()
	}
}

func (b *batch) hasEvents() bool {
	for i := range b.entries {
		if b.entries[i].event != nil {
			return true
		}
	}
	return false
}

func (r *Recorder) store(tx *store.Tx, b *batch) error {
	r.memory.Begin(tx)
	r.trail.begin(tx, b.settings)
	for i := range b.entries {
		if en := &b.entries[i]; en.event != nil {
			if err := r.append(tx, b, en); err != nil {
				return err
			}
		}
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	r.trail.save()
	if err := r.memory.Save(); err != nil {
		b.trouble = "recorded, but what open runs know was not saved: " + err.Error()
	}
	if r.Transcribe == nil {
		return nil
	}
	if err := r.Transcribe(b.config, tx.Log(), b.written); err != nil {
		b.trouble = "recorded, but the transcript was not written: " + err.Error()
	}
	return nil
}

func (r *Recorder) append(tx *store.Tx, b *batch, en *entry) error {
	e := en.event
	if e.ID != "" {
		if known := tx.WithID(e.ID); known != nil {
			b.answer(en, known)
			return nil
		}
	}
	now := record.Timestamp(tx.Now())
	e.TS = min(cmp.Or(e.TS, now), now)
	// Causes are found by comparing with stored envelopes, so the draft takes its stored form first.
	e.MapStrings(func(s string) string { return b.label(tx, s) })
	if err := r.appendEarlier(tx, b, en); err != nil {
		return err
	}
	if existing, write := e.Resolve(r.memory); !write {
		en.reply.Seq = existing
		return nil
	}
	if err := r.trail.before(e.TS); err != nil {
		return err
	}
	e.Add("app", r.app)
	if e.Event == record.Gateway && e.Action == "start" {
		e.Add("version", r.version)
	}
	if e.Event == record.ToolCall {
		r.judge(tx, e)
		e.Reason = b.label(tx, e.Reason)
	}
	b.encode(en)
	envelope := e.Envelope // a copy, so that the window does not keep the content alive
	if err := tx.Append(&envelope, en.content); err != nil {
		return err
	}
	r.memory.Appended()
	if err := r.gate.Hear(r.memory, &envelope, func() *record.Record { return b.inClear(en, &envelope) }); err != nil {
		b.trouble = "recorded, but the policy's history was not kept: " + err.Error()
	}
	b.answer(en, &envelope)
	b.written = append(b.written, &envelope)
	return nil
}

func (r *Recorder) appendEarlier(tx *store.Tx, b *batch, en *entry) error {
	if en.event.Earlier == nil {
		return nil
	}
	for _, earlier := range en.event.Earlier(r.memory) {
		earlier.TS = en.event.TS
		if err := r.append(tx, b, &entry{event: earlier, level: en.level}); err != nil {
			return err
		}
	}
	return nil
}

// hasPolicy is true also for a folder that cannot be read, which may well hold one.
func (r *Recorder) hasPolicy() bool {
	_, err := os.Lstat(r.paths.Policy())
	return !errors.Is(err, fs.ErrNotExist)
}

// judge shows a policy the arguments whole. Without a policy, narrowed ones are never decoded.
func (r *Recorder) judge(tx *store.Tx, e *host.Event) {
	if e.Narrowed() && !r.hasPolicy() {
		return
	}
	if params, ok := e.WholeParams(); ok {
		r.gate.Judge(tx, r.memory, &e.Envelope, params)
	} else {
		e.Decision, e.Reason = policy.Deny, "the call has over a million values, too many for the policy to judge"
	}
}
