package config

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"audit-logger/internal/plain"
)

// Section is a top-level key that has no say in what a record holds. A fault
// in one switches that section off, and the rest of the config still applies.
type Section string

// The sections.
const (
	RetentionSection  Section = "retention"
	CompressSection   Section = "compress"
	ReviewSection     Section = "review"
	TranscriptSection Section = "transcript"
	ShipSection       Section = "ship"
	TimestampSection  Section = "timestamp"
)

var sections = []Section{
	RetentionSection, CompressSection, ReviewSection, TranscriptSection, ShipSection, TimestampSection,
}

// Fault returns what is wrong with a section, or nil.
func (c *Config) Fault(s Section) error { return c.faults[s] }

// Faulty lists the sections that have a fault.
func (c *Config) Faulty() []Section {
	return slices.DeleteFunc(slices.Clone(sections), func(s Section) bool { return c.faults[s] == nil })
}

// Faults says on one line which sections are off and why, or is nil.
func (c *Config) Faults() error {
	var messages []string
	for _, s := range c.Faulty() {
		messages = append(messages, fmt.Sprintf("%s is off until you mend %v", s, c.faults[s]))
	}
	if messages == nil {
		return nil
	}
	return errors.New(strings.Join(messages, "; "))
}

// salvage reads a config that does not parse as a whole. It parts the text and
// not the YAML tree, because a stray quote or tab leaves no tree.
func salvage(text []byte, path string) (*Config, error) {
	lines := partLines(string(plain.Decode(text)))
	sound := []Section{""}
	c, err := parse(lines.only(sound...))
	if err != nil {
		return nil, err
	}
	faults := map[Section]error{}
	for _, s := range sections {
		more, err := parse(lines.only(append(sound, s)...))
		switch {
		case err == nil:
			c, sound = more, append(sound, s)
		case holdsPrivacy(lines.only(s)):
			return nil, err
		default:
			faults[s] = fmt.Errorf("%s: %w", path, err)
		}
	}
	c.faults = faults
	return c, nil
}

// holdsPrivacy reports whether a setting that hides content has slipped into a section, as by an indent.
func holdsPrivacy(section []byte) bool {
	const key = `(agents|redact|patterns|encrypt_to)["']?\s*:|content["']?\s*:\s*["']?(none|tools)`
	return regexp.MustCompile(`(?im)^(?:[^#\n]*[^\w.#\n])?(?:` + key + `)`).Match(section)
}

// line is a line of the config. Its section is "" where it may decide what is stored.
type line struct {
	text    string
	section Section
}

type lines []line

func partLines(text string) (all lines) {
	var section Section
	margin := -1 // the indent of the top-level keys
	for text := range strings.Lines(text) {
		code := strings.TrimLeft(text, " \t\u00a0")
		indent := len(text) - len(code)
		code = strings.TrimSpace(code)
		switch {
		case code == "" || code[0] == '#' || strings.HasPrefix(code, "- "):
		case strings.HasPrefix(code, "---"):
			section = ""
		case margin < 0 || indent <= margin:
			margin = indent
			key, _, _ := strings.Cut(strings.Fields(code)[0], ":")
			section = sectionOf(strings.ToLower(strings.Trim(key, `"'`)), section)
		}
		all = append(all, line{text, section})
	}
	return all
}

// only returns the text of some sections, with each line at its own number.
func (all lines) only(wanted ...Section) (text []byte) {
	for _, l := range all {
		if slices.Contains(wanted, l.section) {
			text = append(text, l.text...)
		} else {
			text = append(text, '\n')
		}
	}
	return text
}

// sectionOf returns the section that a top-level key is, or was plainly meant
// for. Any other key may be an attempt to hide something, and gives "".
func sectionOf(key string, above Section) Section {
	switch key {
	case "shipping":
		return ShipSection
	case "senders", "timezone", "quiet_hours", "calls_per_minute", "repeats", "silence":
		return ReviewSection
	case "rules", "dir", "file", "channels", "endpoint", "headers", "compression", "url", "certificate":
		return above // it has lost its indent
	case "skip": // one letter from "ship", and likelier a wish to leave something out
		return ""
	}
	for _, s := range sections {
		if oneSlipApart(key, string(s)) {
			return s
		}
	}
	return ""
}

// oneSlipApart reports whether two words differ by at most one letter, or by two that changed places.
func oneSlipApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return swapped || len(a) <= 1 && len(b) <= 1
}

// parse reads a config in which every fault is an error.
func parse(text []byte) (*Config, error) {
	c := &Config{}
	if err := DecodeYAML(text, c); err != nil {
		return nil, err
	}
	return c, cmp.Or(
		c.validateRecipients(), c.Review.validate(c), c.Transcript.validate(c), c.Ship.validate(c),
		c.Timestamp.validate(),
	)
}
