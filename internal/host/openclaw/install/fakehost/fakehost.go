// Package fakehost stands in for the openclaw command in tests. It answers in
// OpenClaw's words, and scripts/e2e runs the same cases on the real one.
package fakehost

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/goccy/go-json"
)

// The two versions whose differences the fake knows.
const (
	Early   = "2026.7.35"
	Current = "2026.9.6"
)

// Host is the fake's state, kept as a file in the state folder.
type Host struct {
	Version string
	Config  map[string]any
	// Refuse maps the start of a command line to the error that it gets.
	Refuse map[string]string
	// Split says that hooks and plugins each have an included file.
	Split bool
	// Tracked is the folder in the installer's record.
	Tracked string
	// Ledger is the activity ledger, newest first.
	Ledger []map[string]any
}

// Setup starts a fake with a config, in JSON.
func Setup(t testing.TB, state, version, config string) {
	t.Helper()
	Change(t, state, func(h *Host) {
		if err := json.Unmarshal([]byte(config), &h.Config); err != nil {
			t.Fatal(err)
		}
		h.Version = version
	})
}

// Change edits the fake's state.
func Change(t testing.TB, state string, change func(*Host)) {
	t.Helper()
	h := Load(state)
	change(h)
	if err := h.save(state); err != nil {
		t.Fatal(err)
	}
}

// Load returns the fake's state.
func Load(state string) *Host {
	h := &Host{}
	text, _ := os.ReadFile(filepath.Join(state, "fake.json"))
	_ = json.Unmarshal(text, h)
	return h
}

func (h *Host) save(state string) error {
	text, _ := json.Marshal(h)
	return os.WriteFile(filepath.Join(state, "fake.json"), text, 0o600)
}

// Calls returns the command lines since it was last called.
func Calls(state string) []string {
	text, _ := os.ReadFile(filepath.Join(state, "fake.calls"))
	_ = os.Remove(filepath.Join(state, "fake.calls"))
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

// Get returns the config's value at a dotted path, or nil.
func (h *Host) Get(path string) any {
	var value any = h.Config
	for key := range strings.SplitSeq(path, ".") {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}

// Patch merges JSON into the config, as `openclaw config patch` does.
func (h *Host) Patch(format string, args ...any) {
	var change map[string]any
	if err := json.Unmarshal(fmt.Appendf(nil, format, args...), &change); err != nil {
		panic(err)
	}
	merge(h.Config, change)
}

func merge(into, change map[string]any) {
	for key, value := range change {
		switch value := value.(type) {
		case nil:
			delete(into, key)
		case map[string]any:
			if into[key] == nil {
				into[key] = map[string]any{}
			}
			merge(into[key].(map[string]any), value)
		default:
			into[key] = value
		}
	}
}

// Main is the command.
func Main() {
	state, args := os.Getenv("OPENCLAW_STATE_DIR"), os.Args[1:]
	if calls, err := os.OpenFile(filepath.Join(state, "fake.calls"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		fmt.Fprintln(calls, strings.Join(args, " "))
	}
	if args[0] == "--profile" {
		args = args[2:]
	}
	h := Load(state)
	answer, err := h.run(args)
	if err == nil && answer == nil {
		answer, err = "Saved.", h.save(state)
		if h.Version == Early {
			answer = "Restart the gateway to apply."
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	if _, text := answer.(string); !text {
		encoded, _ := json.MarshalIndent(answer, "", "  ")
		answer = "[plugins] a notice {before} the answer\n" + string(encoded)
	}
	fmt.Println(answer)
}

// run returns nil for a command that changed the config.
func (h *Host) run(args []string) (any, error) {
	line := strings.Join(args, " ")
	for start, message := range h.Refuse {
		if strings.HasPrefix(line, start) {
			return nil, errors.New(message)
		}
	}
	if line == "--version" {
		return "OpenClaw " + h.Version + " (0000000)", nil
	}
	if args[0] == "audit" {
		return h.audit(args), nil
	}
	for _, path := range h.list("plugins.load.paths") {
		if _, err := os.Stat(path.(string)); err != nil && h.Version == Early {
			return nil, fmt.Errorf("OpenClaw config is invalid\n  - plugins.load.paths: plugin: plugin path not found: %s", path)
		}
	}
	switch args[0] + " " + args[1] {
	case "config get":
		if value := h.Get(args[2]); value != nil {
			return value, nil
		}
		return nil, errors.New("Config path not found: " + args[2])
	case "config patch":
		text, _ := io.ReadAll(os.Stdin)
		if h.Split && strings.Contains(string(text), `"internal"`) && strings.Contains(string(text), `"plugins"`) {
			return nil, errors.New("this write would flatten $include-owned config")
		}
		h.Patch("%s", text)
	case "hooks list":
		return map[string]any{"hooks": []map[string]any{
			{"name": "boot-md"}, {"name": "mine"}, {"name": "audit-logger"}, {"name": "in-workspace", "disabled": true},
		}}, nil
	case "hooks info":
		dir, err := filepath.EvalSymlinks(filepath.Join(os.Getenv("OPENCLAW_STATE_DIR"), "workspace", "hooks", args[2]))
		return map[string]any{"baseDir": dir}, err
	case "plugins inspect":
		return h.inspect()
	case "plugins install":
		return nil, h.install(args[3], slices.Contains(args, "--accept-capabilities"))
	case "plugins uninstall":
		h.Tracked = ""
		h.keep("plugins.allow", func(id string) bool { return id != args[2] })
		h.keep("plugins.load.paths", func(path string) bool { return !strings.Contains(filepath.Base(path), args[2]) })
		h.Patch(`{"plugins":{"entries":{%q:null}}}`, args[2])
	default:
		return nil, errors.New("unknown command: " + line)
	}
	return nil, nil
}

func (h *Host) install(dir string, consent bool) error {
	if consent && h.Version == Early {
		return errors.New(`OpenClaw does not recognize option "--accept-capabilities"`)
	}
	if !consent && h.Version != Early {
		return errors.New("capability consent is required")
	}
	if _, err := os.Stat(filepath.Join(dir, "openclaw.plugin.json")); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(os.Getenv("OPENCLAW_STATE_DIR"), "extensions", "audit-logger")); err == nil {
		return errors.New("plugin already exists")
	}
	with := func(path, item string) []byte {
		list := h.list(path)
		if !slices.Contains(list, any(item)) {
			list = append(list, item)
		}
		text, _ := json.Marshal(list)
		return text
	}
	h.Tracked = dir
	h.Patch(`{"plugins":{"load":{"paths":%s}}}`, with("plugins.load.paths", dir))
	if len(h.list("plugins.allow")) > 0 {
		h.Patch(`{"plugins":{"allow":%s}}`, with("plugins.allow", "audit-logger"))
	}
	h.keep("plugins.deny", func(id string) bool { return id != "audit-logger" })
	return nil
}

// inspect loads a plugin whose code mentions the hook, and fails on any other.
func (h *Host) inspect() (any, error) {
	unpacked := filepath.Join(os.Getenv("OPENCLAW_STATE_DIR"), "extensions", "audit-logger")
	for _, dir := range append(h.list("plugins.load.paths"), h.Tracked, unpacked) {
		code, err := os.ReadFile(filepath.Join(dir.(string), "plugin.js"))
		if err != nil {
			continue
		}
		answer := map[string]any{
			"install": map[string]any{"installPath": h.Tracked},
			"plugin":  map[string]any{"status": "error", "error": "SyntaxError"},
		}
		if strings.Contains(string(code), "before_tool_call") {
			answer["plugin"] = map[string]any{"status": "loaded"}
			answer["typedHooks"] = []any{map[string]any{"name": "before_tool_call"}}
		}
		return answer, nil
	}
	return nil, errors.New("Plugin not found: audit-logger") //nolint:staticcheck // OpenClaw's words
}

func (h *Host) list(path string) []any {
	list, _ := h.Get(path).([]any)
	return list
}

// keep filters a list, and like OpenClaw drops one that this leaves empty.
func (h *Host) keep(path string, keep func(string) bool) {
	dot := strings.LastIndex(path, ".")
	parent, _ := h.Get(path[:dot]).(map[string]any)
	if list := slices.DeleteFunc(h.list(path), func(item any) bool { return !keep(item.(string)) }); len(list) > 0 {
		parent[path[dot+1:]] = list
	} else {
		delete(parent, path[dot+1:])
	}
}

func (h *Host) audit(args []string) any {
	number := func(flag string) (n int) {
		if i := slices.Index(args, flag); i >= 0 {
			n, _ = strconv.Atoi(args[i+1])
		}
		return n
	}
	rows := slices.DeleteFunc(h.Ledger, func(row map[string]any) bool { return row["occurredAt"].(float64) < float64(number("--after")) })
	from := number("--cursor")
	to := min(from+number("--limit"), len(rows))
	page := map[string]any{"events": rows[from:to]}
	if to < len(rows) {
		page["nextCursor"] = strconv.Itoa(to)
	}
	return page
}
