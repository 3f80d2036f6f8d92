package review

import (
	"context"
	"errors"
	"maps"
	"slices"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// maxRecapped bounds the lines of a recap.
const maxRecapped = 20_000

// Recap is all that a review learns from the start of a log, when that lies well before its window: who
// had been seen, what was acknowledged, whether recording was on, and how many records there were.
// It has no logged text, and so not the names that people gave themselves.
type Recap struct {
	// Upto is the last "seq" that it stands for, and Records how many there were.
	Upto    int64 `json:"upto"`
	Records int64 `json:"records"`
	// Heads are signed lines, oldest first.
	Heads []string `json:"heads"`
}

// ErrIrregular says that a recap cannot stand for some files, so that a review must read them.
var ErrIrregular = errors.New("there are damaged or unsealed lines, or too many kinds of them")

// likeness is what the baseline can tell of a record. Of those that are alike, only the first and the last matter.
type likeness struct {
	event, action, app, channel, sender, others string
	owner                                       record.Opt[bool]
	ack                                         int64 // each is of its own kind
}

func likenessOf(r *record.Record) likeness {
	l := likeness{r.Event, r.Action, r.Str("app"), r.Channel, r.Sender, r.AlsoFrom, r.Owner, 0}
	if r.Event == record.Ack {
		l.ack = r.Seq
	}
	return l
}

// Extend returns a recap that also stands for the next files of the log, which end at a "seq".
func (c Recap) Extend(ctx context.Context, paths []string, upto int64) (Recap, error) {
	heads, first, last := map[int64]string{}, map[likeness]int64{}, map[likeness]int64{}
	latest, isRegular := int64(0), true
	take := func(r *record.Record) error {
		line, err := record.Split(r.Line)
		if err != nil || r.Seq <= latest || r.Seq > upto || len(heads) >= maxRecapped {
			return ErrIrregular
		}
		like := likenessOf(r)
		if first[like] == 0 {
			first[like] = r.Seq
		} else if last[like] != first[like] {
			delete(heads, last[like])
		}
		latest, last[like], heads[r.Seq] = r.Seq, r.Seq, string(line.Head())
		if r.Event == record.Ack {
			heads[r.Seq] = string(r.Line) // its content is the sums that name its finding
		}
		return nil
	}
	if err := c.replay(take); err != nil {
		return Recap{}, err
	}
	counted := &census{}
	pick := func(line []byte) bool {
		seq, _ := record.Peek(line)
		return seq <= c.Upto || seq > upto || counted.pick(line)
	}
	source := store.Source{Paths: paths, Damaged: func(store.Place, error) { isRegular = false }}
	err := store.Select(ctx, source, pick, func(r *record.Record) error {
		counted.sealed++
		isRegular = isRegular && r.Seq > c.Upto
		return take(r)
	})
	if err == nil && !isRegular {
		err = ErrIrregular
	}
	longer := Recap{Upto: upto, Records: c.Records + counted.sealed + counted.passedOver.Load()}
	for _, seq := range slices.Sorted(maps.Keys(heads)) {
		longer.Heads = append(longer.Heads, heads[seq])
	}
	return longer, err
}

func (c Recap) replay(visit func(*record.Record) error) error {
	for _, head := range c.Heads {
		r := &record.Record{}
		if r.Decode([]byte(head)) != nil {
			return ErrIrregular
		}
		if err := visit(r); err != nil {
			return err
		}
	}
	return nil
}
