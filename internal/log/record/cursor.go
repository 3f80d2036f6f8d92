package record

import (
	"bytes"
	"encoding/binary"
)

// Member is where a member of an object, or an item of an array, lies in a text:
// text[Name:NameEnd] has no quotes, and text[Value:End] is raw JSON.
type Member struct {
	Name, NameEnd, Value, End int32
	// Escaped says that the name may hold escapes.
	Escaped bool
}

// Cursor steps through a JSON object or array without building values. Every walk over JSON uses it.
type Cursor struct {
	Member
	text   []byte
	at     int  // after the last value, or after the closing bracket; -1 after a fault
	closer byte // 0 once the walk is over
	// depth counts the brackets around the values if they are checked against JSON's grammar, and is else 0.
	depth int
}

// Open starts at the bracket text[at]. The values are passed over, not checked.
func Open(text []byte, at int) Cursor {
	if text[at] == '[' {
		return Cursor{text: text, at: at + 1, closer: ']'}
	}
	return Cursor{text: text, at: at + 1, closer: '}'}
}

// OpenChecked is Open for a walk that checks every byte.
func OpenChecked(text []byte, at int) Cursor {
	c := Open(text, at)
	c.depth = 1
	return c
}

// Next moves to the next member. It returns false at the closing bracket, or at a fault.
func (c *Cursor) Next() bool {
	c.advance(nil, false)
	return c.closer != 0
}

// AppendRest appends all the members that are left. It is quicker than a call of Next for each.
func (c *Cursor) AppendRest(members []Member) []Member { return c.advance(members, true) }

// advance reads one member, or appends each to all. It takes that by value, so that a caller's can stay on the stack.
func (c *Cursor) advance(all []Member, each bool) []Member {
	b, i, closer := c.text, c.at, c.closer
	if closer == 0 {
		return all
	}
	for first := c.End == 0; ; first = false {
		i = SkipSpace(b, i)
		switch {
		case i == len(b):
			return c.stop(-1, all)
		case b[i] == ',' && !first:
			i = SkipSpace(b, i+1)
		case b[i] == closer:
			return c.stop(i+1, all)
		case !first:
			return c.stop(-1, all)
		}
		m := &c.Member
		if each {
			all = append(all, Member{})
			m = &all[len(all)-1]
		}
		if closer == '}' {
			if i == len(b) || b[i] != '"' {
				return c.stop(-1, all)
			}
			end := NextSpecial(b, i+1) + 1
			m.Escaped = end > len(b) || b[end-1] != '"'
			if m.Escaped {
				end = c.valueEnd(i)
			}
			if end < 0 {
				return c.stop(-1, all)
			}
			m.Name, m.NameEnd = int32(i+1), int32(end-1)
			i = SkipSpace(b, end)
			if i == len(b) || b[i] != ':' {
				return c.stop(-1, all)
			}
			i = SkipSpace(b, i+1)
		}
		m.Value = int32(i)
		switch {
		case i == len(b) || b[i] != '"':
			i = c.valueEnd(i)
		case c.depth > 0:
			i = checkedStringEnd(b, i+1)
		default:
			i = stringEnd(b, i)
		}
		if i < 0 {
			return c.stop(-1, all)
		}
		m.End = int32(i)
		if !each {
			c.at = i
			return all
		}
	}
}

func (c *Cursor) stop(at int, all []Member) []Member {
	c.at, c.closer = at, 0
	return all
}

func (c *Cursor) valueEnd(i int) int {
	if c.depth == 0 {
		return ValueEnd(c.text, i)
	}
	return checkedEnd(c.text, i, c.depth)
}

// Whole reports, once Next has returned false, whether the closing bracket was reached and only space follows it.
func (c *Cursor) Whole() bool { return c.at >= 0 && SkipSpace(c.text, c.at) == len(c.text) }

// Key returns the member's name, decoded.
func (c *Cursor) Key() []byte { return c.KeyIn(c.text) }

// KeyIn returns the name of a member of a text, decoded.
func (m *Member) KeyIn(text []byte) []byte {
	if m.Escaped {
		return m.unescapedKey(text)
	}
	return text[m.Name:m.NameEnd]
}

func (m *Member) unescapedKey(text []byte) []byte {
	return []byte(String(text[m.Name-1 : m.NameEnd+1]))
}

// Raw returns the member's value as JSON.
func (c *Cursor) Raw() []byte { return c.text[c.Value:c.End] }

// Walk calls visit with the decoded name and the raw value of each top-level
// member of a JSON object, until visit returns false. It reports whether what
// it passed over had an object's shape. It does not validate the values.
func Walk(object []byte, visit func(name, value []byte) bool) bool {
	i := SkipSpace(object, 0)
	if i == len(object) || object[i] != '{' {
		return false
	}
	c := Open(object, i)
	for c.Next() {
		if !visit(c.Key(), c.Raw()) {
			return true
		}
	}
	return c.Whole()
}

// SkipSpace returns the index of the first byte from b[i] on that is not JSON's white space.
func SkipSpace(b []byte, i int) int {
	for i < len(b) && b[i] <= ' ' && (b[i] == ' ' || b[i] == '\t' || b[i] == '\r' || b[i] == '\n') {
		i++
	}
	return i
}

// stringEnd returns the index after the string that opens at b[i], or -1.
func stringEnd(b []byte, i int) int {
	for i++; ; {
		n := bytes.IndexByte(b[i:], '"')
		if n < 0 {
			return -1
		}
		i += n + 1
		slashes := 0
		for b[i-2-slashes] == '\\' {
			slashes++
		}
		if slashes%2 == 0 {
			return i
		}
		i = skipEscapedQuotes(b, i)
	}
}

// skipEscapedQuotes goes a short way on inside a string, past quotes that follow just one backslash.
// Where there is one, as in quoted JSON, there are many, and IndexByte would stop at each.
func skipEscapedQuotes(b []byte, i int) int {
	const lows = 0x7f * ones
	for end := min(len(b), i+256); i+8 <= end; i += 8 {
		near := (*[10]byte)(b[i-2:])
		quote := binary.LittleEndian.Uint64(near[2:]) ^ '"'*ones
		before := binary.LittleEndian.Uint64(near[1:]) ^ '\\'*ones
		twoBefore := binary.LittleEndian.Uint64(near[:]) ^ '\\'*ones
		mayBeBare := before&lows + lows | before | (twoBefore-ones)&^twoBefore
		if (quote-ones)&^quote&mayBeBare&highs != 0 {
			break
		}
	}
	return i
}

// ValueEnd returns the index after the JSON value that starts at b[i], or -1 if it does not end.
func ValueEnd(b []byte, i int) int {
	if i >= len(b) {
		return -1
	}
	switch b[i] {
	case '"':
		return stringEnd(b, i)
	case '{', '[':
		return nestedEnd(b, i)
	}
	start := i
	for i < len(b) && b[i] > ' ' && b[i] != ',' && b[i] != '}' && b[i] != ']' {
		i++
	}
	if i == start {
		return -1
	}
	return i
}

func nestedEnd(b []byte, i int) int {
	for depth := 0; i < len(b); i++ {
		switch b[i] {
		case '"':
			if i = stringEnd(b, i) - 1; i < 0 {
				return -1
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}
