package host

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"audit-logger/internal/config"
	"audit-logger/internal/plain"
)

// withContent returns config.yaml with its top-level content set, and nil when it is so already.
// It edits the text, because encoding the document again would lose its layout.
func withContent(path, level string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	text = plain.Decode(text)
	var doc yaml.Node
	want, got := map[string]any{}, map[string]any{}
	if err := cmp.Or(config.DecodeYAML(text, &want), yaml.Unmarshal(text, &doc)); err != nil {
		return nil, fmt.Errorf("%s: %w: mend it, then install again", path, err)
	}
	if want["content"] == level {
		return nil, nil
	}
	edited := setScalar(text, &doc, "content", level)
	if want == nil {
		want = map[string]any{}
	}
	want["content"] = level
	if yaml.Unmarshal(edited, &got) != nil || !reflect.DeepEqual(want, got) {
		return nil, fmt.Errorf("cannot change %s without disturbing its other settings: "+
			"set `content: %s` in it yourself", path, level)
	}
	return edited, nil
}

// setScalar replaces the value of a top-level key, or adds the key at the end.
func setScalar(text []byte, doc *yaml.Node, key, value string) []byte {
	var members []*yaml.Node
	if len(doc.Content) > 0 {
		members = doc.Content[0].Content
	}
	lines := strings.SplitAfter(string(text), "\n")
	for i := 0; i+1 < len(members); i += 2 {
		old := members[i+1]
		if members[i].Value != key || old.Line > len(lines) {
			continue
		}
		line := []rune(lines[old.Line-1])
		at := min(old.Column-1, len(line))
		if old.Value == "" && old.Style == 0 {
			value = " " + value // an empty value starts at its colon
		}
		lines[old.Line-1] = string(line[:at]) + strings.Replace(string(line[at:]), old.Value, value, 1)
		return []byte(strings.Join(lines, ""))
	}
	end, indent := "\n", 0
	if bytes.Contains(text, []byte("\r\n")) {
		end = "\r\n"
	}
	if len(members) > 0 {
		indent = members[0].Column - 1
	}
	if lines[len(lines)-1] != "" {
		text = append(text, end...)
	}
	return fmt.Appendf(text, "%*s%s: %s%s", indent, "", key, value, end)
}
