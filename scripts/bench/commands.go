//go:build unix

package main

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const threeLogs = "100 records | The year's log | 200 lines of 900 KB"

const policy = `version: 1
name: bench
default_action: allow
rules:
  - { id: risky, match: { risk: high }, action: deny, reason: too risky }
  - { id: mail, match: { tool: email_send }, action: require_approval, reason: mail goes out }
`

// commands runs each once, on a copy of the log. Words in capitals stand for what they say.
func (b *bench) commands() {
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	defer receiver.Close()
	policyFile := filepath.Join(b.temp, "policy.yaml")
	check(os.WriteFile(policyFile, []byte(policy), 0o600))
	for _, line := range []string{
		"query .", "query --pretty .", "query -s length", "tail", "tail --tool none", "why", "why 9", "stats", "stats --by day",
		"transcript", "transcript --out FOLDER", "review " + always, "policy check POLICY", "policy test POLICY",
		"verify", "verify --all-signatures", "head", "keys", "keys rotate", "export --out FOLDER", "export --out FOLDER --content true",
		`erase .sender=="1001" --reason bench --yes`, "prune --older-than 180d --yes", "ship --endpoint RECEIVER",
	} {
		cells := []string{"`" + line + "`"}
		for _, s := range []state{b.tiny(), b.huge(), b.long()} {
			s = b.clone(s, math.MaxInt)
			args := strings.Fields(line)
			for word, value := range map[string]string{"FOLDER": filepath.Join(string(s), "out"), "POLICY": policyFile, "RECEIVER": receiver.URL} {
				if i := slices.Index(args, word); i >= 0 {
					args[i] = value
				}
			}
			p := b.on(s, args...)
			p.findings = p.findings || args[0] == "policy"
			shrink()
			cells = append(cells, "**failed**")
			b.attempt(func() {
				took, peak := p.run(nil)
				cells[len(cells)-1] = fmt.Sprintf("%s, %.0f MB", duration(took), peak)
			})
			check(os.RemoveAll(string(s)))
		}
		b.print("Command | "+threeLogs, cells...)
	}
}
