package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"audit-logger/internal/log/logtest"
)

// pipeFixture is a log of three records, and "day", a file with the first of them.
type pipeFixture struct {
	*logtest.Log
	dir string
}

func newPipeFixture(t *testing.T) pipeFixture {
	f := pipeFixture{logtest.New(t), t.TempDir()}
	for _, command := range []string{"first", "second", "third"} {
		f.Exec(command)
	}
	f.Must(os.WriteFile(filepath.Join(f.dir, "day"), append(f.Records()[0].Line, '\n'), 0o600))
	f.Must(os.Mkdir(filepath.Join(f.dir, "tmp"), 0o700))
	return f
}

func (f pipeFixture) command(args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = f.dir, append(os.Environ(), "OPENCLAW_STATE_DIR="+f.State, "TMPDIR="+filepath.Join(f.dir, "tmp"))
	return cmd
}

func TestReadersTellAPipedLogFromOtherStdin(t *testing.T) {
	f := newPipeFixture(t)
	const seqs = "audit-logger query -j .seq"
	for _, c := range []struct{ script, stdout, stderr string }{
		{"cat day | " + seqs, "1", ""},
		{seqs + " < day 2>/dev/null", "1", ""},
		{"gzip < day | " + seqs, "1", ""},
		{"(sleep 0.3; cat day) | " + seqs, "1", ""},
		{"(sleep 0.3; cat day) | timeout 60 " + seqs, "1", ""},
		{"grep nothing day | " + seqs, "", "is empty"},
		{"exec < day; " + seqs, "1", "reads the records on stdin"},
		{seqs + " < /dev/null", "123", ""},
		{seqs + " <&-", "123", ""},
		{`printf 'a\nb\n' | while read x; do printf $x; ` + seqs + "; done", "a123b123", "holds no records"},
		{`cat day day > list; while read x; do ` + seqs + "; done < list", "123123", ""},
		{"cat day | audit-logger tail | grep -c 'first\\|third'", "1\n", ""},
		{"cat day | audit-logger review --new || echo refused", "refused\n", "--new"},
		{"cat day | audit-logger verify --head - > /dev/null && echo ok", "ok\n", ""},
	} {
		cmd := f.command("sh", "-c", c.script)
		var stderr strings.Builder
		cmd.Stderr = &stderr
		out, err := cmd.Output()
		said := stderr.String()
		if err != nil || string(out) != c.stdout || !strings.Contains(said, c.stderr) || c.stderr == "" && said != "" {
			t.Errorf("%s: %v, stdout %q, stderr %q", c.script, err, out, said)
		}
	}
}

func TestAProgramsStdinDoesNotHoldAReaderUp(t *testing.T) {
	f := newPipeFixture(t)
	for _, idle := range []bool{true, false} {
		cmd := f.command("audit-logger", "query", "-j", ".seq")
		pipe, err := cmd.StdinPipe()
		f.Must(err)
		if !idle {
			f.Must(pipe.Close())
		}
		out, err := cmd.CombinedOutput()
		noted := strings.Contains(string(out), "give - to wait")
		if err != nil || !strings.HasSuffix(string(out), "123") || noted != idle {
			t.Errorf("idle %v: %v, %q", idle, err, out)
		}
	}
}

func TestAKilledReaderLeavesNoCopy(t *testing.T) {
	f := newPipeFixture(t)
	cmd := f.command("audit-logger", "tail", "-n", "3000", "-")
	pipe, err := cmd.StdinPipe()
	f.Must(err)
	f.Must(cmd.Start())
	_, err = pipe.Write(make([]byte, 2<<20)) // more than a pipe holds, so the copying has begun
	f.Must(err)
	f.Must(cmd.Process.Kill())
	_ = cmd.Wait()
	if left, err := os.ReadDir(filepath.Join(f.dir, "tmp")); err != nil || len(left) > 0 {
		t.Errorf("left %v, %v", left, err)
	}
}
