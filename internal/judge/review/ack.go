package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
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
	// Seqs name the findings, one each.
	Seqs []int64
	// Rule, if set, picks among the findings of a record, in place of the gravest.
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
	o.named = request.Seqs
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
	var chosen, signed []*Finding
	for _, seq := range request.Seqs {
		f, err := report.toClose(seq, request.Always)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(chosen, f) {
			chosen, signed = append(chosen, f), append(signed, f.occurrence(seq))
		}
	}
	return chosen, w.Update(func(tx *store.Tx) (err error) {
		for i, f := range chosen {
			if f.Ack, err = appendAck(tx, w, signed[i], request); err != nil {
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

// toClose returns the one finding that a "seq" names: the gravest of which that record is as bad as any.
// The user may have been shown no other, as in an alert, and a worse occurrence may have come since.
func (r *Report) toClose(seq int64, always bool) (*Finding, error) {
	lists := func(f *Finding) bool { return slices.Contains(f.Seqs, seq) }
	candidates := slices.Clone(r.Findings)
	if always {
		candidates = append(candidates, slices.DeleteFunc(slices.Clone(r.Acknowledged), isAlways)...)
		slices.SortStableFunc(candidates, func(a, b *Finding) int { return cmp.Compare(b.Severity, a.Severity) })
	}
	candidates = slices.DeleteFunc(candidates, func(f *Finding) bool { return !lists(f) || f.Rule == damagedLog.id })
	i := slices.IndexFunc(candidates, func(f *Finding) bool { return f.occurrence(seq).rank() == f.rank() })
	switch {
	case i >= 0 && always && !candidates[i].occurrence(seq).mayBeQuieted():
		return nil, fmt.Errorf("%s on record %d cannot be quieted for good: acknowledge it once", candidates[i].Rule, seq)
	case i >= 0:
		return candidates[i], nil
	case len(candidates) > 0:
		f := candidates[0]
		return nil, fmt.Errorf("record %d is worse than %d, and in the same finding (%s): look at it, and acknowledge %[1]d",
			f.Seq, seq, f.Rule)
	case slices.ContainsFunc(r.Findings, lists):
		return nil, fmt.Errorf("record %d is damaged, which only `audit-logger repair` can sign for", seq)
	case slices.ContainsFunc(r.Acknowledged, lists):
		return nil, fmt.Errorf("the finding on record %d has been acknowledged already", seq)
	}
	return nil, fmt.Errorf("record %d has no finding: `audit-logger review --all` lists them", seq)
}

// occurrence returns a finding's occurrence on a record. Of one that it only lists, such as a result, it is its worst.
func (f *Finding) occurrence(seq int64) *Finding {
	if i := slices.IndexFunc(f.named, func(own *Finding) bool { return own.Seq == seq }); i >= 0 {
		return f.named[i]
	}
	return f
}

func isAlways(f *Finding) bool { return f.Ack.Always }

func (f *Finding) mayBeQuieted() bool { return f.deed != "" && !alwaysHeard(f.Rule) }

func appendAck(tx *store.Tx, w *store.Writer, f *Finding, request Request) (*Ack, error) {
	e := &record.Envelope{Event: record.Ack, Action: ackOnce, Parent: f.Seq, Rule: f.Rule, Reason: request.Note}
	e.Add("by", request.By)
	params := map[string]any{"finding": f.group, "rank": strconv.Itoa(f.rank())}
	if request.Always && f.mayBeQuieted() {
		e.Action, params["deed"] = ackAlways, f.deed
	}
	content, err := w.Encode(&record.Content{Params: params})
	if err != nil {
		return nil, err
	}
	if content == nil && e.Action == ackAlways {
		return nil, errors.New("`content: none` keeps the log from saying which action to quiet: use review.silence")
	}
	if err := tx.Append(e, content); err != nil {
		return nil, err
	}
	return ackOf(&record.Record{Envelope: *e}), nil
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
