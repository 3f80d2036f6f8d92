package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"audit-logger/internal/plain"
)

// DecodeYAML reads one YAML document strictly: an unknown key is an error with its line.
func DecodeYAML(text []byte, into any) error {
	text = plain.Decode(text)
	err := decodeStrictly(text, into)
	if err == nil {
		return nil
	}
	// YAML's own messages for these name neither.
	n := 0
	for line := range strings.Lines(string(text)) {
		n++
		code, _, _ := strings.Cut(line, "#")
		if rest := strings.TrimLeft(code, " "); strings.HasPrefix(rest, "\t") && strings.TrimSpace(rest) != "" {
			return fmt.Errorf("%w (line %d is indented with a tab: use spaces)", err, n)
		} else if strings.ContainsRune(code, '\u00a0') {
			return fmt.Errorf("%w (line %d has a no-break space: use ordinary ones)", err, n)
		}
	}
	return err
}

func decodeStrictly(text []byte, into any) error {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	err := decoder.Decode(into)
	for err == nil {
		var more yaml.Node
		if err = decoder.Decode(&more); err == nil && len(more.Content) > 0 && more.Content[0].Tag != "!!null" {
			return AtLine(&more, errors.New("a second document would be ignored: remove the ---"))
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	typeErr, ok := errors.AsType[*yaml.TypeError](err)
	if !ok {
		return errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
	}
	// The library's messages name Go types, which mean nothing to users.
	messages := make([]string, len(typeErr.Errors))
	for i, message := range typeErr.Errors {
		if before, _, unknown := strings.Cut(message, " not found in type "); unknown {
			message = strings.Replace(before, "field ", "unknown key ", 1)
		} else if before, _, wrong := strings.Cut(message, " into "); wrong {
			message = strings.Replace(before, "cannot unmarshal !!", "this key does not take a ", 1)
		}
		messages[i] = message
	}
	return errors.New(strings.Join(messages, "; "))
}

// AtLine puts a node's line before an error, if there is one.
func AtLine(node *yaml.Node, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", node.Line, err)
}

// List is a list of scalars that may be written as its only item.
type List[T any] []T

// UnmarshalYAML implements yaml.Unmarshaler.
func (l *List[T]) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.SequenceNode {
		return node.Decode((*[]T)(l))
	}
	*l = make(List[T], 1)
	return node.Decode(&(*l)[0])
}
