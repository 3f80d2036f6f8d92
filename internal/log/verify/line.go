package verify

import (
	"bytes"
	"crypto/ed25519"
	"encoding/hex"
	"errors"
	"sync"

	"audit-logger/internal/log/record"
)

// entry is what one line shows by itself. Entries are made in parallel, and judged in order by chain.
type entry struct {
	record.Line
	hash    record.Hash
	split   bool
	unended bool // no line feed follows
	torn    bool
	sig     verdict
	kind    Kind // of the flaw
	flaw    string
	more    int // further lines that are no records either
}

type verdict uint8

const (
	unknownKey verdict = iota
	forged
	checked
	covered // by a later signature, through "prev"
)

// examine appends an entry for each line of data.
func examine(entries []entry, data []byte) []entry {
	for len(data) > 0 {
		line, rest, ended := bytes.Cut(data, []byte{'\n'})
		entries, data = append(entries, entry{unended: !ended}), rest
		n := len(entries) - 1
		// An entry is far larger than a blank line, so a run of such lines shares one.
		entries[n].read(line)
		if n > 0 && !entries[n].split && !entries[n].torn && !entries[n-1].split {
			entries = entries[:n]
			entries[n-1].more++
		}
	}
	return entries
}

func (e *entry) read(line []byte) {
	if e.unended && isTorn(line) {
		e.torn, e.kind, e.flaw = true, Framing, "the file ends in the middle of a line"
		return
	}
	var err error
	if e.Line, err = record.Split(line); err != nil {
		e.kind = Framing
		// The record inside is still checked, so that one cause gives one problem.
		line, e.flaw = resaved(line)
		switch {
		case e.flaw != "":
			e.Line, err = record.Split(line)
		case errors.Is(err, record.ErrUnsigned):
			e.kind, e.flaw = Unsigned, "the line is not a signed record"
			if bytes.Contains(line, []byte(`"prev":`)) && bytes.Contains(line, []byte(`"sig":`)) {
				e.flaw = "the line is not a signed record as it was stored: one that a JSON tool has re-encoded does not verify"
			}
		case bytes.Contains(line, record.AppendMember(nil, record.UnsignedFact, true)):
			e.kind, e.flaw = Unsigned, "the line says that it was read from a transcript, which is not a signed log"
		default:
			e.flaw = "the line starts as a record, but its seal or its end is malformed"
		}
		if err != nil {
			return
		}
	}
	e.split, e.hash = true, e.Hash()
	if !e.ContentMatches() {
		e.kind, e.flaw = Content, "the content is not what was signed"
	} else if flaw := shapeFlaw(line, &e.Line); flaw != "" {
		e.kind, e.flaw = Framing, flaw
	}
}

// isTorn reports whether a last line could be a write that broke off: the
// start of a record that never closes, or the zeros that a power cut can leave.
func isTorn(line []byte) bool {
	line = bytes.TrimRight(line, "\x00")
	n := min(len(line), len(record.Opening))
	return string(line[:n]) == record.Opening[:n] && record.ValueEnd(line, 0) < 0
}

// resaved names what an editor or a transfer did to a line, and undoes it.
func resaved(line []byte) (clean []byte, cause string) {
	const advice = ": the file was changed by an editor or a text-mode copy, which `audit-logger repair` undoes"
	unmarked := bytes.TrimPrefix(line, []byte("\ufeff"))
	clean = bytes.Trim(unmarked, " \t\r")
	switch {
	case bytes.HasPrefix(line, []byte("\xff\xfe")), bytes.HasPrefix(line, []byte("\xfe\xff")),
		bytes.Contains(line, []byte("{\x00\"\x00")):
		return nil, "the text is UTF-16: save it as UTF-8 again"
	case len(unmarked) < len(line):
		return clean, "the line starts with a byte order mark" + advice
	case len(clean) == 0:
		return nil, "the line is blank" + advice
	case line[len(line)-1] == '\r':
		return clean, "the line ends in a carriage return (CRLF)" + advice
	case len(clean) < len(line):
		return clean, "the line has white space around it" + advice
	}
	return line, ""
}

// shapeFlaw finds what would let a signer show one thing to a verifier and another to a JSON reader.
func shapeFlaw(line []byte, l *record.Line) string {
	for i, c := range l.TS {
		if want := record.TimeLayout[i]; c != want && (want-'0' > 9 || c-'0' > 9) {
			return `"ts" is not a timestamp`
		}
	}
	if bytes.IndexByte(l.Event, '\\') >= 0 {
		return `"event" has an escape in it`
	}
	var room [48]record.Member
	c := record.Open(line, 0)
	members := c.AppendRest(room[:0])
	if !c.Whole() {
		return "the line is not one JSON object"
	}
	if hasNameTwice(line, members) {
		return "a name occurs twice in the record"
	}
	for i := range members {
		m := &members[i]
		if line[m.Value] == '{' || line[m.Value] == '[' {
			return "the envelope holds a value that is not a scalar"
		}
		if int(m.End) == len(l.Envelope) {
			return ""
		}
	}
	return "the line is not one JSON object"
}

func hasNameTwice(line []byte, members []record.Member) bool {
	if namesLookDistinct(line, members) {
		return false
	}
	names := map[string]bool{}
	for _, m := range members {
		names[string(m.KeyIn(line))] = true
	}
	return len(names) < len(members)
}

// namesLookDistinct reports whether no name has an escape, and each has a small hash of its own.
func namesLookDistinct(line []byte, members []record.Member) bool {
	var seen [1024]bool
	for i := range members {
		m := &members[i]
		first, last := uint(line[m.Name]), uint(line[m.NameEnd-1])
		hash := (uint(m.NameEnd-m.Name)*59 + first*32 + last) % uint(len(seen))
		if seen[hash] || m.Escaped {
			return false
		}
		seen[hash] = true
	}
	return true
}

// isOwn reports whether an event changes what the verifier accepts.
func isOwn(event []byte) bool {
	switch string(event) {
	case record.Recovery, record.KeyChange, record.Adopt, record.Erase, record.Prune, record.Repair:
		return true
	}
	return false
}

// keyring finds a public key by its fingerprint. Being in it confers no trust.
type keyring struct{ keys sync.Map }

func (k *keyring) add(key ed25519.PublicKey) { k.keys.Store(record.Fingerprint(key), key) }

// check tests one signature.
func (k *keyring) check(l *record.Line) verdict {
	key, known := k.keys.Load(string(l.Key))
	switch {
	case !known:
		return unknownKey
	case l.SignedBy(key.(ed25519.PublicKey)):
		return checked
	}
	return forged
}

// vouch settles each entry's signature, from the last to the first. A writer
// checks the record that it extends, so a good signature covers the one before
// it, but not across the logger's own records or a change of key. Going back
// from a bad signature ends at the first record that was touched.
func (k *keyring) vouch(entries []entry, all bool) (complete bool) {
	complete = true
	var next *entry
	for i := len(entries) - 1; i >= 0; i-- {
		e := &entries[i]
		switch {
		case !e.split:
			next = nil
			continue
		case e.sig != unknownKey:
		case !all && next != nil && next.sig >= checked && !isOwn(next.Event) && !isOwn(e.Event) &&
			bytes.Equal(next.Prev, e.hash[:]) && bytes.Equal(next.Key, e.Key):
			e.sig = covered
		default:
			e.sig = k.check(&e.Line)
			complete = complete && e.sig != unknownKey
		}
		next = e
	}
	return complete
}

// learn adds the keys that rotations announce, so that the lines after them can be checked.
func (k *keyring) learn(entries []entry) {
	for i := range entries {
		if e := &entries[i]; e.split && string(e.Event) == record.KeyChange {
			if key := Announced(&e.Line); key != nil {
				k.add(key)
			}
		}
	}
}

// Announced returns the key that a well-formed rotation hands the chain to, or nil.
func Announced(l *record.Line) ed25519.PublicKey {
	e := envelope(l)
	key, err := hex.DecodeString(e.Str("public_key"))
	if err != nil || !isRotation(e) || len(key) != ed25519.PublicKeySize || record.Fingerprint(key) != e.Str("new_key") {
		return nil
	}
	return key
}

func envelope(l *record.Line) *record.Envelope {
	var e record.Envelope
	_ = e.DecodeFields(l.Fields()) // shapeFlaw reports a malformed envelope
	return &e
}
