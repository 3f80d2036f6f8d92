package record

import (
	"bytes"

	json "github.com/goccy/go-json"
)

// Marshal encodes v as the log does: compact, with <, > and & left as they are for grep.
func Marshal(v any) ([]byte, error) {
	return json.MarshalWithOption(v, json.DisableHTMLEscape())
}

// Unmarshal decodes one JSON value, keeping numbers as json.Number.
func Unmarshal(data []byte) (any, error) {
	var v any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&v); err != nil {
		return nil, err
	}
	if skipSpace(data, int(decoder.InputOffset())) < len(data) {
		return nil, errTrailing
	}
	return v, nil
}

// AppendString appends s as a JSON string.
func AppendString(b []byte, s string) []byte {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted, _ := Marshal(s) // a string always encodes
			return append(b, quoted...)
		}
	}
	return append(append(append(b, '"'), s...), '"')
}

// String returns the text of a raw JSON string, and "" for any other value.
func String(raw []byte) string {
	if len(raw) < 2 || raw[0] != '"' {
		return ""
	}
	if bytes.IndexByte(raw, '\\') < 0 {
		return string(raw[1 : len(raw)-1])
	}
	var s string
	if json.Unmarshal(raw, &s) != nil {
		return ""
	}
	return s
}

// Walk calls visit with the decoded name and the raw value of each top-level
// member of a JSON object, until visit returns false. It reports whether what
// it passed over had an object's shape. It does not validate the values.
func Walk(object []byte, visit func(name, value []byte) bool) bool {
	i := skipSpace(object, 0)
	if i == len(object) || object[i] != '{' {
		return false
	}
	if i = skipSpace(object, i+1); i < len(object) && object[i] == '}' {
		return skipSpace(object, i+1) == len(object)
	}
	return WalkMembers(object[i:], visit)
}

// WalkMembers is Walk for the rest of an object, from a member's name to the closing brace.
func WalkMembers(b []byte, visit func(name, value []byte) bool) bool {
	for i := 0; ; i++ {
		name, start, end := member(b, i)
		if end < 0 {
			return false
		}
		if !visit(name, b[start:end]) {
			return true
		}
		if i = skipSpace(b, end); i == len(b) || b[i] != ',' {
			return i < len(b) && b[i] == '}' && skipSpace(b, i+1) == len(b)
		}
	}
}

// member reads the member at b[i:]. Its value is b[start:end]; end is negative if there is none.
func member(b []byte, i int) (name []byte, start, end int) {
	if i = skipSpace(b, i); i == len(b) || b[i] != '"' {
		return nil, 0, -1
	}
	// Names are short: a loop beats a call to IndexByte.
	j := i + 1
	for j < len(b) && b[j] != '"' && b[j] != '\\' {
		j++
	}
	if j < len(b) && b[j] == '"' {
		name, j = b[i+1:j], j+1
	} else if j = stringEnd(b, i); j > 0 {
		name = []byte(String(b[i:j]))
	} else {
		return nil, 0, -1
	}
	if j = skipSpace(b, j); j == len(b) || b[j] != ':' {
		return nil, 0, -1
	}
	start = skipSpace(b, j+1)
	return name, start, ValueEnd(b, start)
}

func skipSpace(b []byte, i int) int {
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
	}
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
