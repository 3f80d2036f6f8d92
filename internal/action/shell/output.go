package shell

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// evaluate returns the output of the few programs that are used to spell out
// or disguise text. content is that of the files that c reads.
func (w *walker) evaluate(c *Command, content Data, sc scope) Data {
	w.builtin(c, sc)
	if !c.Captured && len(c.Writes) == 0 {
		return Data{}
	}
	in := c.Stdin
	if len(c.Reads) > 0 && !isStdin(c.Reads[0]) {
		in = content
	}
	switch c.Name {
	case "echo":
		args := c.Args
		for len(args) > 0 && listed("-n -e -E -ne -en", args[0].Text) {
			args = args[1:]
		}
		out := concat(args, " ")
		if len(args) < len(c.Args) && c.Has("-e") {
			out.Text = Unescape(out.Text)
		}
		return out.with(out.Text + "\n")
	case "printf":
		return w.printf(c.Args)
	case ":", "true":
		return literal("")
	case "cat", "tee":
		if c.Operand(0) == "/dev/null" {
			return literal("")
		}
		return in
	case "head", "tail", "grep", "where-object":
		// Of all that find listed, some are left.
		if folder, isAll := strings.CutSuffix(in.Text, "/*"); isAll && !in.Known && !strings.HasSuffix(folder, "**") {
			in.Text = folder + Anywhere + "*"
		}
		in.Known = false
		return in
	case "sort", "uniq", "dd", "select-object":
		in.Known = false
		return in
	case "dirname":
		if len(c.Operands) == 1 && c.Operands[0].Known {
			return c.Operands[0].with(path.Dir(c.Operand(0)))
		}
	case "realpath":
		if len(c.Operands) == 1 && len(c.Options) == 0 {
			return c.Operands[0].with(Resolve(c.Dir, c.Operand(0)))
		}
	case "which":
		return concat(c.Operands, "\n")
	case "pwd":
		return literal(Resolve(w.dir, "."))
	case "git":
		return pathsFromGit(c)
	case "join-path", "resolve-path":
		p := parametersOf(c.Args)
		joined := concat(append(p.values("path"), p.named["childpath"]), "/")
		return joined.with(strings.TrimSuffix(joined.Text, "/"))
	case "printenv":
		if len(c.Operands) == 1 && c.Operand(0) != "" {
			return w.variable(c.Operand(0), sc)
		}
	case "mktemp":
		return literal(w.temporary("/tmp/tmp."))
	case "rev":
		runes := []rune(strings.TrimSuffix(in.Text, "\n"))
		slices.Reverse(runes)
		return in.with(string(runes))
	case "tr":
		return translate(c, in)
	}
	if decode := decoder(c); decode != nil && in.Known {
		// A decoder prints what it could read before any error.
		if plain, _ := decode(strings.Join(strings.Fields(in.Text), "")); utf8.Valid(plain) {
			return in.with(string(plain))
		}
	}
	return Data{}
}

// pathsFromGit returns the paths that git prints, taking the working folder for the top of the repository.
func pathsFromGit(c *Command) Data {
	switch {
	case c.Has("--show-toplevel"):
		return Data{Text: Resolve(c.Dir, ".")}
	case c.Operand(0) == "rev-parse" && c.Has("--git-dir", "--git-common-dir", "--absolute-git-dir", "--git-path"):
		return Data{Text: Resolve(c.Dir, ".git/"+c.Operand(1))}
	case c.Line() == "ls-files" || c.Line() == "ls-files -z":
		return Data{Text: Resolve(c.Dir, "*")}
	}
	return Data{}
}

func decoder(c *Command) func(string) ([]byte, error) {
	switch {
	case c.Name == "xxd" && c.Has("-r"):
		return hex.DecodeString
	case !c.Has("-d", "-D", "--decode"):
	case c.Name == "base64" || c.Name == "openssl":
		return base64.StdEncoding.DecodeString
	case c.Name == "base32":
		return base32.StdEncoding.DecodeString
	}
	return nil
}

func (w *walker) printf(args []Data) Data {
	if len(args) > 0 && args[0].Text == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		return Data{}
	}
	format, args := args[0].with(Unescape(args[0].Text)), args[1:]
	var pieces []Data
	for w.spend(len(format.Text) / 2) {
		left := len(args)
		for rest := format.Text; rest != ""; {
			before, verb, found := strings.Cut(rest, "%")
			pieces = append(pieces, format.with(before))
			if verb = strings.TrimLeft(verb, "-+.0123456789"); !found || verb == "" {
				break
			}
			switch rest = verb[1:]; {
			case verb[0] == '%':
				pieces = append(pieces, literal("%"))
			case len(args) > 0 && verb[0] == 'b':
				pieces, args = append(pieces, args[0].with(Unescape(args[0].Text))), args[1:]
			case len(args) > 0:
				pieces, args = append(pieces, args[0]), args[1:]
			}
		}
		if len(args) == 0 || len(args) == left {
			break
		}
	}
	return concat(pieces, "")
}

func translate(c *Command, in Data) Data {
	from, to := characters(c.Operand(0)), characters(c.Operand(1))
	if c.Has("-c") || len(to) == 0 && !c.Has("-d") {
		return Data{}
	}
	out := make([]byte, 0, len(in.Text))
	for _, b := range []byte(in.Text) {
		if i := slices.Index(from, b); i < 0 {
			out = append(out, b)
		} else if len(to) > 0 {
			out = append(out, to[min(i, len(to)-1)])
		}
	}
	return in.with(string(out))
}

// characters spells out a set of tr's, such as a-z.
func characters(set string) []byte {
	var out []byte
	set = Unescape(set)
	for i := 0; i < len(set) && len(out) < 256; i++ {
		if i+2 < len(set) && set[i+1] == '-' {
			for b := int(set[i]); b <= int(set[i+2]); b++ {
				out = append(out, byte(b))
			}
			i += 2
		} else {
			out = append(out, set[i])
		}
	}
	return out
}

// Unescape reads backslash escapes as printf, $'…' and most languages do.
func Unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] != '\\' || i+1 == len(text) {
			out = append(out, text[i])
			continue
		}
		i++
		start, width, base, digits := i+1, 2, 16, "0123456789abcdefABCDEF"
		switch b := text[i]; {
		case b == 'x':
		case b == 'u':
			width = 4
		case b >= '0' && b <= '7':
			start, width, base, digits = i, 3, 8, "01234567"
			if b == '0' && i+3 < len(text) && text[i+1] == '1' { // echo's \0143
				width = 4
			}
		default:
			if at := strings.IndexByte(`ntr\'"`, b); at >= 0 {
				out = append(out, "\n\t\r\\'\""[at])
			} else {
				out = append(out, '\\', b)
			}
			continue
		}
		end := start
		for end < len(text) && end < start+width && strings.IndexByte(digits, text[end]) >= 0 {
			end++
		}
		if code, err := strconv.ParseUint(text[start:end], base, 16); err == nil {
			out, i = utf8.AppendRune(out, rune(code)), end-1
		} else {
			out = append(out, '\\', text[i])
		}
	}
	return string(out)
}
