package recorder

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"runtime/debug"
	"sync"

	"audit-logger/internal/host"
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
func (r *Recorder) One(in io.Reader, out io.Writer) (host.Reply, error) {
	raw, err := io.ReadAll(io.LimitReader(in, host.MaxEvent+1))
	if err != nil {
		return host.Reply{}, err
	}
	size := int64(len(raw))
	if size > host.MaxEvent {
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
		b, err := r.readBatch(lines)
		committing.Wait()
		switch {
		case b == nil:
		case len(b.entries) < busyBatch:
			r.finish(b, out)
		default:
			committing.Go(func() { r.finish(b, out) })
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if b.largest > bigEvent {
			debug.FreeOSMemory()
		}
	}
}

// readBatch waits for an event, and takes with it those that have arrived. The batch is nil only with an error.
func (r *Recorder) readBatch(lines *bufio.Reader) (*batch, error) {
	var b *batch
	for {
		raw, size, err := readLine(lines)
		blank := len(bytes.TrimSpace(raw)) == 0 && size <= host.MaxEvent
		if !blank {
			if b == nil {
				b = r.newBatch()
			}
			b.add(raw, size)
		}
		if err != nil || b != nil && (len(b.entries) == maxBatch || !hasLine(lines)) {
			return b, err
		}
	}
}

func (r *Recorder) finish(b *batch, out io.Writer) {
	r.commit(b)
	var replies []byte
	for i := range b.entries {
		replies = r.host.AppendReply(replies, b.entries[i].reply)
	}
	_, _ = out.Write(replies) // the sender may be gone, and the records matter more
	r.retain(b.config)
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
		size += int64(len(part))
		if size > host.MaxEvent {
			line = bytes.Clone(line[:sniffSize])
		} else {
			line = append(line, part...)
		}
		if !more {
			return line, size, err
		}
	}
}
