// Package jq runs jq filters on records.
//
// gojq is the only evaluator. Speed comes from giving it less to do: a line is
// checked without being decoded (scan.go), only the fields that the filter can
// read are decoded (needs.go), and a leading select is asked once for all the
// records that it cannot tell apart (guard.go), whose fields are found by
// searching (search.go). A Plan offers these to a caller with many records.
package jq

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/itchyny/gojq"

	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

// Filter is a compiled jq filter. It is safe for use by several goroutines.
type Filter struct {
	text  string
	query *gojq.Query
	code  *gojq.Code
	needs *need // of a record that is the filter's input

	names    []string // of variables, with their "$"
	values   []any
	options  []gojq.CompilerOption
	messages io.Writer
}

// An Option lets a filter see more than its input.
type Option func(*Filter)

// WithVariable defines $name. A later definition replaces an earlier one.
func WithVariable(name string, value any) Option {
	return func(f *Filter) {
		if i := slices.Index(f.names, "$"+name); i >= 0 {
			f.names, f.values = slices.Delete(f.names, i, i+1), slices.Delete(f.values, i, i+1)
		}
		f.names, f.values = append(f.names, "$"+name), append(f.values, normalize(value))
	}
}

// WithEnviron fills env and $ENV, which are otherwise empty.
func WithEnviron(environ func() []string) Option {
	return func(f *Filter) { f.options = append(f.options, gojq.WithEnvironLoader(environ)) }
}

// WithModules allows import and include, from these folders.
func WithModules(dirs ...string) Option {
	return func(f *Filter) { f.options = append(f.options, gojq.WithModuleLoader(gojq.NewModuleLoader(dirs))) }
}

// WithStream allows input, inputs and input_filename, which have records to
// give in a Program, and debug and stderr, which write to messages.
func WithStream(messages io.Writer) Option { return func(f *Filter) { f.messages = messages } }

// Compile parses a filter. An empty one is ".". An error shows where the fault is.
func Compile(filter string, options ...Option) (*Filter, error) {
	f := &Filter{text: filter}
	for _, option := range options {
		option(f)
	}
	var err error
	f.query, err = parse(filter)
	if err != nil {
		return nil, f.locate(err)
	}
	f.code, err = f.compile(f.withCheckedProducts(), noStream{})
	if err != nil {
		return nil, f.locate(err)
	}
	f.needs, _ = f.analyse(f.query, EachRecord)
	return f, nil
}

func parse(filter string) (*gojq.Query, error) {
	q, err := gojq.Parse(filter)
	if err == nil && q.Term == nil && q.Left == nil {
		q.Term = &gojq.Term{Type: gojq.TermTypeIdentity}
	}
	return q, err
}

// Reads reports whether the filter can learn anything of a field of its input.
func (f *Filter) Reads(field string) bool { return f.needs.reads(field) }

func (f *Filter) String() string { return f.text }

// compile compiles the filter, or a query made from it, with our builtins.
func (f *Filter) compile(q *gojq.Query, input Stream) (*gojq.Code, error) {
	body := *q
	body.Meta, body.Imports = nil, nil
	whole := &gojq.Query{Imports: f.query.Imports, FuncDefs: f.prelude(), Term: group(&body)}
	return gojq.Compile(whole, slices.Concat(f.options, f.builtins(input))...)
}

// locate adds the line of the filter that is at fault, and a mark under the place.
func (f *Filter) locate(err error) error {
	at := -1
	if fault, ok := errors.AsType[*gojq.ParseError](err); ok {
		at = min(max(fault.Offset-len(fault.Token), 0), len(f.text))
	} else if name := missing(err); name != "" {
		use := regexp.MustCompile(`(?:^|[^\w.$"])(` + regexp.QuoteMeta(name) + `)\b`)
		if found := use.FindStringSubmatchIndex(f.text); found != nil {
			at = found[2]
		}
	}
	if at < 0 {
		return fmt.Errorf("bad filter: %w", err)
	}
	start := strings.LastIndexByte(f.text[:at], '\n') + 1
	rest, _, _ := strings.Cut(f.text[at:], "\n")
	place := fmt.Sprintf("column %d", utf8.RuneCountInString(f.text[start:at])+1)
	if strings.Contains(strings.TrimSpace(f.text), "\n") {
		place = fmt.Sprintf("line %d, %s", strings.Count(f.text[:at], "\n")+1, place)
	}
	before := []rune(plain.Line(f.text[start:at]))
	before = before[max(0, len(before)-60):]
	return fmt.Errorf("bad filter at %s: %w\n    %s%s\n    %*s", place, err,
		string(before), plain.Clip(strings.TrimRight(rest, "\r"), 60), len(before)+1, "^")
}

// missing returns the function or variable that err says is not defined. gojq has no type for that error.
func missing(err error) string {
	_, name, _ := strings.Cut(err.Error(), " not defined: ")
	name, _, _ = strings.Cut(name, "/")
	return name
}

// MatchValue reports whether the filter gives any result but false and null, so
// `.tool == "exec"` and `select(.tool == "exec")` mean the same. The error is
// the filter's own, when it fails before it matches, or the context's, or ErrRunaway.
func (f *Filter) MatchValue(ctx context.Context, value any) (bool, error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	results := f.code.RunWithContext(&budget{Context: ctx}, normalize(value), f.values...)
	for {
		v, more := results.Next()
		if err, failed := v.(error); failed {
			return false, matchError(err)
		}
		if !more || Truthy(v) {
			return more, nil
		}
	}
}

// matchError returns nil for a plain halt, which is only the end of the results.
func matchError(err error) error {
	halt, halted := errors.AsType[*gojq.HaltError](err)
	switch {
	case halted && halt.ExitCode() == tooLongCode:
		return errTooLarge
	case halted && halt.Value() == nil:
		return nil
	}
	return err
}

// Match is MatchValue for a stored line, of which it decodes only what the
// filter reads. A line that is not a JSON object gives record.ErrObject.
func (f *Filter) Match(ctx context.Context, line []byte) (bool, error) {
	var room [32]record.Member
	o, err := Scan(line, room[:0])
	if err != nil {
		return false, err
	}
	return f.MatchValue(ctx, o.decode(f.needs, nil))
}

// Truthy reports whether jq takes a value for true.
func Truthy(v any) bool { return v != nil && v != false }
