package history

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sort"
	"strings"

	"audit-logger/internal/host"
)

// latestFirst puts the part that is next at the end. At the same time, the file that was read first is next.
func latestFirst(a, b part) int {
	return cmp.Or(strings.Compare(b.ts, a.ts), cmp.Compare(b.start, a.start))
}

// merge writes the parts' drafts as records, in the order of their times. Each part keeps its own order.
func merge(ctx context.Context, scratch io.ReaderAt, parts []part, links *linker, to io.Writer) error {
	sort.Slice(parts, func(a, b int) bool { return latestFirst(parts[a], parts[b]) < 0 })
	in, out := bufio.NewReader(nil), bufio.NewWriter(to)
	for len(parts) > 0 && ctx.Err() == nil {
		next := parts[len(parts)-1]
		parts = parts[:len(parts)-1]
		in.Reset(io.NewSectionReader(scratch, next.start, next.end-next.start))
		for next.start < next.end {
			e, content, size, err := readDraft(in)
			if err != nil {
				return err
			}
			next.ts = e.TS
			if len(parts) > 0 && latestFirst(next, parts[len(parts)-1]) < 0 {
				next.ts = strings.Clone(e.TS) // so that the draft is not kept
				at, _ := slices.BinarySearchFunc(parts, next, latestFirst)
				parts = slices.Insert(parts, at, next)
				break
			}
			next.start += size
			if links.link(e) {
				writeRecord(out, e, content)
			}
		}
	}
	return errors.Join(ctx.Err(), out.Flush())
}

func readDraft(in *bufio.Reader) (e *host.Event, content []byte, size int64, err error) {
	fields, err := in.ReadBytes('\n')
	if err != nil {
		return nil, nil, 0, err
	}
	content, err = in.ReadBytes('\n')
	e = &host.Event{}
	err = cmp.Or(err, e.DecodeFields(fields[:len(fields)-1]))
	return e, bytes.TrimSuffix(content, []byte("\n")), int64(len(fields) + len(content)), err
}

// writeRecord leaves an error to Flush.
func writeRecord(out *bufio.Writer, e *host.Event, content []byte) {
	line := e.AppendFields(out.AvailableBuffer())
	if len(content) > 0 {
		line = append(append(line, ','), content...)
	}
	_, _ = out.Write(append(line, "}\n"...))
}
