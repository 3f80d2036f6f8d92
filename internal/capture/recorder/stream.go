package recorder

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"runtime/debug"

	"audit-logger/internal/host"
)

const (
	// maxBatch is how many events are decoded before they are handed on. Two or three batches are in memory at once.
	maxBatch = 24
	// maxCommit is how many events may share an fsync. It is well inside the
	// window of remembered ids, so events that are sent again are recognised.
	maxCommit = 12 * maxBatch
	// commitSize is the bytes of events from which a commit takes no more.
	commitSize = 384 << 10
	// busyBatch is the size from which a commit overlaps the reading of the next
	// batch. Below it a tool call is waiting, and a thread switch would only delay it.
	busyBatch = 8
	// readSize is that of the buffer for the stream.
	readSize = 128 << 10
	// bigBatch is the size from which a batch's copies are freed before the next is read.
	bigBatch = 512 << 10
	// sniffSize is how much of an oversized event is kept, to tell what it was.
	sniffSize = 4 << 10
)

// One records the event that is all of in, and writes its reply.
func (r *Recorder) One(in io.Reader, out io.Writer) (host.Reply, error) {
	r.memory.OneEvent = true
	r.prepare()
	defer r.preparing.Wait()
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
	r.finish(b, nil, out)
	r.background.Wait()
	return b.entries[0].reply, nil
}

// Stream records one event a line until in ends, with replies in order. Events
// that have arrived together share one fsync. It goes on if out is closed.
func (r *Recorder) Stream(in io.Reader, out io.Writer) error {
	lines := bufio.NewReaderSize(in, readSize)
	q := newQueue()
	go func() {
		for b := q.take(); b != nil; b = q.take() {
			q.done(r.finish(b, q, out))
		}
	}()
	defer r.background.Wait()
	defer q.close()
	for {
		b, err := r.readBatch(lines)
		switch {
		case len(b.entries) >= busyBatch || !q.idle():
			q.put(b) // even if it is empty, since a commit may be waiting for it
		case len(b.entries) > 0:
			r.finish(b, nil, out)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if b.size > bigBatch {
			q.wait()
			debug.FreeOSMemory()
		}
	}
}

// readBatch waits for a line, and takes with it those that have arrived. Blank ones give no entry.
func (r *Recorder) readBatch(lines *bufio.Reader) (*batch, error) {
	raw, size, err := readLine(lines)
	b := r.newBatch() // after the wait, during which the settings may have changed
	b.entries = make([]entry, 0, maxBatch)
	for {
		if len(bytes.TrimSpace(raw)) > 0 || size > host.MaxEvent {
			b.add(raw, size)
		}
		arrived := err == nil && hasLine(lines)
		if !arrived || len(b.entries) == maxBatch {
			b.more = arrived && b.size <= bigBatch
			return b, err
		}
		raw, size, err = readLine(lines)
	}
}

// finish commits a batch, with any that follow it in a queue, and replies. It returns how many there were.
func (r *Recorder) finish(first *batch, q *queue, out io.Writer) int {
	batches := r.commit(first, q)
	var replies []byte
	for _, b := range batches {
		for i := range b.entries {
			replies = r.host.AppendReply(replies, b.entries[i].reply)
		}
	}
	_, _ = out.Write(replies) // the sender may be gone, and the records matter more
	r.retain(first.config)
	return len(batches)
}

func hasLine(r *bufio.Reader) bool {
	buffered, _ := r.Peek(r.Buffered())
	return bytes.IndexByte(buffered, '\n') >= 0
}

// readLine returns the next line and its size, or only its start if it is over the limit.
// One that fits is lent from the reader's buffer.
func readLine(r *bufio.Reader) (line []byte, size int64, err error) {
	for {
		var part []byte
		part, err = r.ReadSlice('\n')
		more := errors.Is(err, bufio.ErrBufferFull)
		part = bytes.TrimSuffix(part, []byte{'\n'})
		size += int64(len(part))
		switch {
		case size == int64(len(part)) && !more:
			line = part
		case size > host.MaxEvent:
			line = bytes.Clone(line[:sniffSize])
		default:
			line = append(line, part...)
		}
		if !more {
			return line, size, err
		}
	}
}
