package action

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"audit-logger/internal/log/record"
)

func (f *Filter) inAction(a *Action) bool {
	if f.inRecord(a.First) {
		return true
	}
	if a.Result == nil || !mayOccur(f.Grep, a.Result.Line) {
		return false
	}
	wanted := strings.ToLower(f.Grep)
	// A host's packaging may escape quotes and line breaks.
	return !a.ResultOnly() && occursIn(wanted, a.Result) || occurs(wanted, a.Output())
}

func (f *Filter) inRecord(r *record.Record) bool {
	return f.Grep == "" || mayOccur(f.Grep, r.Line) && occursIn(strings.ToLower(f.Grep), r)
}

func occursIn(wanted string, r *record.Record) bool {
	return occurs(wanted, r.Text()) || occurs(wanted, r.Output()) || occurs(wanted, r.ErrorText()) || occurs(wanted, r.Params())
}

// occurs reports whether text in lower case is in a value of decoded JSON. The names of arguments are not searched.
func occurs(wanted string, decoded any) bool {
	switch v := decoded.(type) {
	case nil:
		return false
	case string:
		return strings.Contains(strings.ToLower(v), wanted)
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return occurs(wanted, item) })
	case map[string]any:
		for _, member := range v {
			if occurs(wanted, member) {
				return true
			}
		}
		return false
	}
	return occurs(wanted, fmt.Sprint(decoded))
}

// caseBit is what tells the two cases of an ASCII letter apart.
const caseBit = 0x20

// disguises are what may stand for an ASCII letter in a line: an escape, and two capitals whose small letters are k and i.
var disguises = [...][]byte{[]byte(`\u`), []byte("\u212a"), []byte("\u0130")}

// mayOccur rules out, without decoding it, most lines of JSON that do not hold a text in any letter case.
func mayOccur(text string, line []byte) bool {
	var window [4096]byte
	part := record.Verbatim(text)
	part = part[:min(len(part), 64)]
	if len(part) == 0 || len(line) == 0 {
		return true
	}
	var folded [64]byte
	wanted := fold(folded[:], []byte(part))
	for at := 0; at < len(line); at += len(window) - len(wanted) {
		if bytes.Contains(fold(window[:], line[at:min(len(line), at+len(window))]), wanted) {
			return true
		}
	}
	return slices.ContainsFunc(disguises[:], func(d []byte) bool { return bytes.Contains(line, d) })
}

// fold copies text with the case bit set in every byte, which makes some other characters alike too.
func fold(into, text []byte) []byte {
	i := 0
	for ; i+8 <= len(text); i += 8 {
		binary.LittleEndian.PutUint64(into[i:], binary.LittleEndian.Uint64(text[i:])|caseBit*0x0101010101010101)
	}
	for ; i < len(text); i++ {
		into[i] = text[i] | caseBit
	}
	return into[:len(text)]
}
