package memory

import (
	"slices"
	"time"

	"audit-logger/internal/log/record"
)

// survey sorts envelopes, oldest first, by what they belong to.
type survey struct {
	checkpoint int64 // the records up to this "seq" have been surveyed before
	now        time.Time
	cutoffs    map[time.Duration]string

	runs      map[runKey]*run
	sessions  map[string]*session
	jobs      map[string]*record.Envelope // the starts of those that are running
	gateway   *record.Envelope            // the last start
	recording *record.Envelope
}

// runKey names a run. The calls that have no run are taken together, by session.
type runKey struct{ id, session string }

type run struct {
	session string
	lastTS  string
	lastSeq int64
	open    bool

	start, end *record.Envelope
	spawns     []*record.Envelope // what says whose subagent it is
	inputs     []*record.Envelope // one for each person who joined
	calls      []*record.Envelope // those without a result, and their approvals
	records    []*record.Envelope
}

type session struct {
	last    *record.Envelope
	run     *run               // the one that was last at work
	waiting []*record.Envelope // messages that nothing has taken up
}

func newSurvey(checkpoint int64, now time.Time) *survey {
	return &survey{
		checkpoint: checkpoint,
		now:        now,
		cutoffs:    map[time.Duration]string{},
		runs:       map[runKey]*run{},
		sessions:   map[string]*session{},
		jobs:       map[string]*record.Envelope{},
	}
}

func isGatewayStart(e *record.Envelope) bool { return e.Event == record.Gateway && e.Action == "start" }

func (s *survey) add(e *record.Envelope) {
	switch {
	case isGatewayStart(e):
		s.gateway = e
	case e.Event == record.Recording:
		s.recording = e
	case e.Event == record.Cron && e.Action == "started":
		s.jobs[e.Job] = e
	case e.Event == record.Cron && e.Action == "finished":
		delete(s.jobs, e.Job)
	}
	if e.ChildRun != "" {
		s.runOf(runKey{id: e.ChildRun}).addSpawn(e)
	}
	var r *run
	switch {
	case e.Run != "":
		r = s.runOf(runKey{id: e.Run})
	case e.Event == record.ToolCall, e.Event == record.ToolResult, e.Event == record.Approval:
		r = s.runOf(runKey{session: e.Session})
	}
	if r != nil {
		r.add(e)
	}
	if e.Session != "" {
		s.addToSession(e, r)
	}
}

func (s *survey) runOf(key runKey) *run {
	if s.runs[key] == nil {
		s.runs[key] = &run{}
	}
	return s.runs[key]
}

func (r *run) addSpawn(e *record.Envelope) {
	r.lastTS, r.lastSeq = max(r.lastTS, e.TS), e.Seq
	r.spawns = newest(append(r.spawns, e), maxSpawnRecords)
	r.open = r.end == nil && e.Action != "ended"
}

func (r *run) add(e *record.Envelope) {
	r.lastTS, r.lastSeq = max(r.lastTS, e.TS), e.Seq
	r.records = append(r.records, e)
	switch e.Event {
	case record.RunStart:
		r.start, r.end, r.open, r.session = e, nil, true, e.Session
	case record.RunInput:
		r.inputs = slices.DeleteFunc(r.inputs, func(old *record.Envelope) bool {
			return old.Sender == e.Sender && old.Source == e.Source
		})
		r.inputs = newest(append(r.inputs, e), maxPeople)
	case record.ToolCall:
		r.calls = newest(append(r.calls, e), maxOpenCalls)
		r.end, r.open, r.session = nil, true, e.Session
	case record.Approval:
		if slices.ContainsFunc(r.calls, func(call *record.Envelope) bool { return call.Seq == e.Parent }) {
			r.calls = append(r.calls, e)
		}
	case record.ToolResult:
		r.calls = slices.DeleteFunc(r.calls, func(old *record.Envelope) bool {
			return old.Seq == e.Parent || old.Event == record.Approval && old.Parent == e.Parent
		})
	case record.LLMEnd, record.AgentError:
		r.end, r.open = e, false
	}
}

func (s *survey) addToSession(e *record.Envelope, r *run) {
	if s.sessions[e.Session] == nil {
		s.sessions[e.Session] = &session{}
	}
	in := s.sessions[e.Session]
	in.last = e
	if e.Run != "" && (e.Event == record.RunStart || e.Event == record.ToolCall) {
		in.run = r
	}
	if e.Seq > s.checkpoint { // an earlier record has taken its message already
		in.takeUp(e)
	}
	if e.Event == record.UserMessage || e.Event == record.Command {
		in.wait(e)
	}
}

// takeUp drops the message that a record answers. One sender's messages are taken in order, so older ones go too.
func (in *session) takeUp(e *record.Envelope) {
	untied := e.Event == record.RunStart && e.Parent == 0
	at := slices.IndexFunc(in.waiting, func(message *record.Envelope) bool {
		return message.Seq == e.Parent || untied && message.Sender == e.Sender
	})
	if at < 0 {
		return
	}
	taken := in.waiting[at]
	in.waiting = slices.DeleteFunc(in.waiting, func(message *record.Envelope) bool {
		passedOver := message.Seq < taken.Seq && message.Sender == taken.Sender
		return message == taken || passedOver && taken.Event != record.Command // a command does not wait its turn
	})
}

// wait adds a message. A sender who has too many waiting loses the oldest, and nobody else does.
func (in *session) wait(e *record.Envelope) {
	var theirs []int
	for i, message := range in.waiting {
		if message.Sender == e.Sender {
			theirs = append(theirs, i)
		}
	}
	if len(theirs) >= maxWaiting {
		in.waiting = slices.Delete(in.waiting, theirs[0], theirs[0]+1)
	}
	in.waiting = newest(append(in.waiting, e), maxWaiting*maxPeople)
}

func newest(records []*record.Envelope, n int) []*record.Envelope {
	return records[max(0, len(records)-n):]
}
