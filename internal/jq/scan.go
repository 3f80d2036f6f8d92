package jq

import "audit-logger/internal/log/record"

// Object is a JSON object that is known to be valid, and where its members are.
type Object struct {
	Text    []byte
	Members []record.Member
}

// Scan checks every byte of a line against JSON's grammar, and appends its members to room.
func Scan(line []byte, room []record.Member) (Object, error) {
	start := record.SkipSpace(line, 0)
	if start == len(line) || line[start] != '{' {
		return Object{}, record.ErrObject
	}
	c := record.OpenChecked(line, start)
	room = c.AppendRest(room)
	if !c.Whole() {
		return Object{}, record.ErrObject
	}
	return Object{line, room}, nil
}

// find returns the raw value of a member, or nil. The last of several wins, as in jq.
func (o Object) find(name string) []byte {
	for i := len(o.Members) - 1; i >= 0; i-- {
		m := &o.Members[i]
		key := o.Text[m.Name:m.NameEnd]
		if !m.Escaped && string(key) == name || m.Escaped && unescape(string(key)) == name {
			return o.Text[m.Value:m.End]
		}
	}
	return nil
}
