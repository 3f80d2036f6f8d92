// Package redact removes secrets from text before it reaches the log.
package redact

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
)

// Mark stands where a secret was.
const Mark = "[REDACTED]"

const (
	textLimit = 8000
	codeLimit = 1 << 20
)

// A Redactor is safe for concurrent use, and never changes its input.
type Redactor struct{ patterns []*regexp.Regexp }

var builtin = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`\b(?:sk-|gh[pousr]_|github_pat_|xox[abpr]-|AKIA|AIza)[\w-]{16,}`),
		regexp.MustCompile(`(?i)(?:(?:token|password|secret|api_?key)(?:=|": ?")|--token |bearer )([\w./+-]+)`),
	}
})

// New returns a Redactor with the built-in rules and the given regular expressions.
func New(patterns []string) (*Redactor, error) {
	r := &Redactor{}
	for _, p := range patterns {
		re, err := regexp.Compile(p)
		if err != nil {
			return nil, fmt.Errorf("redact pattern %q: %w", p, err)
		}
		r.patterns = append(r.patterns, re)
	}
	return r, nil
}

// Label redacts a short envelope string.
func (r *Redactor) Label(s string) string {
	for _, set := range [][]*regexp.Regexp{builtin(), r.patterns} {
		for _, re := range set {
			found := re.FindAllStringSubmatchIndex(s, -1)
			for i := len(found) - 1; i >= 0; i-- {
				m := found[i]
				if len(m) > 2 && m[2] >= 0 {
					m = m[2:]
				}
				s = s[:m[0]] + Mark + s[m[1]:]
			}
		}
	}
	return s
}

// Text redacts prose or output and cuts it at 8,000 characters.
func (r *Redactor) Text(s string) string { return r.cut(s, textLimit) }

func (r *Redactor) cut(s string, limit int) string {
	n := utf8.RuneCountInString(s)
	if n <= limit {
		return r.Label(s)
	}
	kept := []rune(r.Label(s[:min(len(s), 5*limit)]))
	return fmt.Sprintf("%s…[cut: %d characters]", string(kept[:min(limit, len(kept))]), n)
}

// Value redacts and cuts every string in decoded JSON.
func (r *Redactor) Value(v any) any { return r.value(v, textLimit) }

func (r *Redactor) value(v any, limit int) any {
	switch v := v.(type) {
	case string:
		return r.cut(v, limit)
	case []any:
		out := make([]any, len(v))
		for i, e := range v {
			out[i] = r.value(e, limit)
		}
		return out
	case map[string]any:
		out := make(map[string]any, len(v))
		for k, e := range v {
			switch strings.ToLower(k) {
			case "command", "cmd", "script", "code", "argv", "data", "literal":
				out[k] = r.value(e, codeLimit)
			case "token", "password", "secret", "apikey", "api_key", "authorization":
				out[k] = Mark
			default:
				out[k] = r.value(e, limit)
			}
		}
		return out
	}
	return v
}
