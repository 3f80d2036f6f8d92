package chat

import (
	"bufio"
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/goccy/go-json"
)

// pipe talks to the host's plugin in lines of JSON. Each Message gets one receipt before the next is written.
type pipe struct {
	out      *json.Encoder
	receipts chan string
	// waiting is how many events the plugin has been unable to have recorded so far.
	waiting atomic.Int64
}

// fromPlugin is a receipt, or else a report of the plugin's queue.
type fromPlugin struct {
	Error   string `json:"error"`
	Waiting *int64 `json:"waiting"`
}

// listen reads the plugin's lines until it has gone.
func (p *pipe) listen(ctx context.Context, in io.Reader) {
	defer close(p.receipts)
	for lines := bufio.NewScanner(in); lines.Scan(); {
		var line fromPlugin
		if err := json.Unmarshal(lines.Bytes(), &line); err != nil {
			line.Error = "the plugin's receipt is not JSON"
		}
		if line.Waiting != nil {
			p.waiting.Store(*line.Waiting)
			continue
		}
		select {
		case p.receipts <- line.Error:
		case <-ctx.Done():
			return
		}
	}
}

// send waits as long as the channel takes: a message that is given up on may yet arrive, and then arrive twice.
func (p *pipe) send(m Message) error {
	if err := p.out.Encode(m); err != nil {
		return err
	}
	failure, open := <-p.receipts
	switch {
	case !open:
		return io.ErrClosedPipe
	case failure != "":
		return errors.New(failure)
	}
	return nil
}

// Watch sends alerts through the plugin until in ends, or until alerts are off, which its last line then says.
func (l *Log) Watch(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	p := &pipe{out: json.NewEncoder(out), receipts: make(chan string, 1)}
	go func() {
		p.listen(ctx, in)
		cancel()
	}()
	err := l.watch(ctx, p.send, p.waiting.Load)
	switch {
	case errors.Is(err, errOff):
		return p.out.Encode(map[string]bool{"off": true})
	case ctx.Err() != nil:
		return nil
	}
	return err
}
