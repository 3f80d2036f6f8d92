package recorder

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-json"

	"audit-logger/internal/config"
	"audit-logger/internal/log/memory"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

const (
	bookmarkName = "settings"
	// bookmarkLag is how many records a new process may have to read back to reach the bookmark.
	bookmarkLag = 16
)

// trail writes the settings records: one before the first record that a change
// applies to, and one in each day's file while anything is not at its default.
//
// The log alone says what was last stated. A bookmark only spares the search:
// it is sealed and speaks for the log up to one record, so an old one is read
// on from, and without a sound one the search goes back a day.
type trail struct {
	paths  config.Paths
	memory *memory.Memory

	watch      config.Watch // of the policy
	policyText []byte
	settings   *settings
	current    statement

	tx      *store.Tx
	last    *bookmark // nil until this transaction needs it
	unsaved bool
}

// bookmark is what the log had stated as of one record.
type bookmark struct {
	Seq    int64     `json:"seq"`
	ID     string    `json:"id"`
	Stated statement `json:"stated"` // nil if nothing is known
	Day    string    `json:"day"`    // of the statement
}

func newTrail(paths config.Paths, m *memory.Memory) *trail {
	return &trail{paths: paths, memory: m, watch: config.Watch{Path: paths.Policy()}}
}

// begin starts a transaction. The writer hands out the same one again only while nobody else has written.
func (t *trail) begin(tx *store.Tx, s *settings) {
	if tx != t.tx {
		t.tx, t.last = tx, nil
	}
	policyChanged := t.watch.Changed()
	if policyChanged || s != t.settings {
		var hash string
		t.policyText, hash = readPolicy(t.watch.Path)
		t.settings, t.current = s, s.state(tx, t.paths)
		t.current.set(record.SettingPolicy, hash)
	}
}

// before states the settings, if that is due, ahead of a record with the given "ts".
func (t *trail) before(ts string) error {
	if t.last == nil {
		t.last = t.find()
	}
	was, action := t.last.Stated, record.SettingsChanged
	switch {
	case was == nil:
		was, action = t.current, record.SettingsInitial
		t.last.Stated, t.unsaved = statement{}, true
		if len(t.current) == 0 {
			return nil
		}
	case !maps.Equal(was, t.current):
	case len(t.current) > 0 && t.startsFile(dayOf(ts)):
		action = record.SettingsUnchanged
	default:
		return nil
	}
	e := &record.Envelope{TS: ts, Event: record.Settings, Action: action}
	var changed []string
	for _, name := range record.SettingNames {
		e.StateSetting(name, was[name], t.current[name])
		if was[name] != t.current[name] {
			changed = append(changed, name)
		}
	}
	if changed != nil {
		e.Reason = strings.Join(changed, ", ")
		// A backdated event must not take the change out of the period under review.
		for recent := range t.tx.Recent("") {
			e.TS = max(e.TS, recent.TS)
		}
	}
	content, err := t.settings.details(t.policyText)
	if err != nil {
		e.Add("withheld", "error")
	}
	if err := t.append(e, content); err != nil {
		return err
	}
	t.last.Stated, t.last.Day, t.unsaved = t.current, dayOf(e.TS), true
	return nil
}

// startsFile reports whether a record of that day lies in another file than the last statement.
func (t *trail) startsFile(day string) bool {
	return day > t.last.Day || day < t.last.Day && t.last.Day > dayOf(record.Timestamp(t.tx.Now()))
}

func (t *trail) append(e *record.Envelope, content []byte) error {
	if err := t.tx.Append(e, content); err != nil {
		return err
	}
	t.memory.Appended()
	return nil
}

// save must follow the commit.
func (t *trail) save() {
	if t.last == nil || !t.unsaved && t.tx.Seq()-t.last.Seq < bookmarkLag {
		return
	}
	for e := range t.tx.Recent("") {
		t.last.Seq, t.last.ID, t.unsaved = e.Seq, e.ID, false
		break
	}
	if text, err := record.Marshal(t.last); err == nil {
		_ = t.memory.Write(bookmarkName, text) // without it the next process searches
	}
}

// find returns what the log has last stated.
func (t *trail) find() *bookmark {
	mark := &bookmark{}
	if t.tx.Seq() == 0 {
		return mark
	}
	if json.Unmarshal(t.memory.Read(bookmarkName), mark) == nil {
		for e := range t.tx.Recent("") {
			if isStatement(e) {
				mark.Stated, mark.Day = statementOf(e), dayOf(e.TS)
				return mark
			}
			if e.Seq == mark.Seq && e.ID == mark.ID {
				return mark
			}
		}
	}
	t.unsaved = true
	stated, call := t.search()
	switch {
	case stated != nil:
		return &bookmark{Stated: statementOf(&stated.Envelope), Day: dayOf(stated.TS)}
	case mark.Stated != nil:
		return &bookmark{Stated: mark.Stated}
	}
	return &bookmark{Stated: t.shownBy(call)}
}

// search returns the last statement, or else the last tool call. Had the call been recorded
// under other settings than the defaults, its day would hold a statement, so older days are not read.
func (t *trail) search() (stated, call *record.Record) {
	source := store.Source{Dir: t.paths.Logs()}
	found := lastOf(source, record.Settings, record.ToolCall)
	if found == nil || found.Event == record.Settings {
		return found, nil
	}
	source.Since = found.Time().Truncate(config.Day)
	return lastOf(source, record.Settings), found
}

// lastOf returns the newest record of some events, or nil.
func lastOf(source store.Source, events ...string) (found *record.Record) {
	var needles [][]byte
	for _, event := range events {
		needles = append(needles, record.AppendMember(nil, "event", event))
	}
	likely := func(line []byte) bool {
		start := line[:min(len(line), record.MaxString)]
		return slices.ContainsFunc(needles, func(needle []byte) bool { return bytes.Contains(start, needle) })
	}
	// A file that cannot be read must not stop recording: the search ends there.
	_ = source.Backward(likely, func(r *record.Record) error {
		if !r.Sealed || !slices.Contains(events, r.Event) || r.Action == record.SettingsUninstall {
			return nil
		}
		found = r.Clone()
		return store.ErrStop
	})
	return found
}

// shownBy is for a log without a statement: one from before there were any, or one that had the
// defaults. It returns the earlier settings if a call shows that they differed, and else nil.
func (t *trail) shownBy(call *record.Record) statement {
	if call == nil {
		return nil
	}
	was := maps.Clone(t.current)
	if was[record.SettingPolicy] != unreadable {
		was.set(record.SettingPolicy, call.Policy)
	}
	if cfg := t.settings.config; call.Raw("params") != nil {
		was.set(record.SettingEncryption, "")
		if cfg.ContentFor(call.Agent) == config.None {
			was.set(record.SettingStores, "")
		}
	}
	if maps.Equal(was, t.current) {
		return nil
	}
	return was
}

func isStatement(e *record.Envelope) bool {
	return e.Event == record.Settings && e.Action != record.SettingsUninstall
}

func dayOf(ts string) string { return ts[:min(len(ts), len(time.DateOnly))] }

// Uninstalled records that the host's hooks were removed, which a stopped host cannot report.
func (r *Recorder) Uninstalled() error {
	if store.IsEmpty(r.paths.Logs()) {
		return nil
	}
	s := r.newBatch().settings
	r.writer.Encode = s.config.EncodeOwn
	err := r.writer.Update(func(tx *store.Tx) error {
		r.memory.Begin(tx)
		r.trail.begin(tx, s)
		e := &record.Envelope{TS: record.Timestamp(tx.Now()), Event: record.Settings, Action: record.SettingsUninstall}
		e.Add("app", r.app)
		if err := r.trail.before(e.TS); err != nil {
			return err
		}
		return r.trail.append(e, nil)
	})
	if err != nil {
		return fmt.Errorf("recording is removed, but the log does not say so: %w", err)
	}
	return nil
}
