package history

import (
	"bufio"
	"context"
	"errors"

	"audit-logger/internal/capture/recorder"
	"audit-logger/internal/host"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// firstRows is how far into a file a host must have known it for its own.
const firstRows = 20

// drafter writes the drafts of one transcript after another. A draft is two lines: its fields, and its content.
type drafter struct {
	*Reader
	redactor *recorder.Redactor
	out      *bufio.Writer
	written  int64

	parts       []part
	spawns      map[callName]string // the session that a call started
	retold      *retold
	transcripts int
}

// part is the drafts of one transcript that are yet to be merged.
type part struct {
	start, end int64
	ts         string // of the first
}

type callName struct{ session, call string }

// reading is a transcript whose host is known.
type reading struct {
	host.Conversation
	app  string
	read func(host.Object)
}

// recognise returns nil if no host knows the row.
func (r *Reader) recognise(path string, first host.Object) *reading {
	for i, h := range r.Hosts {
		historian, ok := h.(host.Historian)
		if !ok {
			continue
		}
		t := &reading{}
		t.read = historian.OpenTranscript(r.Site, path, first, &t.Conversation)
		if i > 0 {
			t.app = h.Name()
		}
		if t.read != nil {
			return t
		}
	}
	return nil
}

// isTranscript goes by what a file holds. One in a folder must also be named as JSON lines.
func (r *Reader) isTranscript(path string, named bool) bool {
	if !named && !isJSONL(path) {
		return false
	}
	seen := 0
	for row := range rows(path) {
		seen++
		if seen > firstRows || row.Object["sig"] != nil {
			break
		}
		if r.recognise(path, row.Object) != nil {
			return true
		}
	}
	return false
}

func (d *drafter) readFile(ctx context.Context, path string, named bool) error {
	var t *reading
	var faults []row // before the file is known for a transcript
	seen, drafts := 0, part{start: d.written}
	for row := range rows(path) {
		seen++
		if row.err != nil {
			faults = append(faults, row)
		} else if t == nil {
			t = d.recognise(path, row.Object)
		}
		if t != nil || row.line == 0 {
			for _, fault := range faults {
				d.Damaged(store.Place{Path: path, Line: fault.line}, fault.err)
			}
			faults = nil
		}
		if t == nil && seen >= firstRows {
			break
		}
		if t == nil || row.err != nil {
			continue
		}
		t.read(row.Object)
		if err := errors.Join(ctx.Err(), d.write(t, &drafts, store.Place{Path: path, Line: row.line})); err != nil {
			return err
		}
	}
	if t == nil {
		if named && seen > 0 || len(faults) > 0 {
			d.Damaged(store.Place{Path: path}, errors.New("it is no transcript that can be read, so it is left out"))
		}
		return nil
	}
	t.End()
	err := d.write(t, &drafts, store.Place{Path: path})
	d.transcripts++
	if drafts.end > drafts.start {
		d.parts = append(d.parts, drafts)
	}
	return err
}

func (d *drafter) write(t *reading, drafts *part, place store.Place) error {
	for _, e := range t.Take() {
		if e.TS == "" {
			d.Damaged(place, errors.New("neither this line nor an earlier one has a time, so it is left out"))
			return nil
		}
		e.Seq = 1
		e.Add("app", t.app)
		e.Add(record.UnsignedFact, true)
		content, err := d.redactor.Redact(e)
		if err != nil {
			e.Add("withheld", "error")
			d.Damaged(place, err)
		}
		if e.Event == record.ToolResult && e.ChildSession != "" {
			d.spawns[callName{e.Session, e.Call}] = e.ChildSession
		}
		d.retold.note(&t.Conversation, e)
		lines := append(e.AppendFields(d.out.AvailableBuffer()), '\n')
		n, err := d.out.Write(append(append(lines, content...), '\n'))
		if err != nil {
			return err
		}
		d.written += int64(n)
		drafts.end = d.written
		if drafts.ts == "" {
			drafts.ts = e.TS
		}
	}
	return nil
}
