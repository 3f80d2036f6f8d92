package codex

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"audit-logger/internal/host"
	"audit-logger/internal/host/coding"
	"audit-logger/internal/plain"
)

// checkTrust asks Codex about our hooks, since only it knows how it hashes one.
func checkTrust(ctx context.Context, settings, command string) host.Check {
	hooks, err := listHooks(ctx, filepath.Dir(settings))
	if err != nil {
		return host.Finding(host.Warn, "", "cannot ask Codex whether it trusts the hooks: %v", err)
	}
	var listed, untrusted, disabled int
	for _, item := range hooks {
		hook, _ := item.(map[string]any)
		if hook["command"] != command {
			continue
		}
		listed++
		if hook["trustStatus"] != "trusted" && hook["trustStatus"] != "managed" {
			untrusted++
		}
		if hook["enabled"] == false {
			disabled++
		}
	}
	const review = "codex # then type /hooks"
	switch {
	case listed == 0:
		return host.Finding(host.Fail, "codex features enable hooks", "Codex loads none of the hooks, so nothing is recorded")
	case untrusted > 0:
		return host.Finding(host.Fail, review, "Codex skips %s that you have not trusted", plain.Count(untrusted, "hook"))
	case disabled > 0:
		return host.Finding(host.Fail, review, "Codex skips %s that you switched off", plain.Count(disabled, "hook"))
	}
	return host.Fine("the hooks are in %s, and trusted", settings)
}

// listHooks returns the hooks that a Codex with this folder of its own would load here.
func listHooks(ctx context.Context, folder string) ([]any, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	server := exec.CommandContext(ctx, "codex", "app-server")
	server.Env, server.WaitDelay = append(os.Environ(), "CODEX_HOME="+folder), time.Second
	requests, err := server.StdinPipe()
	if err != nil {
		return nil, err
	}
	answers, err := server.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := server.Start(); err != nil {
		return nil, err
	}
	// A launcher's child may outlive it, and keep the pipe open.
	context.AfterFunc(ctx, func() { _ = answers.Close() })
	hooks, err := converse(requests, answers)
	_ = requests.Close()
	_ = server.Wait() // the answer is all that counts
	return hooks, err
}

func converse(requests io.Writer, answers io.Reader) ([]any, error) {
	fmt.Fprintln(requests, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"audit-logger","version":"1"}}}`)
	lines := bufio.NewScanner(answers)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		answer := coding.Decode(lines.Bytes())
		folders := answer.Obj("result").List("data")
		switch {
		case answer["error"] != nil:
			return nil, errors.New(answer.Obj("error").Str("message"))
		case answer.Str("id") == "1":
			fmt.Fprintln(requests, `{"method":"initialized"}`)
			fmt.Fprintln(requests, `{"id":2,"method":"hooks/list","params":{"cwds":[]}}`)
		case answer.Str("id") == "2" && len(folders) > 0:
			here, _ := folders[0].(map[string]any)
			return host.Object(here).List("hooks"), nil
		}
	}
	return nil, errors.New("`codex app-server` gave no answer")
}
