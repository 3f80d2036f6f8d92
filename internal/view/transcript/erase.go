package transcript

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"

	"audit-logger/internal/config"
	"audit-logger/internal/log/disk"
)

// Removal is what Erase or Prune did.
type Removal struct {
	// Files are the transcripts that were changed or deleted.
	Files []string
	// Edited are those in which a passage was not found as we wrote it. The user should look at them.
	Edited []string
}

// Erase replaces with a mark the text of some records, in every transcript
// that was written from the chain with the id log, whatever the settings are
// now. It needs no lock. After a crash, call it again.
func Erase(paths config.Paths, log string, erased func(seq int64) bool) (Removal, error) {
	l, echoed := ledgerOf(paths), map[int64]bool{}
	dates, err := l.dates()
	for _, date := range dates {
		entries, readErr := l.read(date)
		for _, e := range entries {
			for _, seq := range e.Echoes {
				if e.Log == log && erased(e.Seqs[0]) {
					echoed[seq] = true
				}
			}
		}
		err = errors.Join(err, readErr)
	}
	if err != nil {
		return Removal{}, err
	}
	goes := func(seq int64) bool { return erased(seq) || echoed[seq] }
	return l.remove(func(e *entry) (string, bool) {
		mark := speech(e.Speaker, erasedMark).text
		return mark, e.Log == log && e.Speaker != "" && slices.ContainsFunc(e.Seqs, goes) && e.fingerprint != fingerprintOf(mark)
	})
}

// Prune is like Erase, but takes out all that was written for the records up
// to and including a "seq". It deletes a file that then holds only its title.
func Prune(paths config.Paths, log string, through int64) (Removal, error) {
	return ledgerOf(paths).remove(func(e *entry) (string, bool) {
		return "", e.Log == log && slices.Min(e.Seqs) <= through
	})
}

// choice says whether a passage goes, and what takes its place.
type choice func(*entry) (replacement string, goes bool)

func (l ledger) remove(choose choice) (Removal, error) {
	var r Removal
	dates, err := l.dates()
	for _, date := range dates {
		err = errors.Join(err, l.removeOn(date, choose, &r))
	}
	return r, err
}

// removeOn changes a date's files first and their ledger last, so that it can be run again.
func (l ledger) removeOn(date string, choose choice, r *Removal) error {
	unlock, err := l.lock()
	if err != nil {
		return err
	}
	defer unlock()
	entries, err := l.read(date)
	if err != nil {
		return err
	}
	var left []entry
	byPath, affected := map[string][]entry{}, map[string]bool{}
	for _, e := range entries {
		byPath[e.Path] = append(byPath[e.Path], e)
		replacement, goes := choose(&e)
		if goes {
			affected[e.Path], e.fingerprint = true, fingerprintOf(replacement)
		}
		if !goes || replacement != "" {
			left = append(left, e)
		}
	}
	if len(affected) == 0 {
		return nil
	}
	for _, path := range slices.Sorted(maps.Keys(affected)) {
		err = errors.Join(err, removeIn(path, date, byPath[path], choose, r))
	}
	if err != nil {
		return err
	}
	return l.write(date, left)
}

func removeIn(path, date string, entries []entry, choose choice, r *Removal) error {
	if err := removeDraft(path); err != nil {
		return err
	}
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil && !info.Mode().IsRegular() {
		r.Edited = append(r.Edited, path)
		return nil
	}
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text, missed := without(old, entries, choose)
	if missed {
		r.Edited = append(r.Edited, path)
	}
	if bytes.Equal(text, old) {
		return nil
	}
	if r.Files = append(r.Files, path); isBlank(text, date) {
		return disk.Remove(path)
	}
	return replace(path, text)
}

func isBlank(text []byte, date string) bool {
	return len(bytes.TrimSpace(bytes.TrimPrefix(text, []byte(title(date))))) == 0
}

// without returns text less the chosen passages, and whether one of them could not be found.
func without(text []byte, entries []entry, choose choice) (rest []byte, missed bool) {
	type cut struct {
		bytes       int
		replacement string
	}
	cuts, found, alike := map[int]cut{}, locate(text, entries), map[fingerprint][]*entry{}
	for i, e := range entries {
		alike[e.fingerprint] = append(alike[e.fingerprint], &entries[i])
	}
	for p, same := range alike {
		var going []int
		var c cut
		for i, e := range same {
			if replacement, goes := choose(e); goes {
				going, c = append(going, i), cut{p.Bytes, replacement}
			}
		}
		switch places := found[p]; {
		case len(going) == 0:
		case len(places) == len(same):
			for _, i := range going {
				cuts[places[i]] = c
			}
		case len(places) <= len(same)-len(going) && c.replacement != "" && bytes.Contains(text, []byte(c.replacement)):
			// An earlier try got this far.
		default:
			// There is no telling which is which, so all go.
			for _, at := range places {
				cuts[at] = c
			}
			missed = missed || len(places) < len(same) && same[0].Speaker != ""
		}
	}
	from := 0
	for _, at := range slices.Sorted(maps.Keys(cuts)) {
		before := text[from:at]
		if cuts[at].replacement == "" {
			before = bytes.TrimSuffix(before, []byte{'\n'})
		}
		rest, from = append(append(rest, before...), cuts[at].replacement...), at+cuts[at].bytes
	}
	return append(rest, text[from:]...), missed
}
