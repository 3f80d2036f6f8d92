package coding

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"audit-logger/internal/host"
	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
)

// hookWords are in every command that we register, before the host's name.
const hookWords = " hook --host "

// Setup says where and how an agent takes its hooks.
type Setup struct {
	// Host is its name, Title its name for people, and Program its command.
	Host, Title, Program string
	Getenv               func(string) string
	// Folder is the agent's own, in the home folder, unless the variable FolderVar names another. File is in it.
	Folder, FolderVar, File string
	// Events are those that only this agent sends.
	Events []string
	// Next is what the user must do after a change.
	Next string
	// Check finds what keeps the agent from running the hooks that have this command.
	Check func(ctx context.Context, settings, command string) host.Check
}

// receipt remembers an installation, so that hooks which have vanished are missed.
type receipt struct {
	Settings  string    `json:"settings"`
	Installed time.Time `json:"installed"`
}

func (s Setup) events() []string {
	return append([]string{
		"SessionStart", "SessionEnd", "UserPromptSubmit", beforeCall, "PostToolUse", "SubagentStart", "SubagentStop", "Stop",
	}, s.Events...)
}

func (s Setup) receiptPath(site host.Site) string {
	return filepath.Join(site.Own(), "install-"+s.Host+".json")
}

// receipt returns the zero value if there is none that can be read.
func (s Setup) receipt(site host.Site) (r receipt) {
	text, _ := os.ReadFile(s.receiptPath(site))
	if json.Unmarshal(text, &r) != nil {
		return receipt{}
	}
	return r
}

// Installed implements host.Host.
func (s Setup) Installed(site host.Site) bool {
	_, err := os.Stat(s.receiptPath(site))
	return err == nil
}

// settingsPath returns the file that the variable leads to, or else the one last installed in, or else the usual one.
func (s Setup) settingsPath(site host.Site) (string, error) {
	if folder := s.Getenv(s.FolderVar); folder != "" {
		return filepath.Abs(filepath.Join(folder, s.File))
	}
	if known := s.receipt(site).Settings; known != "" {
		return known, nil
	}
	home := cmp.Or(s.Getenv("HOME"), s.Getenv("USERPROFILE"))
	if home == "" {
		return "", errors.New("cannot find " + s.Title + "'s settings: set HOME or " + s.FolderVar)
	}
	return filepath.Join(home, s.Folder, s.File), nil
}

func (s Setup) readSettings(site host.Site) (*settings, error) {
	path, err := s.settingsPath(site)
	if err != nil {
		return nil, err
	}
	return readSettings(path)
}

// command is what the agent runs for each event. Go exits 2 after a fault that nothing can catch, hence its end.
func (s Setup) command(site host.Site) string {
	binary, state := host.Quote(filepath.ToSlash(site.Binary())), host.Quote(filepath.ToSlash(site.State))
	command := binary + " --state-dir " + state + hookWords + s.Host
	if runtime.GOOS == "windows" {
		return command
	}
	return command + " || exit 1"
}

// isOurs tells the hooks that write to a state folder's log. Another folder's are not ours to touch.
func (s Setup) isOurs(site host.Site) func(command string) bool {
	start, _, _ := strings.Cut(s.command(site), " || exit")
	return func(command string) bool { return strings.HasPrefix(command, start) }
}

// Install implements host.Host.
func (s Setup) Install(_ context.Context, o host.Installation) (*host.Report, error) {
	report := &host.Report{Host: s.Title, Next: s.Next}
	if o.Link != "" {
		return report, errors.New("--link is for OpenClaw's hook: " + s.Title + " has no files to link")
	}
	file, err := s.readSettings(o.Site)
	if err != nil {
		return report, err
	}
	report.Hook = file.path
	report.Access = []string{"The hooks see every prompt, tool call and result, and can block a call."}
	if err := o.PlaceOwn(report); err != nil {
		return report, err
	}
	command := s.command(o.Site)
	for _, event := range s.events() {
		if !file.runs(event, command) {
			file.remove(event, s.isOurs(o.Site))
			file.add(event, handler(event, command))
		}
	}
	if err := file.save(); err != nil {
		return report, err
	}
	report.Changed = report.Changed || file.changed
	if s.receipt(o.Site).Settings == file.path {
		return report, nil
	}
	text, _ := json.Marshal(receipt{file.path, time.Now().UTC()}) // a string and a time always encode
	return report, disk.WriteFile(s.receiptPath(o.Site), append(text, '\n'))
}

func handler(event, command string) object {
	h := object{{"type", []byte(`"command"`)}, {"command", record.AppendString(nil, command)}}
	if event == "SessionEnd" || event == "Interrupt" { // they get about a second unless they ask
		return h.with("timeout", []byte("3"))
	}
	return h
}

// Uninstall implements host.Host.
func (s Setup) Uninstall(_ context.Context, o host.Installation) (*host.Report, error) {
	report := &host.Report{Host: s.Title, Next: "Restart any " + s.Title + " that is running."}
	file, err := s.readSettings(o.Site)
	if err != nil {
		return report, err
	}
	for _, event := range slices.Clone(file.events) {
		file.remove(event.name, s.isOurs(o.Site))
	}
	if err := file.save(); err != nil {
		return report, err
	}
	report.Changed = file.changed || s.Installed(o.Site)
	if !report.Changed {
		return report, nil
	}
	if err := os.Remove(s.receiptPath(o.Site)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return report, err
	}
	return report, o.RemoveBinary(report)
}
