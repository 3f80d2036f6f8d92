package amend

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/klauspost/compress/gzip"

	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// ErrMoved says that a rotation or gzip took a file away while it was rewritten.
var ErrMoved = errors.New("the file was moved while it was rewritten: run the command again")

// An Edit returns what a line becomes. The line has its number, from 1, and any line feed.
type Edit func(number int64, line []byte) []byte

// EditLines copies r to w through change. It returns how many bytes of whole
// lines it read. A last line without a line feed is left out, unless toEnd.
func EditLines(ctx context.Context, w io.Writer, r io.Reader, toEnd bool, change Edit) (read int64, err error) {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 64<<10), record.MaxLine+1)
	lines.Split(func(data []byte, end bool) (int, []byte, error) {
		if n := bytes.IndexByte(data, '\n') + 1; n > 0 {
			return n, data[:n], nil
		}
		if len(data) > record.MaxLine || end && toEnd && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	// A line over the limit comes in pieces, and is copied as it is.
	for number, long := int64(1), false; lines.Scan(); {
		line := lines.Bytes()
		read += int64(len(line))
		piece := len(line) > record.MaxLine && line[len(line)-1] != '\n'
		if !long && !piece {
			line = change(number, line)
		}
		if _, err := w.Write(line); err != nil {
			return 0, err
		}
		long = piece
		if !long {
			number++
		}
		if number%1024 == 0 && ctx.Err() != nil {
			return 0, ctx.Err()
		}
	}
	return read, lines.Err()
}

// checkTwin refuses a file that gzip is still working on: when it is done it
// would delete the rewritten file, and keep the text that was to go.
func checkTwin(f *store.File) error {
	if f.Twin == "" {
		return nil
	}
	twin, err := disk.OpenRead(f.Twin)
	if err != nil {
		return err
	}
	defer twin.Close()
	unzipped, err := gzip.NewReader(twin)
	if err == nil {
		_, err = io.Copy(io.Discard, unzipped)
	}
	if err != nil {
		return fmt.Errorf("%s is not a whole archive: wait for gzip to finish, or delete it", f.Twin)
	}
	return nil
}

// Rewrite passes a file through change, and its gzipped twin too. The twin
// goes first, so that after a crash the file itself shows that work is left.
func (ed *Editor) Rewrite(ctx context.Context, f *store.File, change Edit) error {
	if err := checkTwin(f); err != nil {
		return err
	}
	if f.Twin != "" {
		if err := ed.replace(ctx, f, f.Twin, change); err != nil {
			return err
		}
	}
	return ed.replace(ctx, f, f.Path, change)
}

// replace gives target the edited lines of f. Nearly all of it happens while writers go on.
func (ed *Editor) replace(ctx context.Context, f *store.File, target string, change Edit) error {
	// Under the lock no commit is half done, so no whole line within this size will be taken back.
	var before fs.FileInfo
	err := ed.Paths.HoldWriters(func() (err error) {
		before, err = disk.Identify(f.Path)
		return err
	})
	if err != nil {
		return err
	}
	source, err := f.Open()
	if err != nil {
		return err
	}
	// Closed last, so that freeing a large file's blocks does not happen under the lock.
	defer source.Close()
	var from io.Reader = source
	if f.Current() {
		from = io.LimitReader(source, before.Size())
	}

	zipped := filepath.Ext(target) == ".gz"
	// Replacing a link to a day on another disk would leave the text there.
	if target, err = filepath.EvalSymlinks(target); err != nil {
		return err
	}
	draft, err := disk.NewDraft(target)
	if err != nil {
		return err
	}
	defer draft.Discard()
	copied, err := fillDraft(ctx, draft, zipped, from, !f.Current(), change)
	if err == nil {
		err = draft.Sync()
	}
	if err != nil {
		return err
	}
	if runtime.GOOS == "windows" { // an open file cannot be replaced there
		_ = source.Close()
	}
	return ed.Paths.HoldWriters(func() error {
		now, err := disk.Identify(f.Path)
		if err != nil || !os.SameFile(before, now) || gainedTwin(f) {
			return ErrMoved
		}
		if f.Current() && now.Size() > copied {
			if err := appendRest(draft, f.Path, copied); err != nil {
				return err
			}
		}
		return draft.Publish()
	})
}

// gainedTwin reports whether gzip has started on a file since it was listed.
func gainedTwin(f *store.File) bool {
	_, err := os.Stat(f.Path + ".gz")
	return err == nil && f.Twin == "" && !f.Current()
}

func fillDraft(
	ctx context.Context, draft io.Writer, zipped bool, from io.Reader, toEnd bool, change Edit,
) (read int64, err error) {
	buffered := bufio.NewWriterSize(draft, 128<<10)
	if zipped {
		z := gzip.NewWriter(buffered)
		if read, err = EditLines(ctx, z, from, toEnd, change); err == nil {
			err = z.Close()
		}
	} else {
		read, err = EditLines(ctx, buffered, from, toEnd, change)
	}
	if err == nil {
		err = buffered.Flush()
	}
	return read, err
}

// appendRest adds what writers appended meanwhile.
func appendRest(draft io.Writer, path string, offset int64) error {
	f, err := disk.OpenRead(path)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = io.Copy(draft, io.NewSectionReader(f, offset, 1<<62))
	return err
}
