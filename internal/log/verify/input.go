package verify

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"time"

	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
)

// chunkSize is large, since the last signature of each chunk is checked.
const chunkSize = 1 << 20

// input is what one pass reads, worked out from the options.
type input struct {
	State   store.Home
	Partial bool

	source   store.Source
	folders  []string      // in which every file's name is checked
	files    []*store.File // of the chain, in those folders
	older    []*store.File // adopted files
	evidence []*store.File // what repairs have set aside
	strays   []string      // named like the log's files, and not read
	ranged   bool          // earlier days are skipped

	publics   []keys.Public
	handovers []*record.Line
	heads     []Head // by "seq"
	headPath  string
}

func newInput(o Options) (*input, error) {
	in := &input{State: o.State, Partial: o.Partial, publics: o.Keys, heads: slices.Clone(o.Heads)}
	sort.Slice(in.heads, func(a, b int) bool { return in.heads[a].Seq < in.heads[b].Seq })
	in.source = store.Source{Stdin: o.Source.Stdin, Progress: o.Source.Progress, ChunkSize: chunkSize}
	if len(o.Source.Paths) == 0 {
		in.source.Dir = cmp.Or(o.Source.Dir, o.State.Logs())
		return in, in.addFolder(in.source.Dir)
	}
	firsts := map[string]int64{}
	for _, path := range o.Source.Paths {
		info, err := os.Stat(path)
		f, known := &store.File{Path: path}, len(in.files)
		switch {
		case path == store.Stdin:
			err = nil
		case err != nil:
		case info.IsDir():
			err = in.addFolder(path)
			if err == nil && store.IsEmpty(path) {
				continue
			}
			if len(in.files) > known {
				firsts[path] = in.files[known].First
			}
		case f.Name() == HandoverName:
			if err := in.addHandovers(path); err != nil {
				return nil, err
			}
			continue
		case f.Evidence():
			in.evidence = append(in.evidence, f)
			continue
		case f.Legacy():
			in.older = append(in.older, f)
		case info.Mode().IsRegular():
			if first := f.FirstLine(); first != nil {
				firsts[path] = first.Seq
			}
		}
		if err != nil {
			return nil, err
		}
		in.source.Paths = append(in.source.Paths, path)
	}
	// A shell sorts "audit-DAY.1.jsonl" before "audit-DAY.jsonl".
	if len(firsts)+len(in.older) >= len(in.source.Paths) {
		slices.SortStableFunc(in.source.Paths, func(a, b string) int { return cmp.Compare(firsts[a], firsts[b]) })
	}
	return in, nil
}

func (in *input) addFolder(dir string) error {
	files, err := store.List(dir)
	if err != nil {
		return err
	}
	in.folders = append(in.folders, filepath.Clean(dir))
	for _, f := range files {
		if f.Legacy() {
			in.older = append(in.older, f)
		} else {
			in.files = append(in.files, f)
		}
	}
	folder, _ := store.ReadFolder(filepath.Clean(dir)) // List has reported an error
	in.evidence = append(in.evidence, folder.Evidence...)
	for _, f := range folder.Strays {
		in.strays = append(in.strays, f.Path)
	}
	// A state folder, or a copy of one, has its head next door. An export has it inside.
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if state := (store.Home{State: filepath.Dir(absolute)}); state.Logs() == absolute {
		in.headPath = state.Head()
	}
	if _, err := os.Stat(in.headPath); err != nil {
		in.headPath = filepath.Join(dir, HeadName)
	}
	return in.addHandovers(filepath.Join(dir, HandoverName))
}

func (in *input) addHandovers(path string) error {
	lines, err := readHandovers(path)
	in.handovers = append(in.handovers, lines...)
	slices.SortStableFunc(in.handovers, bySeq)
	return err
}

// listed reports whether f was found in a folder, and so must have a log's name.
func (in *input) listed(f *store.File) bool {
	return slices.Contains(in.folders, filepath.Dir(f.Path))
}

// isOwnLog reports whether the state folder's own log is being read.
func (in *input) isOwnLog() bool {
	own, err := os.Stat(in.State.Logs())
	return err == nil && slices.ContainsFunc(in.folders, func(dir string) bool {
		info, err := os.Stat(dir)
		return err == nil && os.SameFile(own, info)
	})
}

// narrow skips the days before since, but for one: the link out of it shows that the range's first day is there.
func (c *chain) narrow(since time.Time) {
	files := slices.DeleteFunc(slices.Clone(c.files), func(f *store.File) bool { return f.First == 0 })
	if since.IsZero() || len(c.folders) != 1 || len(c.source.Paths) > 1 || len(files) == 0 {
		return
	}
	day := since.UTC().Format(time.DateOnly)
	wanted := func(f *store.File) bool { return f.Day() == "" || f.Day() >= day }
	start := slices.IndexFunc(files, wanted)
	if start < 0 {
		start = len(files)
	}
	if start <= 1 {
		return
	}
	// Files are skipped by name, and a clock that was set back leaves names out of order.
	for at := start - 1; at > 0 && at < start; at = slices.IndexFunc(files, wanted) {
		for _, f := range files[at:] {
			day = min(day, cmp.Or(f.Day(), day))
		}
		start = at
	}
	start = slices.IndexFunc(files, wanted)
	from, err := time.Parse(time.DateOnly, day)
	if err != nil || start <= 0 || !c.leadsTo(files[0].FirstLine(), files[start].FirstLine()) {
		return
	}
	if len(c.heads) > 0 && c.heads[0].Seq < files[start].First {
		return
	}
	c.ranged, c.source.Since = true, from
}

// leadsTo reports whether signed rotations lead from the key that starts the log to that of a later record.
func (c *chain) leadsTo(first, later *record.Line) bool {
	if first == nil || later == nil || !bytes.Equal(first.Log, later.Log) {
		return false
	}
	key := string(first.Key)
	for _, l := range c.handovers {
		if l.Seq < later.Seq && string(l.Key) == key && bytes.Equal(l.Log, first.Log) && c.ring.check(l) == checked {
			key = store.KeyAfter(l)
		}
	}
	return key == string(later.Key) && c.ring.check(first) == checked
}
