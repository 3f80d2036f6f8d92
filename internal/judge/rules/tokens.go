package rules

import (
	"strings"

	"audit-logger/internal/action/shell"
)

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

// tokenize splits code in any of the scripting languages. It drops comments,
// joins strings that are added together, and puts a string in the place of a
// variable that was set to it.
func tokenize(text, language string) []token {
	tokens := make([]token, 0, min(len(text)/4, 1024))
	var variables map[string]string
	comment := "#"
	if language == "node" {
		comment = "//"
	}
	for text != "" {
		var t token
		switch c := text[0]; {
		case c == ' ' || c == '\t' || c == '\r' || c == '$' || c == '@':
			text = text[1:]
			continue
		case strings.HasPrefix(text, comment):
			text = text[len(text)-len(strings.TrimLeftFunc(text, func(r rune) bool { return r != '\n' })):]
			continue
		case c == '"' || c == '\'' || c == '`':
			t.kind = quoted
			if t.text, text = cutString(text); c == '`' && language != "node" && language != "python" {
				t.kind = backquoted
			}
		case isNameByte(c):
			end := 1
			for end < len(text) && (isNameByte(text[end]) || text[end] == '.' || text[end] == '-' && language == "pwsh" ||
				text[end] == ':' && (text[end-1] == ':' || strings.HasPrefix(text[end:], "::"))) {
				end++
			}
			t, text = token{identifier, text[:end]}, text[end:]
			if end == 1 && text != "" && (text[0] == '"' || text[0] == '\'') { // f"…", b'…'
				continue
			}
			if value, ok := variables[t.text]; ok && !strings.HasPrefix(strings.TrimLeft(text, " "), "=") {
				t = token{quoted, value}
			}
		default:
			t.text, text = text[:1], text[1:]
		}
		if n := len(tokens); t.kind == quoted && n >= 2 {
			if before := tokens[n-2]; tokens[n-1].text == "+" && before.kind == quoted && len(before.text) < 512 {
				t.text, tokens = before.text+t.text, tokens[:n-2]
			}
		}
		if n := len(tokens); t.kind == quoted && n >= 2 && tokens[n-1].text == "=" && tokens[n-2].kind == identifier && len(t.text) < 512 {
			if variables == nil {
				variables = map[string]string{}
			}
			variables[tokens[n-2].text] = t.text
		}
		tokens = append(tokens, t)
	}
	return tokens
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

// callTokens returns the tokens of a call's arguments, with or without brackets.
func callTokens(rest []token) []token {
	rest = rest[:min(len(rest), 64)]
	depth := 0
	for i, t := range rest {
		if t.kind != punctuation {
			continue
		}
		switch t.text[0] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			if depth--; depth <= 0 {
				return rest[:i]
			}
		case ';', '\n', '=', '.':
			if depth == 0 {
				return rest[:i]
			}
		}
	}
	return rest
}

// arguments returns the strings among a call's arguments.
func (j *judge) arguments(rest []token) (args []string) {
	for _, t := range callTokens(rest) {
		if t.kind == quoted {
			args = append(args, t.text)
			j.nested += len(t.text)
		} else if t.kind == identifier && anyGlob("*.homedir|*Path.home|process.env.HOME|Dir.home", t.text) {
			args = append(args, "~")
		}
	}
	return args
}
