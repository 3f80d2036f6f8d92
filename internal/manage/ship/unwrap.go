package ship

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"audit-logger/internal/log/record"
)

// maxEscaped is the longest that a line can be inside a JSON string.
const maxEscaped = 6*record.MaxLine + 2

// unwrap calls visit with each text in an engine's output that starts as a
// record does, and its line number. That is a whole line, or a JSON string at
// any depth, so no engine's layout has to be known, and a document may be of any
// size. It never looks inside a record: a tool's output may quote other records.
func unwrap(r io.Reader, visit func(line int, text []byte) error) error {
	in := bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), 64<<10)
	var text []byte
	var err error
	for line := 1; err == nil; line++ {
		if start, _ := in.Peek(len(record.Opening)); string(start) == record.Opening {
			text, err = readLine(in, text[:0])
			if failed := visit(line, bytes.TrimSpace(text)); failed != nil {
				return failed
			}
			continue
		}
		for c := byte(0); c != '\n' && err == nil; {
			if c, err = in.ReadByte(); c != '"' {
				continue
			}
			// A short one may be an attribute, and so a name that someone chose.
			if text, err = readString(in, text[:0]); len(text) > record.MaxString && text[1] == '{' {
				decoded := []byte(record.String(text))
				if len(decoded) > record.MaxString && bytes.HasPrefix(decoded, []byte(record.Opening)) {
					if failed := visit(line, bytes.TrimSpace(decoded)); failed != nil {
						return failed
					}
				}
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// readLine appends the rest of the line, but no more than shows it to be too long for a record.
func readLine(in *bufio.Reader, b []byte) ([]byte, error) {
	for {
		part, err := in.ReadSlice('\n')
		if len(b) <= record.MaxLine {
			b = append(b, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return b, err
		}
	}
}

// readString appends a JSON string, with its quotes, of which the first has been read. The line's end ends it too.
func readString(in *bufio.Reader, b []byte) ([]byte, error) {
	b = append(b, '"')
	for escaped := false; ; {
		c, err := in.ReadByte()
		if err != nil {
			return b, err
		}
		if c == '\n' {
			return b, in.UnreadByte()
		}
		if len(b) < maxEscaped {
			b = append(b, c)
		}
		if c == '"' && !escaped {
			return b, nil
		}
		escaped = c == '\\' && !escaped
	}
}
