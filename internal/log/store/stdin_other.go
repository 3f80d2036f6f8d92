//go:build !linux

package store

import (
	"bytes"
	"io"
	"os"
	"time"
)

// awaitPipeline cannot look into a pipe here, and leaves the waiting to the reader.
func awaitPipeline(*os.File, func(string)) {}

// peekPipe has to take what it looks at.
func peekPipe(pipe *os.File, wait time.Duration) glimpse {
	read := make(chan []byte, 1)
	go func() {
		start := make([]byte, peekSize)
		n, _ := pipe.Read(start) // an empty pipe is no fault
		read <- start[:n]
	}()
	select {
	case start := <-read:
		return glimpse{start: start, all: io.MultiReader(bytes.NewReader(start), pipe)}
	case <-time.After(wait):
		return glimpse{idle: true}
	}
}
