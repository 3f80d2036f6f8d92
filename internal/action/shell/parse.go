package shell

import (
	"errors"
	"runtime"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxDepth bounds scripts within scripts, wrappers and function calls.
	maxDepth = 32
	// maxFrames bounds the parser's recursion, which it does not bound itself.
	maxFrames = 3000
	// maxWeight bounds one statement's syntax tree, at roughly 100 bytes a unit.
	maxWeight = 250_000
	// maxRoughWords is how many words of a roughly split command are held at once.
	maxRoughWords = 4096
	// maxRepair is the longest broken line that is worth parsing again.
	maxRepair = 8 << 10
)

var errTooComplex = errors.New("statement too complex")

var parsers sync.Pool

// parser feeds text to the real parser, and stops it by failing a read when a
// statement grows too deep or too large.
type parser struct {
	*syntax.Parser
	text   strings.Reader
	weight int
}

func newParser(text string) *parser {
	p, ok := parsers.Get().(*parser)
	if !ok {
		p = &parser{Parser: syntax.NewParser()}
	}
	p.text.Reset(text)
	p.weight = 0
	return p
}

func (p *parser) Read(buf []byte) (int, error) {
	var frame [1]uintptr
	if p.weight > maxWeight || p.weight > 256 && runtime.Callers(maxFrames, frame[:]) > 0 {
		return 0, errTooComplex
	}
	n, err := p.text.Read(buf)
	var last byte
	weight := 0
	for _, b := range buf[:n] {
		if b != last || b > ' ' { // a run of blanks counts once
			weight += int(weights[b])
		}
		last = b
	}
	p.weight += weight
	return n, err
}

// weights say how much of a syntax tree each byte may give rise to.
var weights = [256]uint8{
	'|': 3, '&': 3, ';': 3, '(': 3, '`': 3, '$': 3, '<': 3, '>': 3, '!': 3, '[': 3,
	'"': 1, '\'': 1, '-': 1, '+': 1, '~': 1, '=': 1, ',': 1, '?': 1, '*': 1, ' ': 1, '\t': 1, '\n': 1,
}

// script walks shell code, for whichever shell it was written.
func (w *walker) script(text string, sc scope) Data {
	if !w.enter(len(text)) {
		return Data{}
	}
	defer w.leave()
	if sc.windows {
		return w.windows(text, sc)
	}
	if !sc.unlikely && looksLikeWindows(text) {
		// A sign of Windows must not hide what a POSIX shell would do with the same text.
		dir := w.dir
		out := w.windows(text, sc)
		w.dir, sc.unlikely = dir, true
		w.posix(text, sc)
		return out
	}
	return w.posix(text, sc)
}

// posix walks shell code one statement at a time, so that a long script never
// has its whole syntax tree in memory.
func (w *walker) posix(text string, sc scope) Data {
	sc.text = text
	heredocs := strings.Contains(text, "<<")
	p := newParser(text)
	var outputs []Data
	var failure error
	held := make([]*syntax.Stmt, 0, 4)
	flush := func() {
		for _, s := range held {
			if out := w.everyWay(s, sc); sc.captured {
				outputs = append(outputs, out)
			}
		}
		held, p.weight = held[:0], 0
	}
	done := 0
	for s, err := range p.StmtsSeq(p) {
		if err != nil {
			failure = err
			continue // the iterator may yield again after a break, which panics
		}
		// A here-document's body is parsed only when its line has ended.
		if len(held) > 0 && (!heredocs || strings.Contains(text[min(done, offset(s.Pos(), text)):offset(s.Pos(), text)],
			"\n")) {
			flush()
		}
		held, done = append(held, s), offset(s.Pos(), text)
	}
	flush()
	if failure == nil {
		parsers.Put(p)
	} else {
		w.limited = w.limited || errors.Is(failure, errTooComplex)
		outputs = append(outputs, w.broken(text[done:], sc))
	}
	return concat(outputs, "")
}

func offset(pos syntax.Pos, text string) int { return min(int(pos.Offset()), len(text)) }

// broken examines text that does not parse. Another shell may well accept it,
// and every shell runs the lines before the error.
func (w *walker) broken(text string, sc scope) Data {
	var out Data
	// A string or here-document that was cut short spans lines.
	if w.repaired(text, sc, &out) {
		return out
	}
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", "")) {
		if line = strings.TrimSpace(line); line != "" && !w.repaired(line, sc, &out) {
			out.Marks |= w.rough(line, sc)
		}
	}
	return out
}

// repaired walks text if it parses once whatever it left open is closed.
func (w *walker) repaired(text string, sc scope, out *Data) bool {
	if len(text) > maxRepair {
		return false
	}
	for _, closer := range [...]string{"", `"`, `'`, `)`, `)"`, "`", "\nEOF", "\n}", "\ndone", "\nfi"} {
		sc.text = text + closer
		p := newParser(sc.text)
		file, err := p.Parse(p, "")
		parsers.Put(p)
		if err == nil {
			out.Marks |= w.stmts(file.Stmts, sc).Marks
			return true
		}
		if !syntax.IsIncomplete(err) || !w.spend(len(text)/8+16) {
			break
		}
	}
	return false
}

// rough splits a line at its operators, ignoring quotes, and lets each command
// feed the next.
func (w *walker) rough(line string, sc scope) Marks {
	if w.depth == 1 {
		w.source = line
	}
	line = strings.ReplaceAll(strings.ReplaceAll(line, ">&", ">"), "&>", ">")
	var out Data
	redirect := ""
	for line != "" {
		piece, operator := line, byte(0)
		if i := strings.IndexAny(line, ";|&()`<>"); i >= 0 {
			piece, operator, line = line[:i], line[i], line[i+1:]
		} else {
			line = ""
		}
		var words []Data
		for word := range strings.FieldsSeq(piece) {
			word = strings.Map(dropQuote, word)
			if len(words) == maxRoughWords {
				w.run(words, sc)
				words = words[:1]
			}
			if len(words) > 0 || !syntax.IsKeyword(word) {
				words = append(words, literal(word))
			}
		}
		if len(words) > 0 && redirect != "" {
			out = w.redirection(redirect, words[0], out, sc)
		} else if len(words) > 0 {
			out = w.run(words, sc)
		}
		sc.stdin, sc.piped, redirect = Data{}, false, ""
		switch operator {
		case '|':
			sc.stdin, sc.piped = out, true
		case '<', '>':
			redirect = string(operator)
		}
	}
	return out.Marks
}

func dropQuote(r rune) rune {
	if r == '"' || r == '\'' || r == '\\' {
		return -1
	}
	return r
}
