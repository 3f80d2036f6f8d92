package config

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// Day is the unit in which the log is kept and pruned.
const Day = 24 * time.Hour

// Retention is how long days are kept. Zero is for ever.
type Retention struct{ time.Duration }

// UnmarshalYAML implements yaml.Unmarshaler.
func (r *Retention) UnmarshalYAML(node *yaml.Node) error {
	d, err := ParseDuration(node.Value)
	if err != nil {
		return AtLine(node, fmt.Errorf("%q is not a length of time, such as 90d, 2w, 3mo or 1y", node.Value))
	}
	if d < Day {
		const format = "a retention of %s is less than a day (m is minutes): write 90d, 2w, 3mo or 1y"
		return AtLine(node, fmt.Errorf(format, node.Value))
	}
	r.Duration = d
	return nil
}

// ParseDuration reads a positive length of time: Go's forms, or a number of
// days (d), weeks (w), months of 30 days (mo) or years of 365 (y).
func ParseDuration(s string) (time.Duration, error) {
	d, err := time.ParseDuration(s)
	for suffix, unit := range map[string]time.Duration{"d": Day, "w": 7 * Day, "mo": 30 * Day, "y": 365 * Day} {
		number, ok := strings.CutSuffix(s, suffix)
		n, parseErr := strconv.ParseFloat(number, 64)
		if ok && parseErr == nil && n > 0 && n*float64(unit) < math.MaxInt64 {
			d, err = time.Duration(n*float64(unit)), nil
		}
	}
	if err != nil || d <= 0 {
		return 0, fmt.Errorf("%q is not a length of time, such as 30m, 24h, 7d, 2w, 3mo or 1y", s)
	}
	return d, nil
}
