// Package policy decides whether a tool call may run.
//
// A condition has three answers: yes, no and unsure. A rule that stops calls
// applies unless the answer is no, and one that allows them only if it is yes.
// So doubt never lets a call through.
package policy

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"audit-logger/internal/config"
	"audit-logger/internal/log/record"
)

// The values of a record's "decision".
const (
	Allow = record.Allow
	Ask   = record.Ask
	Deny  = record.Deny
)

// severity orders decisions. No decision is the least severe.
func severity(decision string) int { return slices.Index([]string{Allow, Ask, Deny}, decision) }

const maxFileSize = 1 << 20

// ErrNone says that there is no policy file.
var ErrNone = errors.New("there is no policy file")

// Policy is a valid policy file.
type Policy struct {
	Name string
	// Hash is SHA-256 of the file's bytes.
	Hash string
	// Default is the decision on a call that no rule decides.
	Default string

	rules []*rule
	notes []string // what is valid, but may not do what its author thinks
}

// Rules returns how many rules there are.
func (p *Policy) Rules() int { return len(p.rules) }

// asksJudge reports whether a rule asks what the judge has found.
func (p *Policy) asksJudge() bool {
	return slices.ContainsFunc(p.rules, func(r *rule) bool { return r.match.asksFindings() || r.match.readOutside.Set })
}

type rule struct {
	id, reason string
	match      match
	decision   string // on a matching call; with a limit, on one within it, where it may be ""
	limit      *limit
}

type limit struct {
	calls    int64
	window   time.Duration
	scope    string
	decision string // on a call past the limit
}

type file struct {
	Version       yaml.Node  `yaml:"version"`
	Name          string     `yaml:"name"`
	Description   string     `yaml:"description"`
	DefaultAction yaml.Node  `yaml:"default_action"`
	Rules         []*ruleDoc `yaml:"rules"`
}

type ruleDoc struct {
	ID          yaml.Node `yaml:"id"`
	Description string    `yaml:"description"`
	Match       yaml.Node `yaml:"match"`
	Action      yaml.Node `yaml:"action"`
	Reason      string    `yaml:"reason"`
	Inline      limitDoc  `yaml:",inline"`
	RateLimit   *limitDoc `yaml:"rate_limit"`
	Obligations []struct {
		Type       string    `yaml:"type"`
		Version    int       `yaml:"version"`
		Parameters yaml.Node `yaml:"parameters"`
	} `yaml:"obligations"`
}

type limitDoc struct {
	MaxCalls      *float64 `yaml:"max_calls"`
	WindowSecs    float64  `yaml:"window_secs"`
	WindowSeconds float64  `yaml:"window_seconds"`
	Scope         string   `yaml:"scope"`
}

// Load reads and validates a policy file. The error is ErrNone if there is none.
func Load(path string) (*Policy, error) {
	text, err := Read(path)
	if err != nil {
		return nil, err
	}
	p, err := Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

// Read returns the text of a policy file. The error is ErrNone if there is none.
func Read(path string) ([]byte, error) {
	path, err := config.Find(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNone
	}
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return nil, fmt.Errorf("%s is not a file of at most 1 MiB", path)
	}
	return os.ReadFile(path)
}

// Parse validates the text of a policy file.
func Parse(text []byte) (p *Policy, err error) {
	var f file
	if err := config.DecodeYAML(text, &f); err != nil {
		return nil, err
	}
	switch version := resolve(&f.Version); {
	case version.IsZero():
		return nil, errors.New(`"version: 1" is missing`)
	case version.Value != "1" && version.Value != "1.0":
		return nil, config.AtLine(version, fmt.Errorf("the version is 1, not %q", version.Value))
	case f.Rules == nil && f.DefaultAction.IsZero():
		return nil, errors.New(`"rules" is missing: write "rules: []" for none`)
	}
	p = &Policy{Name: f.Name, Hash: record.Sum(text).String(), Default: Allow}
	if !f.DefaultAction.IsZero() {
		p.Default = decisionOf(&f.DefaultAction)
		if p.Default == "" {
			return nil, config.AtLine(&f.DefaultAction, errors.New("default_action is allow, deny or ask"))
		}
	}
	ids := map[string]bool{}
	for i, doc := range f.Rules {
		if doc == nil || resolve(&doc.ID).Value == "" {
			return nil, fmt.Errorf("rule %d has no id", i+1)
		}
		r := &rule{id: resolve(&doc.ID).Value, reason: strings.TrimSpace(doc.Reason)}
		if ids[r.id] {
			return nil, config.AtLine(&doc.ID, fmt.Errorf("two rules have the id %q", r.id))
		}
		note := func(format string, args ...any) {
			p.notes = append(p.notes, fmt.Sprintf("rule %s: ", r.id)+fmt.Sprintf(format, args...))
		}
		if err := r.parse(doc, note); err != nil {
			return nil, fmt.Errorf("rule %s: %w", r.id, err)
		}
		ids[r.id], p.rules = true, append(p.rules, r)
	}
	return p, nil
}

func decisionOf(action *yaml.Node) string {
	switch name := strings.ToLower(resolve(action).Value); name {
	case Allow, Ask, Deny:
		return name
	case "require_approval":
		return Ask
	}
	return ""
}

type noter func(format string, args ...any)

func (r *rule) parse(doc *ruleDoc, note noter) (err error) {
	limited := strings.EqualFold(resolve(&doc.Action).Value, "rate_limit")
	r.decision = decisionOf(&doc.Action)
	if r.decision == "" && !limited {
		return config.AtLine(&doc.ID, errors.New("action is allow, deny, ask or rate_limit"))
	}
	if limited || doc.RateLimit != nil || doc.Inline != (limitDoc{}) {
		r.limit, err = parseLimit(doc)
		if err != nil {
			return config.AtLine(&doc.ID, err)
		}
		// As in Signet, a limit on a rule that stops calls says from which call on it does.
		if r.decision != Allow {
			r.limit.decision, r.decision = cmp.Or(r.decision, Deny), ""
		}
	}
	for _, obligation := range doc.Obligations {
		if obligation.Type != "audit" && (r.decision == Allow || r.decision == Ask) {
			r.decision = Ask
			note("its obligation %q is met by asking for approval, and its parameters are not enforced", obligation.Type)
		}
	}
	if doc.Match.IsZero() {
		return config.AtLine(&doc.ID, errors.New(`match is missing: write "match: {}" for every call`))
	}
	if err := r.match.parse(&doc.Match, note); err != nil {
		return err
	}
	if r.decision == Allow && r.match.asksFindings() {
		return config.AtLine(&doc.ID, errors.New("a finding would allow the worst, as a call may have others: deny by it instead"))
	}
	return nil
}

func parseLimit(doc *ruleDoc) (*limit, error) {
	l := doc.Inline
	if doc.RateLimit != nil {
		if l != (limitDoc{}) {
			return nil, errors.New("the limit is set both beside rate_limit and under it: keep one")
		}
		l = *doc.RateLimit
	}
	const tenYears = 10 * 366 * 24 * 3600
	seconds := cmp.Or(l.WindowSecs, l.WindowSeconds)
	switch {
	case l.MaxCalls == nil || *l.MaxCalls < 0 || *l.MaxCalls > math.MaxUint32 || *l.MaxCalls != math.Trunc(*l.MaxCalls):
		return nil, errors.New("a rate limit needs max_calls, a whole number")
	case !(seconds > 0 && seconds <= tenYears):
		return nil, errors.New("a rate limit needs window_secs, above 0 and at most ten years")
	case l.WindowSecs != 0 && l.WindowSeconds != 0:
		return nil, errors.New("window_secs and window_seconds are one setting: keep one")
	case !slices.Contains([]string{"", perTool, perAgent, global}, l.Scope):
		return nil, fmt.Errorf("scope is %s, %s or %s, not %q", perTool, perAgent, global, l.Scope)
	}
	window := time.Duration(seconds * float64(time.Second))
	return &limit{int64(*l.MaxCalls), window, cmp.Or(l.Scope, perTool), Deny}, nil
}

// resolve returns the node that an alias stands for.
func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
