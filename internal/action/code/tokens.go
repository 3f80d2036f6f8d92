package code

import (
	"slices"
	"strings"
	"sync"

	"audit-logger/internal/action/shell"
)

// maxValue is the longest string that is built up or remembered as a variable's value.
const maxValue = 512

type tokenKind uint8

const (
	punctuation tokenKind = iota
	identifier            // with its dots: os.path.join
	quoted
	backquoted // a command, in Perl, Ruby and PHP
)

type token struct {
	kind tokenKind
	text string
}

func (t token) is(mark string) bool { return t.kind == punctuation && t.text == mark }

// tokenizer splits code in any of the scripting languages. It drops comments, works out
// the strings and paths that are built from others, and puts them in the place of variables.
type tokenizer struct {
	language  string
	tokens    []token
	variables map[string]string
}

// spareTokens holds lists that have been read, since a log has a great many short pieces of code.
var spareTokens = sync.Pool{New: func() any { return new([]token) }}

// tokenize returns the tokens of text, in the room of an empty list.
func tokenize(room []token, text, language string) []token {
	z := tokenizer{language: language, tokens: room, variables: map[string]string{}}
	comment := "#"
	if language == "node" {
		comment = "//"
	}
	for text != "" {
		switch c := text[0]; {
		case c == ' ' || c == '\t' || c == '\r' || c == '$' || c == '@':
			text = text[1:]
		case strings.HasPrefix(text, comment):
			text = strings.TrimLeftFunc(text, func(r rune) bool { return r != '\n' })
		case c == '"' || c == '\'' || c == '`':
			t := token{kind: quoted}
			if c == '`' && language != "node" && language != "python" {
				t.kind = backquoted
			}
			t.text, text = cutString(text)
			z.push(t)
		case isNameByte(c):
			text = z.name(text)
		default:
			z.push(token{punctuation, text[:1]})
			text = text[1:]
		}
	}
	return z.tokens
}

// name takes the name that text starts with, and returns the rest.
func (z *tokenizer) name(text string) string {
	end := 1
	for end < len(text) && (isNameByte(text[end]) || text[end] == '.' ||
		text[end] == ':' && (text[end-1] == ':' || strings.HasPrefix(text[end:], "::"))) {
		end++
	}
	name, rest := text[:end], text[end:]
	if end == 1 && rest != "" && (rest[0] == '"' || rest[0] == '\'') { // f"…", b'…'
		return rest
	}
	owner, method, isCall := strings.Cut(name, ".")
	value, isKnown := z.variables[owner]
	switch {
	case name == "process.env.HOME" || name == "Dir.home":
		z.push(token{quoted, "~"})
	case !isKnown:
		z.push(token{identifier, name})
	case strings.HasPrefix(strings.TrimLeft(rest, " "), "="):
		delete(z.variables, name)
		z.push(token{identifier, name})
	case isCall:
		z.tokens = append(z.tokens, token{quoted, value}, token{punctuation, "."}, token{identifier, method})
	default:
		z.push(token{quoted, value})
	}
	return rest
}

func (z *tokenizer) push(t token) {
	if t.is(")") {
		t = z.foldCall(t)
	}
	n := len(z.tokens)
	isHome := t.is("]") && n >= 3 && z.tokens[n-1].text == "HOME"
	if isHome && oneOf(z.tokens[n-3].text, "os.environ", "ENV", "process.env") {
		t, n = token{quoted, "~"}, n-3
	}
	if t.kind == quoted && n >= 2 && z.tokens[n-2].kind == quoted && len(z.tokens[n-2].text) < maxValue {
		before := z.tokens[n-2].text
		if z.tokens[n-1].is("+") {
			t.text, n = before+t.text, n-2
		} else if z.tokens[n-1].is("/") {
			t.text, n = before+"/"+t.text, n-2
		}
	}
	isAssigned := t.kind == quoted && n >= 2 && z.tokens[n-1].is("=") && z.tokens[n-2].kind == identifier
	if isAssigned && len(t.text) < maxValue {
		z.variables[z.tokens[n-2].text] = t.text
	}
	z.tokens = append(z.tokens[:n], t)
}

// foldCall turns a call that only spells a path, such as os.path.join("a", "b"), into that path.
// Otherwise it returns the closing bracket that it was given.
func (z *tokenizer) foldCall(closing token) token {
	const maxParts = 8
	var parts []string
	at := len(z.tokens) - 1
	for ; at >= 0 && len(parts) < maxParts && (z.tokens[at].kind == quoted || z.tokens[at].is(",")); at-- {
		if z.tokens[at].kind == quoted {
			parts = append(parts, z.tokens[at].text[:min(len(z.tokens[at].text), maxValue)])
		}
	}
	if at < 0 || !z.tokens[at].is("(") {
		return closing
	}
	slices.Reverse(parts)
	if at == 0 || z.tokens[at-1].kind != identifier { // ("a" / "b")
		if len(parts) != 1 || at != len(z.tokens)-2 || at > 0 && z.tokens[at-1].is(")") {
			return closing
		}
		whole := z.tokens[at+1]
		z.tokens = z.tokens[:at]
		return whole
	}
	start := at - 1
	owner, method := splitName(z.tokens[start].text)
	isChained := start >= 2 && z.tokens[start-1].is(".")
	switch {
	case len(parts) == 0 && (method == "homedir" || method == "home" && strings.HasSuffix(owner, "Path")):
		parts = []string{"~"}
	case len(parts) == 0 && isChained && z.tokens[start-2].kind == quoted && oneOf(method, "expanduser", "resolve"):
		parts = []string{z.tokens[start-2].text}
	case len(parts) == 1 && parts[0] == "HOME" && (method == "getenv" || owner == "os.environ"):
		parts = []string{"~"}
	case len(parts) > 0 && oneOf(method, "Path", "expanduser", "expand_path", "abspath", "realpath"):
	case len(parts) > 0 && oneOf(method, "join", "resolve") && (strings.HasSuffix(owner, "path") || owner == "File"):
	default:
		return closing
	}
	if isChained && z.tokens[start-2].kind == quoted {
		start -= 2
	} else if isChained && start >= 5 && z.tokens[start-5].text == "require" { // require("os").homedir()
		start -= 5
	}
	z.tokens = z.tokens[:start]
	return token{quoted, strings.Join(parts, "/")}
}

func oneOf(word string, words ...string) bool { return slices.Contains(words, word) }

// splitName splits os.path.join into os.path and join.
func splitName(name string) (owner, method string) {
	at := len(name) - 1
	for at >= 0 && name[at] != '.' && name[at] != ':' {
		at--
	}
	return strings.TrimSuffix(name[:max(at, 0)], ":"), name[at+1:]
}

func isNameByte(c byte) bool {
	return c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' || c >= 0x80
}

// cutString cuts the string that text starts with. A plain one ends with its
// line, so that a quote in a regular expression cannot hide the rest.
func cutString(text string) (value, rest string) {
	quote := text[:1]
	if len(text) >= 3 && text[1] == text[0] && text[2] == text[0] {
		quote = text[:3]
	}
	text = text[len(quote):]
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] == quote[0] && strings.HasPrefix(text[i:], quote):
			return shell.Unescape(text[:i]), text[i+len(quote):]
		case text[i] == '\n' && len(quote) == 1 && quote != "`":
			return text[:i], text[i:]
		}
	}
	return text, ""
}

// argumentTokens returns the tokens of a call's arguments, with or without brackets.
func argumentTokens(rest []token) []token {
	const maxTokens = 64
	rest = rest[:min(len(rest), maxTokens)]
	depth := 0
	for i, t := range rest {
		if t.kind != punctuation {
			continue
		}
		switch t.text[0] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			if depth <= 1 {
				return rest[:i]
			}
			depth--
		case ';', '\n', '=', '.':
			if depth == 0 {
				return rest[:i]
			}
		}
	}
	return rest
}

// positional returns each argument of a call that is a plain string, and "" for each that is not.
// The members of an object count as arguments.
func positional(rest []token) []string {
	var values []string
	value, isPlain := "", true
	for _, t := range argumentTokens(rest) {
		switch {
		case t.is(","):
			values = append(values, value)
			value, isPlain = "", true
		case t.is("=") || t.is(":"): // what came before was its name
			value, isPlain = "", true
		case t.kind == quoted && isPlain:
			value, isPlain = t.text, false
		case t.kind != punctuation || t.is("+") || t.is("%"):
			value, isPlain = "", false
		}
	}
	return append(values, value, "")
}
