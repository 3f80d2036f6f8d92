package record

import (
	"bytes"
	"unicode/utf8"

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
	if SkipSpace(data, int(decoder.InputOffset())) < len(data) {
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

// Verbatim returns the longest part of a text that JSON can only spell as it is, or with \u.
func Verbatim(text string) (longest string) {
	start := 0
	for i := range len(text) {
		if c := text[i]; c < ' ' || c >= utf8.RuneSelf || c == '"' || c == '\\' || c == '/' {
			start = i + 1
		} else if i-start >= len(longest) {
			longest = text[start : i+1]
		}
	}
	return longest
}
