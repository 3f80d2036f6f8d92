package install

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/goccy/go-json"

	"audit-logger/hooks"
	"audit-logger/internal/host"
	"audit-logger/internal/log/disk"
	"audit-logger/internal/plain"
)

// ID is the name of the hook, the plugin and the binary.
const ID = "audit-logger"

// Layout says where an installation's files are.
type Layout struct {
	Target
	Main string // hooks/audit-logger: a folder, or a symlink to one
	// Side stands beside a Main that is a symlink, which OpenClaw does not discover as a hook.
	// It leads through the link, or holds a whole copy when the link leads to something else.
	Side   string
	Plugin string // the one of the two that holds the plugin
	Linked bool   // Main is a symlink
}

// Locate finds the layout as it is on disk now.
func Locate(t Target) Layout {
	l := Layout{Target: t, Main: t.Hook(), Side: t.Hook() + "-link", Plugin: t.Hook()}
	if l.Linked = isLink(l.Main); l.Linked && exists(l.Main) && !holdsPlugin(l.Main) {
		l.Plugin = l.Side
	}
	return l
}

// Discovered returns the folder in which OpenClaw finds the hook.
func (l Layout) Discovered() string {
	if l.Linked {
		return l.Side
	}
	return l.Main
}

// names reports whether a path in OpenClaw's config is one of the two folders.
func (l Layout) names(path string) bool { return samePath(path, l.Main) || samePath(path, l.Side) }

func (l Layout) unused() string {
	if l.Plugin == l.Main {
		return l.Side
	}
	return l.Main
}

// Receipt is what install remembers, so that it changes and removes only what it wrote.
type Receipt struct {
	Installed string   `json:"installed"`      // when first, as a "ts"
	Dir       string   `json:"dir,omitempty"`  // the real folder that it wrote the plugin to
	Link      bool     `json:"link,omitempty"` // it made Main a symlink to Dir
	Files     []string `json:"files,omitempty"`
	// WhatsApp holds the earlier value, or nil, of each account's setting that it changed.
	WhatsApp map[string]*bool `json:"whatsapp,omitempty"`
}

func (l Layout) receiptPath() string { return filepath.Join(l.Own(), "install.json") }

// Receipt reads the receipt. Without a readable one nothing counts as ours, which is the safe side.
func (l Layout) Receipt() Receipt {
	var r Receipt
	text, err := os.ReadFile(l.receiptPath())
	if err != nil || json.Unmarshal(text, &r) != nil {
		return Receipt{}
	}
	return r
}

func (l Layout) saveReceipt(r Receipt) error {
	text, _ := json.Marshal(r) // strings always encode
	return disk.WriteFile(l.receiptPath(), append(text, '\n'))
}

// UsersCopy returns the real folder of the plugin when it is the user's to update, not ours.
func (l Layout) UsersCopy() string {
	dir := host.RealPath(l.Plugin)
	if l.Plugin == l.Main && (l.Linked || l.sharedHooks()) && holdsPlugin(dir) && dir != l.Receipt().Dir {
		return dir
	}
	return ""
}

// sharedHooks reports whether the whole hooks folder is a link into the user's files.
func (l Layout) sharedHooks() bool { return isLink(filepath.Dir(l.Main)) }

// files maps names to contents, in a flat folder.
type files map[string][]byte

func embedded() files {
	all := files{}
	entries, _ := hooks.Files.ReadDir(ID) // compiled in
	for _, entry := range entries {
		all[entry.Name()], _ = hooks.Files.ReadFile(ID + "/" + entry.Name())
	}
	return all
}

// Outdated returns the files of this binary's plugin that dir lacks or has otherwise.
func Outdated(dir string) []string { return embedded().differing(dir) }

func (f files) differing(dir string) []string {
	var names []string
	// A git checkout on Windows may have changed the line ends.
	normal := func(b []byte) []byte { return bytes.ReplaceAll(plain.Decode(b), []byte("\r\n"), []byte("\n")) }
	for _, name := range f.names() {
		if have, err := os.ReadFile(filepath.Join(dir, name)); err != nil || !bytes.Equal(normal(have), normal(f[name])) {
			names = append(names, name)
		}
	}
	return names
}

// holdsPlugin reports whether dir holds some version of our hook and plugin.
func holdsPlugin(dir string) bool {
	var manifest struct{ ID string }
	text, err := os.ReadFile(filepath.Join(dir, "openclaw.plugin.json"))
	return err == nil && json.Unmarshal(plain.Decode(text), &manifest) == nil && manifest.ID == ID &&
		exists(filepath.Join(dir, "plugin.js")) && exists(filepath.Join(dir, "handler.js"))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// isVacant reports whether dir is missing, or holds nothing but hidden files such as .git.
func isVacant(dir string) bool {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Name()[0] != '.' {
			return false
		}
	}
	return err == nil || errors.Is(err, fs.ErrNotExist)
}
