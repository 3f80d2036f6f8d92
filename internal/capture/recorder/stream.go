package recorder

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"runtime/debug"
	"sync"

	"audit-logger/internal/host/openclaw"
	"audit-logger/internal/log/record"
)

const (
	// maxBatch is well inside the window of remembered ids, so a batch that is sent again is recognised.
	maxBatch = 256
	// busyBatch is the size from which a commit overlaps the reading of the next
	// batch. Below it a tool call is waiting, and a thread switch would only delay it.
	busyBatch = 8
	// bigEvent is the size from which an event's copies are freed before the next is read.
	bigEvent = 512 << 10
	// sniffSize is how much of an oversized event is kept, to tell what it was.
	sniffSize = 4 << 10
)

// One records the event that is all of in, and writes its reply.
func (r *Recorder) One(in io.Reader, out io.Writer) (Reply, error) {
	raw, err := io.ReadAll(io.LimitReader(in, openclaw.MaxEvent+1))
	if err != nil {
		return Reply{}, err
	}
	size := int64(len(raw))
	if size > openclaw.MaxEvent {
		rest, _ := io.Copy(io.Discard, in)
		raw, size = raw[:sniffSize], size+rest
	}
	b := r.newBatch()
	b.add(raw, size)
	r.finish(b, out)
	r.background.Wait()
	return b.entries[0].reply, nil
}

// Stream records one event a line until in ends, with replies in order. Events
// that have arrived together share one fsync. It goes on if out is closed.
func (r *Recorder) Stream(in io.Reader, out io.Writer) error {
	lines := bufio.NewReaderSize(in, 256<<10)
	var committing sync.WaitGroup
	defer r.background.Wait()
	defer committing.Wait()
	for {
		var b *batch
		var err error
		var largest int64
		for err == nil && (b == nil || len(b.entries) < maxBatch && hasLine(lines)) {
			var raw []byte
			var size int64
			if raw, size, err = readLine(lines); len(bytes.TrimSpace(raw)) == 0 && size <= openclaw.MaxEvent {
				continue
			}
			if b == nil {
				b = r.newBatch()
			}
			b.add(raw, size)
			largest = max(largest, size)
		}
		committing.Wait()
		if b != nil && len(b.entries) < busyBatch {
			r.finish(b, out)
		} else if b != nil {
			committing.Go(func() { r.finish(b, out) })
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if largest > bigEvent {
			debug.FreeOSMemory()
		}
	}
}

func (r *Recorder) finish(b *batch, out io.Writer) {
	r.commit(b)
	var replies []byte
	for i := range b.entries {
		replies = b.entries[i].reply.appendLine(replies)
	}
	_, _ = out.Write(replies) // the sender may be gone, and the records matter more
	r.retain(b.config)
}

// appendLine is by hand because an encoder's first use of a type costs a one-event process more than its signature.
func (r *Reply) appendLine(b []byte) []byte {
	b = record.AppendMember(append(b, '{'), "ok", r.OK)
	for _, m := range [...]record.Fact{
		{Name: "seq", Value: r.Seq}, {Name: "decision", Value: r.Decision}, {Name: "reason", Value: r.Reason},
		{Name: "warning", Value: r.Warning}, {Name: "ship", Value: r.Ship}, {Name: "error", Value: r.Error}, {Name: "retry", Value: r.Retry},
	} {
		if m.Value != "" && m.Value != false && m.Value != int64(0) {
			b = record.AppendMember(append(b, ','), m.Name, m.Value)
		}
	}
	return append(b, '}', '\n')
}

func hasLine(r *bufio.Reader) bool {
	buffered, _ := r.Peek(r.Buffered())
	return bytes.IndexByte(buffered, '\n') >= 0
}

// readLine returns the next line and its size, or only its start if it is over the limit.
func readLine(r *bufio.Reader) (line []byte, size int64, err error) {
	for {
		var part []byte
		part, err = r.ReadSlice('\n')
		more := errors.Is(err, bufio.ErrBufferFull)
		part = bytes.TrimSuffix(part, []byte{'\n'})
		switch size += int64(len(part)); {
		case size > openclaw.MaxEvent:
			line = bytes.Clone(line[:sniffSize])
		default:
			line = append(line, part...)
		}
		if !more {
			return line, size, err
		}
	}
}
