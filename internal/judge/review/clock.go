package review

import "strings"

// withoutClockReadings leaves out times of day and durations, which differ also between results that say the same.
func withoutClockReadings(text string) []byte {
	steady := make([]byte, 0, len(text))
	for text != "" {
		number := countDigits(text)
		if number == 0 {
			steady, text = append(steady, text[0]), text[1:]
			continue
		}
		rest, isReading := cutTimeOfDay(text[number:])
		if !isReading {
			rest, isReading = cutDuration(text[number:])
		}
		if !isReading {
			steady, rest = append(steady, text[:number]...), text[number:]
		}
		text = rest
	}
	return steady
}

// cutTimeOfDay takes off what follows the hours in "14:03" or "14:03:59.120".
func cutTimeOfDay(text string) (rest string, found bool) {
	const part = len(":00")
	startsWithPart := func(s string) bool { return strings.HasPrefix(s, ":") && countDigits(s[1:]) >= 2 }
	if !startsWithPart(text) {
		return text, false
	}
	rest = text[part:]
	if startsWithPart(rest) {
		rest = rest[part:]
	}
	return cutFraction(rest, ".,"), true
}

// cutDuration takes off what follows the whole number in "3 ms" or "0.412s".
func cutDuration(text string) (rest string, found bool) {
	rest = strings.TrimPrefix(cutFraction(text, "."), " ")
	for _, unit := range [...]string{"ms", "s", "sec", "secs", "second", "seconds"} {
		if after, has := strings.CutPrefix(rest, unit); has && !startsWithWord(after) {
			return after, true
		}
	}
	return text, false
}

func cutFraction(text, points string) string {
	if text == "" || strings.IndexByte(points, text[0]) < 0 || countDigits(text[1:]) == 0 {
		return text
	}
	return text[1+countDigits(text[1:]):]
}

// countDigits returns how many a text starts with.
func countDigits(text string) (n int) {
	for n < len(text) && text[n] >= '0' && text[n] <= '9' {
		n++
	}
	return n
}

func startsWithWord(text string) bool {
	const wordCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	return text != "" && strings.IndexByte(wordCharacters, text[0]) >= 0
}
