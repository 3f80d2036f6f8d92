// Package jqtest makes random filters and lines, for comparing our shortcuts with plain gojq.
package jqtest

import (
	"encoding/json"
	"math/rand/v2"
	"strings"

	"audit-logger/internal/log/record"
)

// StandardDecode is the reference for decoding: encoding/json.
func StandardDecode(text string) (v any, ok bool) {
	d := json.NewDecoder(strings.NewReader(text))
	d.UseNumber()
	return v, json.Valid([]byte(text)) && d.Decode(&v) == nil
}

// grammar makes filters and logs. A capital word in angle brackets stands for one of its rule's choices.
var grammar = map[string][]string{
	"NAME": {"tool", "tool", "sender", "sender", "event", "params", "seq", "id", "missing"},
	"PATH": {".<NAME>", ".<NAME>", ".<NAME>", ".<NAME>.<NAME>", `.["<NAME>"]`, `."<NAME>"?`, ".<NAME>[0]", ".<NAME>[]?", `(.<NAME> // "")`, ".<NAME>[.<NAME>]?"},
	"TEXT": {`"exec"`, `"exec"`, `"ex"`, `"1001"`, `""`, `"é"`, `"a/b"`, `"a\"b"`, `"\ufffd"`, `"tool"`, `"next"`, `"0e9"`, "$who"},
	"LIT":  {"<TEXT>", "<TEXT>", "<TEXT>", "1001", "3", "0", "null", "true", "100000000000000000001", "1.5"},
	"OP":   {"==", "==", "==", "!=", "<", ">="},
	"SAME": {".<NAME> == <TEXT>", ".<NAME> == <TEXT>", ".<NAME> == <LIT>", "(<SAME> or <SAME>)", "(<SAME> or <COND>)"},
	"COND": {
		"<SAME>", "<SAME>", "<SAME> and <COND>", "<COND> and <SAME>",
		"<PATH> <OP> <LIT>", "<PATH> <OP> <LIT>", "<LIT> <OP> <PATH>", "<PATH> <OP> <PATH>", "<PATH>", "has(<TEXT>)", "(<PATH> | type == \"string\")",
		"(<PATH> | startswith(<TEXT>))", "(<PATH> | endswith(<TEXT>))", "(<PATH> | contains(<TEXT>))", "(<PATH> | test(<TEXT>))", "(<PATH> | IN(<LIT>, <LIT>))",
		"<COND> and <COND>", "<COND> and <COND>", "(<COND> or <COND>)", "(<COND> | not)", "(<COND>, <COND>)", "(<COND>)?", "(<VALUE>)", "(<PATH> | <COND>)",
	},
	"VALUE": {
		".", "<PATH>", "<PATH>", "<COND>", "<LIT>", "select(<COND>)", "<VALUE> | <VALUE>", "(<VALUE>), (<VALUE>)", "(<VALUE>) // (<VALUE>)", "[<VALUE>]", "[<VALUE>] | <LIST>",
		"{<NAME>, a: (<VALUE>)}", `{"<NAME>", $who}`, "{(<PATH> | tostring): 1}", `"x\(<VALUE>)"`, "@json", `@base64 "\(<PATH>)"`, "(<VALUE>) + (<VALUE>)", "-<PATH>",
		"if <COND> then <VALUE> end", "if <COND> then <VALUE> elif <COND> then <VALUE> else <VALUE> end", "try (<VALUE>) catch .", "try error catch <PATH>",
		"((<VALUE>) as $x | (<VALUE>), ($x | <VALUE>))", "(<PATH> as $who | <VALUE>)", "(. as {<NAME>: $x, $id} | [$x, $id])", "(. as $x | {} as {($x.<NAME>): $y} | {$x})",
		"(. as [$x] ?// $x | $x | <VALUE>)", "reduce (<VALUE>) as $x (<PATH>; [., ($x | <VALUE>)])", "foreach (<VALUE>) as $x (0; . + 1; $x | <VALUE>)",
		"first(<VALUE>)", "last(<VALUE>)", "limit(2; <VALUE>)", "(label $out | (<VALUE>), break $out)", "(def f: <VALUE>; f)", "(def select(f): <PATH>; select(<COND>))",
		"keys", "length", "del(<PATH>)", "(<PATH> = 1)", "(<PATH> |= [.])", "[path(<VALUE>)]", "[..] | length", "to_entries[0]", "tojson", "values", "objects", "strings",
		`getpath(["<NAME>"])`, "any(<VALUE>; <COND>)", "add(<VALUE>)", "IN(<PATH>; <LIT>)", "<LIST>",
	},
	"LIST": {
		"length", ".", ".[]", "first", "last", ".[-1]", ".[1:3]", "reverse", "add", "sort", "unique | length", "map(<VALUE>)", ".[] | <VALUE>", ".[0] | <VALUE>",
		"sort_by(<PATH>)", "unique_by(<PATH>)", "max_by(<PATH>)", "group_by(<PATH>) | map({n: length, a: (.[0] | <VALUE>)})", "<LIST> | <LIST>", "try .<NAME> catch .",
	},
	"EACH":  {"select(<COND>)", "select(<COND>)", "select(<COND>) | <VALUE>", "select(<COND>) | select(<COND>)", "<VALUE>", "<VALUE>", "select(<COND>) | [., input]?"},
	"SLURP": {"<LIST>", "map((<EACH>)?) | <LIST>", "map(<EACH>) | <LIST>", "[.[] | <EACH>] | <LIST>", ".[] | <EACH>", "map(select(<COND>)), length"},
	"NULL": {
		"inputs | <EACH>", "[inputs | <EACH>] | <LIST>", "[inputs] | <LIST>", "first(inputs | <EACH>), input", "last(inputs | <EACH>)", "input | <VALUE>",
		"reduce (inputs | <EACH>) as $x ({}; .[$x | <PATH> | tojson] += 1)", `"exec" as $who | inputs | <EACH>`, "(1, 2) as $n | limit(2; inputs | <EACH>)",
	},

	"KEY":    {`"<NAME>"`, `"<NAME>"`, `"<NAME>"`, `"<NAME>"`, `"<NAME>"`, `"<NAME>"`, `"t\u006fol"`, `"x\"tool"`, `"Tool"`, `"subtool"`, "\"\xff\""},
	"STRING": {`"exec"`, `"exec"`, `"<LONG><BIT>"`, `"<BIT><LONG><BIT>"`, `"1001"`, `"read"`, `"\u0065xec"`, `"executor"`, `"re-exec"`, `""`, `"é"`, `"\u00e9"`, `"a\/b"`, `"a\"b"`, `"\ud83d"`, `"\ud83d\ude00"`, "\"\xff\"", `"tool"`, `",\"tool\":\"exec\"}"`, `"{\\"`, `"a\\u0065"`, "\"\x7f\\b\\n\""},
	"LONG":   {strings.Repeat("long ", 14), strings.Repeat(`\"a\n`, 14)},
	"BIT":    {"", "exec", "next", `\next`, `\\next`, `\u00e9`, `\u0065x`, "é", `a\/b`},
	"JSON":   {"<STRING>", "<STRING>", "<STRING>", "<STRING>", "1001", "3", "2", "1.001e3", "-0", "100000000000000000001", "100000000000000000002", "null", "true", "false", "{}", "[]", "{<MORE>}", "{<MORE>}", "[<JSON>,<JSON>]", " <JSON> "},
	"MORE":   {"<KEY>:<JSON>", "<KEY>:<JSON>,<MORE>", "<KEY>:<JSON>,<MORE>", `"tool":<STRING>,"sender":<STRING>`, "<KEY> :<JSON>, <MORE>", `"pad":"` + strings.Repeat("0123456789", 7) + `",<MORE>`},
	"SEALED": {record.Opening + `2,<MORE>}`, record.Opening + `3,"event":"x",<MORE>}`, record.Opening + `4,<MORE>,<MORE>}`, record.Opening + `6,"params":{"a":1,"<NAME>":<STRING>,"z":0}}`, record.Opening + `7,"params":<JSON>,<MORE>}`},
	"LINE": {
		"<SEALED>", "<SEALED>", "<SEALED>", "<SEALED>", "<SEALED>", "<SEALED>", "<SEALED>", "<SEALED>", "{<MORE>}", " {<MORE>}\r", "\ufeff<SEALED>", "{}", "", "<DAMAGE>",
	},
	// All of these show in a line's frame.
	"DAMAGE": {record.Opening + `5,"tool":<STRING>`, record.Opening + "5,\"a\":\"\x00\x00\",<MORE>}", "{<MORE>,}", "[<JSON>]", "x<SEALED>", "7"},
}

// Generate returns a text of one of the grammar's rules.
func Generate(r *rand.Rand, rule string) string { return generate(r, rule, 0) }

func generate(r *rand.Rand, rule string, depth int) string {
	choices := grammar[rule]
	text := choices[r.IntN(len(choices))]
	if depth > 5 {
		text = choices[0]
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "<")
		if out.WriteString(before); !found {
			return out.String()
		}
		if name, rest, _ := strings.Cut(after, ">"); grammar[name] != nil {
			out.WriteString(generate(r, name, depth+1))
			text = rest
		} else {
			out.WriteByte('<')
			text = after
		}
	}
}
