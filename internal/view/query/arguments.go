package query

import (
	"fmt"
	"io"
	"os"
	"strings"

	"audit-logger/internal/jq"
	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

// The options of jq's that set a variable, and those that make values of the words after them.
const (
	Arg       = "arg"
	ArgJSON   = "argjson"
	SlurpFile = "slurpfile"
	RawFile   = "rawfile"
	Args      = "args"
	JSONArgs  = "jsonargs"
)

// Variable is one use of Arg, ArgJSON, SlurpFile or RawFile.
type Variable struct{ Option, Name, Given string }

// Word is an argument that is no option.
type Word struct {
	Text string
	// After is Args or JSONArgs, whichever last came before it, or "".
	After string
}

// Arguments are the parts of a command line that make the filter.
type Arguments struct {
	Words     []Word
	FromFile  string
	Modules   []string
	Variables []Variable
}

// Compiled is what arguments come to.
type Compiled struct {
	Filter *jq.Filter
	Files  []string
	// Doubtful is a first word that was taken for a file only because there is one of that name.
	Doubtful string
}

// Compile compiles the filter, whose "debug" and "stderr" write to messages.
func (a Arguments) Compile(messages io.Writer) (c Compiled, err error) {
	text, words := ".", a.Words
	if a.FromFile != "" {
		saved, err := os.ReadFile(a.FromFile)
		if err != nil {
			return c, fmt.Errorf("-f names the filter's file (--follow waits for records): %w", err)
		}
		text = string(plain.Decode(saved))
	} else if len(words) > 0 && !namesLog(words[0].Text) {
		text, words = words[0].Text, words[1:]
	}
	options, err := a.variables(words)
	if err != nil {
		return c, err
	}
	options = append(options, jq.WithEnviron(os.Environ), jq.WithStream(messages))
	if len(a.Modules) > 0 {
		options = append(options, jq.WithModules(a.Modules...))
	}
	for _, word := range words {
		if word.After == "" {
			c.Files = append(c.Files, word.Text)
		}
	}
	c.Filter, err = jq.Compile(text, options...)
	if err == nil || a.FromFile != "" {
		return c, err
	}
	if _, statErr := os.Stat(text); statErr == nil {
		c.Files, c.Doubtful = append([]string{text}, c.Files...), text
		c.Filter, err = jq.Compile(".")
	} else if isPlainWords(text) {
		err = fmt.Errorf("%w\n%s", err, GrepHint(text))
	}
	return c, err
}

// GrepHint says how to search for words that were given in place of a filter.
func GrepHint(words string) string {
	quoted := "'" + strings.ReplaceAll(words, "'", `'\''`) + "'"
	return "to search for these words: audit-logger query --grep " + quoted
}

func isPlainWords(text string) bool {
	return !strings.HasPrefix(text, ".") && !strings.ContainsAny(text, `|()[]{}$"`)
}

// namesLog reports whether an argument can only be meant as a file, whether or not it exists.
// Any other is a filter if it compiles, so that "." and "length" never depend on the working folder.
func namesLog(arg string) bool {
	if arg == "-" || strings.HasPrefix(arg, "./") || strings.HasPrefix(arg, "../") {
		return true
	}
	return !strings.ContainsAny(arg, ` |"(`) && strings.HasSuffix(strings.TrimSuffix(arg, ".gz"), ".jsonl")
}

// variables defines each variable, and $ARGS.
func (a Arguments) variables(words []Word) (options []jq.Option, err error) {
	named, positional := map[string]any{}, []any{}
	for _, v := range a.Variables {
		value, err := valueOf(v.Option, v.Given)
		if err != nil {
			return nil, fmt.Errorf("--%s %s: %w", v.Option, v.Name, err)
		}
		named[v.Name] = value
		options = append(options, jq.WithVariable(v.Name, value))
	}
	for _, word := range words {
		if word.After == "" {
			continue
		}
		value, err := valueOf(word.After, word.Text)
		if err != nil {
			return nil, fmt.Errorf("--%s: %w", word.After, err)
		}
		positional = append(positional, value)
	}
	return append(options, jq.WithVariable("ARGS", map[string]any{"named": named, "positional": positional})), nil
}

func valueOf(option, given string) (any, error) {
	switch option {
	case ArgJSON, JSONArgs:
		value, err := jq.DecodeValue([]byte(given))
		if err != nil {
			return nil, fmt.Errorf("%q is not JSON: --arg and --args take plain strings", given)
		}
		return value, nil
	case RawFile:
		saved, err := os.ReadFile(given)
		return string(plain.Decode(saved)), err
	case SlurpFile:
		saved, err := os.ReadFile(given)
		if err != nil {
			return nil, err
		}
		return allValues(plain.Decode(saved))
	}
	return given, nil
}

// allValues decodes JSON values that follow one another.
func allValues(text []byte) ([]any, error) {
	values := []any{}
	for at := record.SkipSpace(text, 0); at < len(text); {
		end := record.CheckedEnd(text, at)
		if end < 0 {
			line := 1 + strings.Count(string(text[:at]), "\n")
			return nil, fmt.Errorf("the value on line %d is not JSON: --rawfile takes plain text", line)
		}
		value, _ := jq.DecodeValue(text[at:end]) // it has been checked
		values, at = append(values, value), record.SkipSpace(text, end)
	}
	return values, nil
}
