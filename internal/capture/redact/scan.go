package redact

import (
	"strings"
	"sync"
)

// A scanner collects the spans of one string.
type scanner struct {
	s     string
	mode  mode
	spans []span
	depth int // of JSON inside strings

	// Keywords before these positions are in text that the same kind of rule has already read.
	// Passing over them keeps the scan linear.
	nameDone, tokenDone, keyDone int
	besideDone, columnsDone      int
	programDone                  [len(programs)]int
	// Rules that look ahead also read these, so text before them may still be unread.
	lastCookies, lastBare span
}

// trigger says which rule a keyword starts.
type trigger uint8

const (
	onShape trigger = iota
	onProgram
	onName
	onPrivateKey
	onBearer
	onWebhook
	onEcho
	onDSN
	onPgpass
	onHash
	onLabel
	onSensitive
)

// A keyword is at least three bytes long. Only those of onName and onBearer match in any case.
type keyword struct {
	text    string
	trigger trigger
	rule    uint8  // index into the trigger's table
	next    uint16 // another keyword with the same hash, or 0
}

const hashBits = 14

// An index finds keywords by a hash of their first three bytes.
type index struct {
	first    [1 << hashBits]uint16
	keywords []keyword
}

func hash(threeBytes uint32) uint32 {
	return (threeBytes | 0x202020) << 8 * 0x9e3779b1 >> (32 - hashBits)
}

var keywordIndex = sync.OnceValue(func() *index {
	x := &index{keywords: make([]keyword, 1, 512)}
	clear(x.first[:]) // a fresh page that is read before it is written faults twice
	add := func(text string, a trigger, rule int) {
		h := hash(uint32(text[0])<<16 | uint32(text[1])<<8 | uint32(text[2]))
		x.keywords = append(x.keywords, keyword{text, a, uint8(rule), x.first[h]})
		x.first[h] = uint16(len(x.keywords) - 1)
	}
	for i := range shapes {
		for prefix := range strings.FieldsSeq(shapes[i].prefixes) {
			add(prefix, onShape, i)
		}
	}
	for i := range programs {
		add(programs[i].name, onProgram, i)
	}
	for i := range webhooks {
		add(webhooks[i].marker, onWebhook, i)
	}
	for stem := range strings.FieldsSeq(nameStems) {
		add(stem, onName, 0)
	}
	for i := range foreignLabels {
		for label := range strings.SplitSeq(foreignLabels[i].words, ",") {
			for _, spelling := range spellings(label) {
				add(spelling, onLabel, i)
			}
		}
	}
	add(`"sensitive": true`, onSensitive, 0)
	add("PRIVATE KEY", onPrivateKey, 0)
	add("Private-Lines:", onPrivateKey, 0)
	add("bearer ", onBearer, 0)
	add("echo ", onEcho, 0)
	add("@tcp(", onDSN, 0)
	add(":5432:", onPgpass, 0)
	for scheme := range strings.FieldsSeq("$6$ $5$ $y$ $2a$ $2b$ $2y$") {
		add(scheme, onHash, 0)
	}
	return x
})

// next returns the last of the first three bytes from i on that may start a keyword, and that keyword.
// This loop is all that most bytes meet.
func (x *index) next(s string, i int) (int, uint16) {
	if i+2 >= len(s) {
		return 0, 0
	}
	w := uint32(s[i])<<8 | uint32(s[i+1])
	for i += 2; i < len(s); i++ {
		w = w<<8 | uint32(s[i])
		if k := x.first[hash(w)]; k != 0 {
			return i, k
		}
	}
	return 0, 0
}

// scan applies the built-in rules.
func scan(s string, m mode) []span {
	sc := scanner{s: s, mode: m}
	x := keywordIndex()
	for last, k := x.next(s, 0); k != 0; last, k = x.next(s, last-1) {
		for ; k != 0; k = x.keywords[k].next {
			sc.try(&x.keywords[k], last-2)
		}
	}
	// What has no keyword is found by its punctuation.
	for i := indexFrom(s, ':', 0); i >= 0; i = indexFrom(s, ':', i+1) {
		if at(s, i+1) == '/' || at(s, i+1) == '\\' {
			sc.urlCredentials(i)
		} else if digit.has(s, i-1) {
			sc.telegram(i)
		}
	}
	for i := indexFrom(s, '.', 0); i >= 0; i = indexFrom(s, '.', i+1) {
		if at(s, i+7) == '.' {
			sc.discord(i)
		}
	}
	for i := indexFrom(s, '~', 0); i >= 0; i = indexFrom(s, '~', i+1) {
		if at(s, i-1) == 'Q' {
			sc.entra(i)
		}
	}
	if m != modeLabel {
		sc.prefixed()
	}
	if m >= modeSomeSecret {
		sc.exposed()
	}
	return sc.spans
}

func indexFrom(s string, c byte, from int) int {
	if i := strings.IndexByte(s[from:], c); i >= 0 {
		return from + i
	}
	return -1
}

// try runs the rule of k if k is at i.
func (sc *scanner) try(k *keyword, i int) {
	anyCase := k.trigger == onName || k.trigger == onBearer
	if rest := sc.s[i:]; !strings.HasPrefix(rest, k.text) && (!anyCase || !hasPrefixFold(rest, k.text)) {
		return
	}
	end := i + len(k.text)
	switch k.trigger {
	case onShape:
		sc.token(&shapes[k.rule], i, end)
	case onProgram:
		sc.program(int(k.rule), i, end)
	case onName:
		sc.name(i)
	case onPrivateKey:
		sc.privateKey(i, end)
	case onBearer:
		sc.bearer(end)
	case onWebhook:
		sc.webhook(webhooks[k.rule].skip, end)
	case onEcho:
		sc.pipedSecret(end)
	case onDSN:
		sc.dsn(i)
	case onPgpass:
		sc.pgpass(end)
	case onHash:
		sc.passwordHash(end)
	case onLabel:
		sc.label(foreignLabels[k.rule].kind, end)
	case onSensitive:
		sc.nestedValue(password, end)
	}
}

// add notes a value that its context shows to be secret.
func (sc *scanner) add(start, end int) {
	if start < end {
		sc.spans = append(sc.spans, span{start: start, end: end})
	}
}

// addCertain notes a secret that is known by its shape.
func (sc *scanner) addCertain(start, end int) {
	sc.spans = append(sc.spans, span{start: start, end: end, certain: true})
}
