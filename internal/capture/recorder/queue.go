package recorder

import (
	"sync"
	"sync/atomic"
)

// queue takes batches from the goroutine that decodes them to the one that signs and stores them.
type queue struct {
	batches chan *batch
	next    *batch // received, but not for the commit that was open

	open     atomic.Int64 // batches that have no replies yet
	finished sync.WaitGroup
}

func newQueue() *queue { return &queue{batches: make(chan *batch, 1)} }

func (q *queue) put(b *batch) {
	q.open.Add(1)
	q.finished.Add(1)
	q.batches <- b
}

// take waits for the next batch. It returns nil once the queue is closed.
func (q *queue) take() (b *batch) {
	if q.next == nil {
		return <-q.batches
	}
	b, q.next = q.next, nil
	return b
}

// after returns the batch that may share a commit with b, or nil. The log is
// locked meanwhile, so it never waits for the sender. A nil queue has none.
func (q *queue) after(b *batch) *batch {
	if q == nil || !b.more && len(q.batches) == 0 {
		return nil
	}
	q.next = <-q.batches
	if q.next == nil || q.next.settings != b.settings {
		return nil
	}
	return q.take()
}

// done says that some batches have their replies.
func (q *queue) done(batches int) {
	q.open.Add(int64(-batches))
	q.finished.Add(-batches)
}

func (q *queue) idle() bool { return q.open.Load() == 0 }

func (q *queue) wait() { q.finished.Wait() }

func (q *queue) close() {
	close(q.batches)
	q.wait()
}
