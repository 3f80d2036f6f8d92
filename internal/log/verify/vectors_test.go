package verify_test

import (
	"encoding/json"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"audit-logger/internal/log/keys"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/store"
	"audit-logger/internal/log/verify"
)

var write = flag.Bool("write", false, "write the vectors and the sample log that are missing")

const (
	vectorsDir = "../../../testdata/vectors"
	script     = "../../../scripts/verify.mjs"
	sampleDir  = "../../../testdata/sample-log"
)

// vector is a log, what its verifier holds, and the outcome. testdata/vectors/README.md describes it.
type vector struct {
	Fails    string              `json:"fails,omitempty"`
	Place    string              `json:"place,omitempty"`
	Partial  bool                `json:"partial,omitempty"`
	Keys     string              `json:"keys"`
	Heads    []string            `json:"heads,omitempty"`
	Files    map[string][]string `json:"files"`
	Archives map[string][]byte   `json:"archives,omitempty"`
}

func (s *scene) vector(want string) *vector {
	v := &vector{Partial: s.partial, Heads: s.heads, Files: map[string][]string{}, Archives: map[string][]byte{}}
	v.Fails, v.Place, _ = strings.Cut(want, " ")
	for _, public := range s.trusted {
		v.Keys += string(keys.Public{Key: public.Key}.Encode())
	}
	paths, err := filepath.Glob(s.Path("[^.]*"))
	s.Must(err)
	for _, path := range append(paths, s.Head()) {
		name, _ := filepath.Rel(s.State, path)
		if text, err := os.ReadFile(path); strings.HasSuffix(name, ".gz") {
			v.Archives[filepath.ToSlash(name)] = text
		} else if err == nil {
			v.Files[filepath.ToSlash(name)] = slices.AppendSeq([]string{}, strings.Lines(string(text)))
		}
	}
	return v
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// unpack writes the vector's files, and beside them keys.pub and heads.jsonl.
func (v *vector) unpack(t *testing.T, dir string) string {
	put := func(name string, text []byte) {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), text, 0o600))
	}
	for name, lines := range v.Files {
		put(name, []byte(strings.Join(lines, "")))
	}
	for name, zipped := range v.Archives {
		put(name, zipped)
	}
	if put("keys.pub", []byte(v.Keys)); len(v.Heads) > 0 {
		put("heads.jsonl", []byte(strings.Join(v.Heads, "\n")+"\n"))
	}
	return dir
}

func verifyIn(t *testing.T, dir string, partial bool) *verify.Report {
	o := verify.Options{Partial: partial, Source: store.Source{Paths: []string{store.Home{State: dir}.Logs()}}}
	var err error
	o.Keys, err = keys.ReadPublic(filepath.Join(dir, "keys.pub"))
	must(t, err)
	if heads, err := os.Open(filepath.Join(dir, "heads.jsonl")); err == nil {
		defer heads.Close()
		o.Heads, err = verify.ReadHeads(heads)
		must(t, err)
	}
	r, err := verify.Run(t.Context(), o)
	must(t, err)
	return r
}

func nodeVerdict(t *testing.T, v *vector) string {
	return nodeIn(t, v.unpack(t, t.TempDir()), v.Partial)
}

// nodeIn returns the rule that the second verifier finds broken, or "".
func nodeIn(t *testing.T, dir string, partial bool) string {
	out, err := node(t, append([]string{script}, nodeArgs(dir, partial)...)...)
	if rule := brokenRule(t, out); (rule == "") == (err == nil) {
		return rule
	}
	t.Fatalf("%v: %s", err, out)
	return ""
}

func node(t *testing.T, args ...string) (string, error) {
	if _, err := exec.LookPath("node"); err != nil && os.Getenv("CI") == "" {
		t.Skip("the second verifier needs node")
	}
	out, err := exec.CommandContext(t.Context(), "node", args...).CombinedOutput()
	return string(out), err
}

func nodeArgs(dir string, partial bool) []string {
	args := []string{"--key", filepath.Join(dir, "keys.pub"), filepath.Join(dir, "logs")}
	if partial {
		args = append(args, "--partial")
	}
	if heads := filepath.Join(dir, "heads.jsonl"); exists(heads) {
		args = append(args, "--head", heads)
	}
	return args
}

func brokenRule(t *testing.T, out string) string {
	words := strings.Fields(out)
	if len(words) < 2 || words[0] != "OK" && words[0] != "FAILED" {
		t.Fatalf("the second verifier says %q", out)
	}
	if words[0] == "OK" {
		return ""
	}
	return words[1]
}

// runEach loads the script afresh for each list of arguments, and prints the first line that each run prints.
// Starting node for each vector would take far longer than checking it.
const runEach = `
const print = console.log;
process.exit = () => { throw new Error("exit"); };
for (const [i, args] of JSON.parse(process.argv[1]).entries()) {
  const said = [];
  console.log = console.error = (...words) => said.push(words.join(" "));
  process.argv = ["node", ...args];
  await import("` + script + `?" + i).catch(() => {});
  print(said[0]);
}`

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Stored vectors are never written again: they hold later versions to this one's format.
func TestVectors(t *testing.T) {
	base := newScene(t)
	var runs [][]string
	var rules []string
	for _, c := range cases {
		kind, _, _ := strings.Cut(c.want, " ")
		if kind == "" {
			kind = "ok"
		}
		name := kind + "-" + strings.ToLower(strings.NewReplacer(", ", "-", " ", "-").Replace(c.name))
		path := filepath.Join(vectorsDir, name+".json")
		if *write && !exists(path) {
			s := base.copy(t)
			c.change(s)
			text, err := json.MarshalIndent(s.vector(c.want), "", " ")
			must(t, err)
			must(t, os.WriteFile(path, append(text, '\n'), 0o644))
		}
		text, err := os.ReadFile(path)
		must(t, err)
		var v vector
		must(t, json.Unmarshal(text, &v))
		dir := v.unpack(t, t.TempDir())
		t.Run(name, func(t *testing.T) { expect(t, verifyIn(t, dir, v.Partial), strings.TrimSpace(v.Fails+" "+v.Place)) })
		runs, rules = append(runs, nodeArgs(dir, v.Partial)), append(rules, v.Fails)
	}
	list, err := json.Marshal(runs)
	must(t, err)
	out, err := node(t, "--input-type=module", "--eval", runEach, string(list))
	verdicts := slices.Collect(strings.Lines(out))
	if err != nil || len(verdicts) != len(cases) {
		t.Fatalf("%v: %s", err, out)
	}
	for i, c := range cases {
		if got := brokenRule(t, verdicts[i]); got != rules[i] {
			t.Errorf("%s: the second verifier says %q, want %q", c.name, got, rules[i])
		}
	}
}

func TestSampleLog(t *testing.T) {
	if *write && !exists(filepath.Join(sampleDir, "logs")) {
		writeSample(t)
	}
	r := verifyIn(t, sampleDir, false)
	if !r.OK || r.Pruned == 0 || r.Erased == 0 || r.Encrypted == 0 || r.Gaps == 0 || r.Heads != 1 || len(r.Keys) != 2 || r.OwnHead != r.LastSeq {
		t.Errorf("%+v", r)
	}
	if got := nodeIn(t, sampleDir, false); got != "" {
		t.Errorf("the second verifier says %s", got)
	}
}

func writeSample(t *testing.T) {
	s, random := newScene(t), rand.New(rand.NewPCG(4, 4))
	do := func(names ...string) {
		for _, name := range names {
			for _, deed := range deeds {
				if deed.name == name {
					deed.do(s, random)
				}
			}
		}
	}
	do("rotate key", "next day", "write", "crash", "write", "late record", "next day", "gap", "rotate key", "write", "next day")
	s.Add(record.Envelope{Event: record.UserMessage, Sender: `é,"sig":"\\`}, record.Content{Text: "日本語 🙂 <&> \u2028\n"})
	s.Check(s.Erase(".seq == 12"))
	s.Check(s.Prune(2))
	s.Zip("audit-2026-03-04.jsonl", false)
	s.keepHead(today, 1)
	do("encrypt")
	s.vector("").unpack(t, sampleDir)
}
