package config

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone files

	"go.yaml.in/yaml/v3"
)

// Review is the "review" section.
type Review struct {
	// Senders are the people expected, each as ID or CHANNEL:ID.
	Senders    List[string] `yaml:"senders"`
	Timezone   Zone         `yaml:"timezone"`
	QuietHours Hours        `yaml:"quiet_hours"`
	// CallsPerMinute and Repeats are where a loop starts. Zero is the default.
	CallsPerMinute uint16       `yaml:"calls_per_minute"`
	Repeats        uint16       `yaml:"repeats"`
	Rules          []ReviewRule `yaml:"rules"`
	Silence        []Silence    `yaml:"silence"`
}

// ReviewRule is a user's rule: a finding for each record that a jq filter accepts.
type ReviewRule struct {
	ID       string   `yaml:"id"`
	Severity Severity `yaml:"severity"`
	Reason   string   `yaml:"reason"`
	When     string   `yaml:"when"`
}

// Silence hides the findings of some rules or kinds, on the records that a jq
// filter accepts. Either may be left out.
type Silence struct {
	Rule   List[string] `yaml:"rule"`
	When   string       `yaml:"when"`
	Reason string       `yaml:"reason"`
}

func (r *Review) validate(*Config) error {
	for i, rule := range r.Rules {
		if rule.ID == "" || strings.TrimSpace(rule.When) == "" {
			return fmt.Errorf("review.rules: entry %d needs an id, and a jq filter as when", i+1)
		}
	}
	for i, s := range r.Silence {
		if len(s.Rule) == 0 && strings.TrimSpace(s.When) == "" {
			const hint = "give it a rule, a jq filter as when, or both"
			return fmt.Errorf("review.silence: entry %d would hide everything: %s", i+1, hint)
		}
	}
	return nil
}

// Zone is a time zone, or nil for the machine's own.
type Zone struct{ *time.Location }

// UnmarshalYAML implements yaml.Unmarshaler.
func (z *Zone) UnmarshalYAML(node *yaml.Node) (err error) {
	z.Location, err = time.LoadLocation(node.Value)
	if err != nil || node.Value == "" {
		return AtLine(node, fmt.Errorf("%q is not a time zone, such as Europe/Berlin or UTC", node.Value))
	}
	return nil
}

// Hours is a part of each day, in minutes from midnight. It may span midnight,
// and is empty when From equals To.
type Hours struct {
	From, To int
	Set      bool
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (h *Hours) UnmarshalYAML(node *yaml.Node) error {
	h.Set = true
	text := strings.ToLower(strings.NewReplacer(" ", "", "–", "-", "24:00", "0:00").Replace(node.Value))
	if text == "off" || text == "none" || text == "false" {
		return nil
	}
	from, to, _ := strings.Cut(text, "-")
	start, startErr := time.Parse("15:04", from)
	end, endErr := time.Parse("15:04", to)
	if startErr != nil || endErr != nil || start.Equal(end) {
		return AtLine(node, errors.New("quiet_hours is two times of day, such as 23:00-07:00, or off"))
	}
	h.From, h.To = start.Hour()*60+start.Minute(), end.Hour()*60+end.Minute()
	return nil
}

// Contains reports whether t, in its own zone, is within the hours.
func (h Hours) Contains(t time.Time) bool {
	hour, minute, _ := t.Clock()
	at := hour*60 + minute
	if h.From <= h.To {
		return at >= h.From && at < h.To
	}
	return at >= h.From || at < h.To
}

func (h Hours) String() string {
	return fmt.Sprintf("%02d:%02d-%02d:%02d", h.From/60, h.From%60, h.To/60, h.To%60)
}
