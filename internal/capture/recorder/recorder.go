// Package recorder takes events to disk: normalise, judge, redact, seal, append.
package recorder

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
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
	preparing  sync.WaitGroup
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
	event   *host.Event // nil if it was refused, and once it is stored
	valid   bool        // it was not refused
	call    bool        // it may be a tool call
	level   config.Content
	content []byte
	encoded bool
	reply   host.Reply
}

// release lets go of all that the reply does not need.
func (en *entry) release() {
	en.reply.Warning = en.event.Repair
	en.event, en.content = nil, nil
}

// batch is events that arrived together, and were read under the same settings.
type batch struct {
	*settings
	host    host.Host
	entries []entry
	size    int64 // of the events
	more    bool  // another batch follows without a wait for the sender
	gated   bool  // there may be a policy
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
	b.size += size
	en := b.read(raw, size)
	en.valid = en.event != nil
	en.call = en.valid && en.event.MayBeCall()
	b.entries = append(b.entries, en)
}

func (b *batch) read(raw []byte, size int64) entry {
	if size > host.MaxEvent {
		const format = "the event has %d bytes, over the limit of 64 MiB: it was recorded without its content"
		return entry{event: host.Oversized(b.host, raw, size), reply: host.Reply{Error: fmt.Sprintf(format, size)}}
	}
	event, err := host.Parse(b.host, raw)
	if err == nil && event.Narrowed() && size <= readSize {
		event, err = host.Parse(b.host, bytes.Clone(raw)) // this one keeps its line, which was only lent
	}
	if err != nil {
		return entry{reply: host.Reply{Error: err.Error()}}
	}
	event.Detach()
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

// commit stores a batch, and those that follow it in a queue, under one lock and one fsync.
// It returns them all, with their replies complete.
func (r *Recorder) commit(first *batch, q *queue) []*batch {
	batches := []*batch{first}
	var err error
	if first.hasEvents() {
		r.preparing.Wait()
		r.writer.Encode, r.gate.Label = first.config.EncodeOwn, first.label
		err = r.writer.Update(func(tx *store.Tx) error {
			r.memory.Begin(tx)
			events, size := 0, int64(0)
			for b := first; b != nil; {
				if err := r.store(tx, b); err != nil {
					return err
				}
				events, size = events+len(b.entries), size+b.size
				if events+maxBatch > maxCommit || size > commitSize {
					break
				}
				if b = q.after(b); b != nil {
					batches = append(batches, b)
				}
			}
			return r.settle(tx, batches)
		})
	}
	for _, b := range batches {
		r.reply(b, err)
	}
	return batches
}

// reply completes a batch's replies, given the commit's error.
func (r *Recorder) reply(b *batch, err error) {
	for i := range b.entries {
		en := &b.entries[i]
		switch {
		case !en.valid:
		case err != nil:
			en.reply = host.Reply{Error: "the event was not recorded: " + err.Error(), Retry: true}
		default:
			en.reply.OK, en.reply.Ship = en.reply.Error == "", b.config.NeedsCompanion()
			en.reply.Warning = strings.Trim(cmp.Or(b.warning, b.trouble)+"; "+en.reply.Warning, "; ")
		}
		en.reply.Unjudged = !en.reply.OK && en.call && r.hasPolicy()
	}
}

func (b *batch) hasEvents() bool {
	return slices.ContainsFunc(b.entries, func(en entry) bool { return en.valid })
}

func (r *Recorder) store(tx *store.Tx, b *batch) error {
	r.trail.begin(tx, b.settings)
	b.gated = r.hasPolicy() // one look serves, since all of the events were sent before it
	for i := range b.entries {
		if en := &b.entries[i]; en.event != nil {
			if err := r.append(tx, b, en); err != nil {
				return err
			}
			en.release()
		}
	}
	return nil
}

// settle makes the batches durable, and then writes what is kept beside the log.
func (r *Recorder) settle(tx *store.Tx, batches []*batch) error {
	if err := tx.Commit(); err != nil {
		return err
	}
	r.trail.save()
	trouble := ""
	if err := r.memory.Save(); err != nil {
		trouble = "recorded, but what open runs know was not saved: " + err.Error()
	}
	var written []*record.Envelope
	for _, b := range batches {
		written = append(written, b.written...)
	}
	if r.Transcribe != nil {
		if err := r.Transcribe(batches[0].config, tx.Log(), written); err != nil {
			trouble = "recorded, but the transcript was not written: " + err.Error()
		}
	}
	for _, b := range batches {
		b.trouble = cmp.Or(trouble, b.trouble)
	}
	return nil
}

func (r *Recorder) append(tx *store.Tx, b *batch, en *entry) error {
	e := en.event
	if e.ID != "" {
		if known := r.memory.WithID(e.ID); known != nil {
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
	if e.Event == record.ToolCall && b.gated {
		r.judge(tx, e)
		e.Reason = b.label(tx, e.Reason)
	}
	b.encode(en)
	envelope := new(e.Envelope) // a copy, so that the window does not keep the content alive
	if err := tx.Append(envelope, en.content); err != nil {
		return err
	}
	r.memory.Appended()
	if b.gated {
		whole := func() *record.Record { return b.inClear(en, envelope) }
		if err := r.gate.Hear(r.memory, envelope, whole); err != nil {
			b.trouble = "recorded, but the policy's history was not kept: " + err.Error()
		}
	}
	b.answer(en, envelope)
	b.written = append(b.written, envelope)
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

// prepare has other cores do what a commit needs, while this one reads and decodes the event.
func (r *Recorder) prepare() {
	for _, work := range []func(){r.writer.Prepare, r.gate.Prepare} {
		r.preparing.Go(func() {
			defer func() { _ = recover() }() // it recurs where the caller can choose the exit code
			work()
		})
	}
}

// judge shows a policy the arguments whole.
func (r *Recorder) judge(tx *store.Tx, e *host.Event) {
	if params, ok := e.WholeParams(); ok {
		r.gate.Judge(tx, r.memory, &e.Envelope, params)
	} else {
		e.Decision, e.Reason = policy.Deny, "the call has over a million values, too many for the policy to judge"
	}
}
