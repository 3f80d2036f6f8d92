package history

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"audit-logger/internal/host"
	"audit-logger/internal/log/store"
)

// maxRow is the most bytes in a line. Pictures make them large.
const maxRow = 16 << 20

var errRowSize = errors.New("the line is over the limit of 16 MiB, so it is left out")

// row is a line of a transcript, or the reason why it cannot be read. Line is 0 for a fault of the whole file.
type row struct {
	host.Object
	line int
	err  error
}

// rows yields a file's lines, but for blank ones.
func rows(path string) iter.Seq[row] {
	return func(yield func(row) bool) {
		f, err := os.Open(path)
		if err != nil {
			yield(row{err: err})
			return
		}
		defer f.Close()
		text, err := unpack(bufio.NewReader(f))
		if err != nil {
			yield(row{err: err})
			return
		}
		defer text.Close()
		eachRow(bufio.NewReader(transform.NewReader(text, unicode.BOMOverride(transform.Nop))), yield)
	}
}

func unpack(file *bufio.Reader) (io.ReadCloser, error) {
	magic, _ := file.Peek(4) // a shorter file is plain
	switch {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		return gzip.NewReader(file)
	case bytes.Equal(magic, []byte("\x28\xb5\x2f\xfd")):
		decoder, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(32<<20))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return io.NopCloser(file), nil
}

func eachRow(text *bufio.Reader, yield func(row) bool) {
	var line []byte
	for number := 1; ; number++ {
		var err error
		line, err = readLine(text, line[:0])
		next := row{line: number}
		switch trimmed := store.Unpad(line); {
		case len(line) > maxRow:
			next.err = errRowSize
		case len(trimmed) > 0:
			next.Object, next.err = host.ParseRow(trimmed)
		}
		if (next.Object != nil || next.err != nil) && !yield(next) {
			return
		}
		if err != nil {
			if !errors.Is(err, io.EOF) {
				yield(row{err: err})
			}
			return
		}
	}
}

// readLine appends a line, of which it keeps little more than maxRow.
func readLine(text *bufio.Reader, line []byte) ([]byte, error) {
	for {
		part, err := text.ReadSlice('\n')
		if len(line) <= maxRow {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}
