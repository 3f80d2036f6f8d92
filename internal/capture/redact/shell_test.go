package redact

import (
	"fmt"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

// structure describes all of a command but its literal text. It returns "" for one that does not parse.
func structure(command string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return ""
	}
	var out strings.Builder
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case nil, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		case *syntax.BinaryCmd:
			fmt.Fprint(&out, node.Op, " ")
		case *syntax.Redirect:
			fmt.Fprint(&out, node.Op, " ")
		case *syntax.CallExpr:
			fmt.Fprintf(&out, "call(%d,%d) ", len(node.Assigns), len(node.Args))
		default:
			fmt.Fprintf(&out, "%T ", node)
		}
		return true
	})
	return out.String()
}

func checkStructure(t *testing.T, command string) (tested bool) {
	t.Helper()
	var r Redactor
	want := structure(command)
	if want == "" {
		return false
	}
	got := r.command(command)
	if structure(got) != want {
		t.Errorf("%q became\n%q\n got %s\nwant %s", command, got, structure(got), want)
	}
	return got != command
}

func TestCommandKeepsItsStructure(t *testing.T) {
	rng := newRand(0)
	pieces := strings.Split(expand(rng, `TOKEN=·PASSWORD=·password: ·--token ·"password":·Cookie: a=·Authorization: Bearer ·curl -u a:·mysql -p·`+
		`https://a:·@b·ghp_⟨a36⟩·⟨d10⟩:AA⟨w33⟩·-----BEGIN PRIV⟨⟩ATE KEY-----⏎·⟨b64⟩·my password is ·config set a.token ·`+
		`abc123·x·bot·export ·echo · · · ·⏎·;·&&·|·&·>·<·"·"·'·'·\·\⏎·$·$X·${X}·$(id)·$(·(·)·{ ·; }·#·=·a=(·[·]·,·${TOKEN:-·}·<<E⏎·⏎E⏎·`+"`"), "·")
	tested := 0
	for range 100_000 {
		var command strings.Builder
		for range 2 + rng.IntN(7) {
			command.WriteString(pieces[rng.IntN(len(pieces))])
		}
		if checkStructure(t, command.String()) {
			tested++
		}
	}
	if tested < 5000 {
		t.Errorf("only %d commands both parsed and had a secret", tested)
	}
}

func TestMarkIsQuotedWhereItWouldBeASubscript(t *testing.T) {
	var r Redactor
	if got, want := r.command(expand(newRand(0), "all=(ghp_⟨a36⟩ b)")), `all=("[REDACTED]" b)`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzCommandStructure(f *testing.F) {
	for _, ex := range examples(f, newRand(0), "both.txt", "commands.txt") {
		f.Add(ex.in)
	}
	f.Fuzz(func(t *testing.T, command string) { checkStructure(t, command) })
}

func TestPaddingCannotHideAValueThatIsRun(t *testing.T) {
	var r Redactor
	for _, padding := range []string{strings.Repeat("x", 100_000), strings.Repeat("a|", 50_000) + "a", strings.Repeat("a ", 50_000), "\"\"!&0000000000000&000000\x9b0000000000000000000000000000"} {
		if command := "TOKEN=payload1; $TOKEN\n" + padding; r.command(command) != command {
			t.Errorf("got %.40q", r.command(command))
		}
	}
}
