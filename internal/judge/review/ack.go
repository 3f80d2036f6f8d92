package review

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"audit-logger/internal/action"
	"audit-logger/internal/judge"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// agentsCallTime is how long a call of the agent's that has no result may be the one that is running us.
const agentsCallTime = 10 * time.Minute

// ErrByAgent says that an acknowledgement was refused, because it may be the agent's own.
var ErrByAgent = errors.New("the agent cannot acknowledge findings")

// Request asks for findings to be closed.
type Request struct {
	// Seqs name the findings.
	Seqs []int64
	// Rule, if set, leaves open the findings of other rules on the same records.
	Rule string
	// By is who looked. It and Note must be redacted already.
	By, Note string
	// Always also quiets the same action, by the same people, in future.
	Always bool
}

// Acknowledge signs that someone has looked at findings of the state's own log, and returns them.
// It writes all or nothing. The options' times and filter do not matter.
func Acknowledge(ctx context.Context, o Options, w *store.Writer, request Request) ([]*Finding, error) {
	since, err := timeOf(o.Source, slices.Min(request.Seqs))
	if err != nil {
		return nil, err
	}
	o.Source.Since, o.Source.Until, o.Filter = since.Add(-24*time.Hour), time.Time{}, action.Filter{}
	if err := refuseAgent(ctx, o, w.Now()); err != nil {
		return nil, err
	}
	report, err := Run(ctx, o)
	if err != nil {
		return nil, err
	}
	otherRule := func(f *Finding) bool { return request.Rule != "" && f.Rule != request.Rule }
	report.Findings = slices.DeleteFunc(report.Findings, otherRule)
	report.Acknowledged = slices.DeleteFunc(report.Acknowledged, otherRule)
	var chosen []*Finding
	for _, seq := range request.Seqs {
		found, err := report.toClose(seq, request.Always)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, slices.DeleteFunc(found, func(f *Finding) bool { return slices.Contains(chosen, f) })...)
	}
	return chosen, w.Update(func(tx *store.Tx) error {
		for _, f := range chosen {
			if err := appendAck(tx, w, f, request); err != nil {
				return err
			}
		}
		return nil
	})
}

func timeOf(source store.Source, seq int64) (at time.Time, err error) {
	source.Since, source.Until, source.Damaged = time.Time{}, time.Time{}, nil
	reached := func(line []byte) bool {
		own, _ := record.Peek(line)
		return own > 0 && own <= seq
	}
	err = source.Backward(reached, func(r *record.Record) error {
		if r.Seq == seq {
			at = r.Time()
		}
		return store.ErrStop
	})
	if err == nil && at.IsZero() {
		err = fmt.Errorf("the log has no record %d", seq)
	}
	return at, err
}

// toClose returns the findings that show a "seq". If none does, it is the worst that lists it.
func (r *Report) toClose(seq int64, always bool) ([]*Finding, error) {
	lists := func(f *Finding) bool { return slices.Contains(f.Seqs, seq) }
	candidates := r.Findings
	if always {
		candidates = slices.Concat(r.Findings, slices.DeleteFunc(slices.Clone(r.Acknowledged), isAlways))
	}
	found := slices.DeleteFunc(slices.Clone(candidates), func(f *Finding) bool { return f.Seq != seq })
	if i := slices.IndexFunc(candidates, lists); i >= 0 && !slices.Contains(found, candidates[i]) {
		found = append(found, candidates[i])
	}
	found = slices.DeleteFunc(found, func(f *Finding) bool { return f.Rule == damagedLog.id })
	switch {
	case len(found) > 0 && always && !slices.ContainsFunc(found, (*Finding).mayBeQuieted):
		return nil, fmt.Errorf("%s on record %d cannot be quieted for good: acknowledge it once", found[0].Rule, seq)
	case len(found) > 0:
		return found, nil
	case slices.ContainsFunc(r.Findings, lists):
		return nil, fmt.Errorf("record %d is damaged, which only `audit-logger repair` can sign for", seq)
	case slices.ContainsFunc(r.Acknowledged, lists):
		return nil, fmt.Errorf("the finding on record %d has been acknowledged already", seq)
	}
	return nil, fmt.Errorf("record %d has no finding: `audit-logger review --all` lists them", seq)
}

func isAlways(f *Finding) bool { return f.Ack.Always }

func (f *Finding) mayBeQuieted() bool { return f.deed != "" && !alwaysHeard(f.Rule) }

func appendAck(tx *store.Tx, w *store.Writer, f *Finding, request Request) error {
	e := &record.Envelope{Event: record.Ack, Action: ackOnce, Parent: f.Seq, Rule: f.Rule, Reason: request.Note}
	e.Add("by", request.By)
	params := map[string]any{"finding": f.group}
	if request.Always && f.mayBeQuieted() {
		e.Action, params["deed"] = ackAlways, f.deed
	}
	content, err := w.Encode(&record.Content{Params: params})
	if err != nil {
		return err
	}
	if content == nil && e.Action == ackAlways {
		return errors.New("`content: none` keeps the log from saying which action to quiet: use review.silence")
	}
	if err := tx.Append(e, content); err != nil {
		return err
	}
	f.Ack = ackOf(&record.Record{Envelope: *e})
	return nil
}

// Undo takes back an acknowledgement, named by its own "seq" or its finding's.
func Undo(ctx context.Context, source store.Source, w *store.Writer, request Request) (undone []*Ack, err error) {
	all, err := Acks(ctx, source)
	if err != nil {
		return nil, err
	}
	for _, seq := range request.Seqs {
		named := func(a *Ack) bool { return a.Seq == seq || a.Of == seq }
		if !slices.ContainsFunc(all, named) {
			return nil, fmt.Errorf("record %d is no acknowledgement, and has none", seq)
		}
	}
	undone = slices.DeleteFunc(all, func(a *Ack) bool {
		return !slices.Contains(request.Seqs, a.Seq) && !slices.Contains(request.Seqs, a.Of)
	})
	return undone, w.Update(func(tx *store.Tx) error {
		for _, a := range undone {
			e := &record.Envelope{Event: record.Ack, Action: ackUndo, Parent: a.Seq, Rule: a.Rule, Reason: request.Note}
			e.Add("by", request.By)
			if err := tx.Append(e, nil); err != nil {
				return err
			}
		}
		return nil
	})
}

// refuseAgent fails while a call that tampers with this logger may be running. Every call is on disk before it runs.
func refuseAgent(ctx context.Context, o Options, now time.Time) error {
	source := o.Source
	source.Since, source.Damaged = now.Add(-agentsCallTime), nil
	return o.Model.Walk(ctx, source, action.Visitor{Ended: func(a *action.Action) error {
		if outcome := a.Outcome(); a.Result != nil && outcome != record.Running || outcome == record.Blocked {
			return nil
		}
		tampers := func(f judge.Finding) bool { return f.Rule == tamperRule }
		if slices.ContainsFunc(judge.Examine(a).Findings, tampers) {
			return fmt.Errorf("%w, and its call %d may be running this: try again when that has ended", ErrByAgent, a.First.Seq)
		}
		return nil
	}})
}
