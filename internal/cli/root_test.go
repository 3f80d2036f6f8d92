package cli

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"audit-logger": func() {
		app := &App{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv}
		os.Exit(app.Run(context.Background(), os.Args[1:]))
	}})
}

// TestScripts runs testdata/*.txtar. The state folder is $WORK/state, $REPO is
// the checkout, and "exits N PROGRAM ARGS…" checks an exit code.
func TestScripts(t *testing.T) {
	repo, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("OPENCLAW_STATE_DIR", filepath.Join(env.WorkDir, "state"))
			env.Setenv("REPO", repo)
			env.Setenv("TZ", "UTC")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				got := "exit status 0"
				if err := ts.Exec(args[1], args[2:]...); err != nil {
					got = err.Error()
				}
				if got != "exit status "+args[0] {
					ts.Fatalf("%s, want %s", got, args[0])
				}
			},
		},
	})
}

// runIn runs a command line in process, on a state folder.
func runIn(t testing.TB, state, stdin string, args ...string) (stdout, stderr string, code int) {
	t.Helper()
	var out, errs strings.Builder
	app := &App{Stdin: strings.NewReader(stdin), Stdout: &out, Stderr: &errs, Getenv: func(string) string { return "" }}
	code = app.Run(t.Context(), append([]string{"--state-dir", state}, args...))
	return out.String(), errs.String(), code
}

func TestEveryCommandHasExamples(t *testing.T) {
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		if !cmd.Hidden && (cmd.Short == "" || !strings.Contains(cmd.Example, cmd.CommandPath())) {
			t.Errorf("%s lacks a summary or an example", cmd.CommandPath())
		}
		for _, sub := range cmd.Commands() {
			check(sub)
		}
	}
	check((&App{}).root(nil))
}

func TestUnknownFlagIsBadUsage(t *testing.T) {
	_, stderr, code := runIn(t, t.TempDir(), "", "--no-such-flag")
	if code != 2 || !strings.Contains(stderr, "no-such-flag") || !strings.Contains(stderr, "--help") {
		t.Errorf("exit %d, stderr %q", code, stderr)
	}
}
