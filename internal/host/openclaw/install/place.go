package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"audit-logger/internal/host"
	"audit-logger/internal/log/disk"
	"audit-logger/internal/log/record"
)

const bridgeHandler = `// Written by "audit-logger install". OpenClaw does not discover a hook folder that is a symlink,
// so this leads to it.
export { default } from "../` + ID + `/handler.js";
`

// placer puts an installation's files in place.
type placer struct {
	Layout
	receipt Receipt
	report  *host.Report
}

// checkLink refuses a folder for --link before anything is changed.
func (p *placer) checkLink(dir string) error {
	switch {
	case dir == host.RealPath(p.Side), dir == filepath.Join(host.RealPath(filepath.Dir(p.Main)), ID) && !p.sharedHooks():
		return fmt.Errorf("%s is where the link goes: give --link a folder in your workspace", dir)
	case !isVacant(dir) && !holdsPlugin(dir) && dir != p.receipt.Dir:
		return fmt.Errorf("%s holds other files, and --link takes the hook's own folder: try --link %s",
			dir, host.Quote(filepath.Join(dir, ID)))
	}
	return nil
}

// placeHook writes the hook and plugin. link is the real path of the folder given to --link, if any.
func (p *placer) placeHook(link string) error {
	if err := p.clearMain(link); err != nil {
		return err
	}
	if link != "" && host.RealPath(p.Main) != link {
		if err := errors.Join(disk.MkdirAll(link), disk.MkdirAll(filepath.Dir(p.Main))); err != nil {
			return err
		}
		if err := os.Symlink(link, p.Main); err != nil {
			return err
		}
		p.receipt.Link, p.report.Changed = true, true
	}
	p.Layout = Locate(p.Target)
	if link != "" || host.RealPath(p.Main) == p.receipt.Dir {
		p.Plugin = p.Main // even though it may not hold the plugin yet
	}
	if theirs := p.UsersCopy(); theirs != "" && link == "" {
		p.receipt = Receipt{Installed: p.receipt.Installed, WhatsApp: p.receipt.WhatsApp}
		if len(Outdated(theirs)) > 0 {
			p.report.Note("The hook in %s is yours, and was left as it is, but it differs from this binary's. To update it: %s",
				theirs, p.Command("install", "--link", theirs))
		}
	} else if err := p.writePlugin(); err != nil {
		return err
	}
	if p.Plugin == p.Side {
		p.report.Note("%s links to something other than this hook. "+
			"It was left as it is, and the hook went beside it.", p.Main)
	}
	p.receipt.Installed = cmp.Or(p.receipt.Installed, record.Timestamp(time.Now()))
	return p.saveReceipt(p.receipt)
}

// clearMain takes away what stands at Main and is not wanted there. Nothing of the user's is lost.
func (p *placer) clearMain(link string) error {
	at := host.RealPath(p.Main)
	switch {
	case link == at:
		return nil
	case p.Linked && link == "" && exists(p.Main):
		return nil
	case p.Linked:
		target, _ := os.Readlink(p.Main)
		if link == "" {
			p.report.Note("%s linked to %s, which is gone, so it is now a plain folder. "+
				"`install --link DIR` links it again.", p.Main, target)
		} else {
			p.report.Note("%s linked to %s before. The files there were left as they are.", p.Main, target)
		}
		p.receipt.Link, p.report.Restart = false, true
		return disk.Remove(p.Main)
	case !exists(p.Main):
		return nil
	case link == "" && (at == p.receipt.Dir || isVacant(at) || len(Outdated(at)) == 0 || p.UsersCopy() != ""):
		return nil
	case p.sharedHooks():
		return fmt.Errorf("%s is in the way, and belongs to your linked hooks folder: "+
			"move it elsewhere, then install again", at)
	}
	p.report.Restart = true
	if at == p.receipt.Dir {
		if err := removeFiles(at, p.receipt.Files); err != nil || !exists(at) {
			return err
		}
	}
	aside := filepath.Join(p.Own(), "previous-hook-"+time.Now().UTC().Format("20060102-150405"))
	p.report.Note("%s held files that install did not write. They are now in %s.", p.Main, aside)
	return os.Rename(p.Main, aside)
}

func (p *placer) writePlugin() error {
	plugin, dir := embedded(), host.RealPath(p.Plugin)
	if err := p.write(dir, plugin); err != nil {
		return err
	}
	var dropped []string
	if dir == p.receipt.Dir {
		dropped = slices.DeleteFunc(p.receipt.Files, func(name string) bool { return plugin[name] != nil })
	}
	p.receipt.Dir, p.receipt.Files = dir, plugin.names()
	return removeFiles(dir, dropped)
}

// placeBridge lets OpenClaw discover a linked hook.
// One in its workspace needs no bridge, which would only draw a warning.
func (p *placer) placeBridge(ctx context.Context, program *Program) error {
	if !p.Linked || p.Plugin == p.Side || !exists(p.Side) && program.FindsInWorkspace(ctx, p.Layout) {
		return nil
	}
	descriptor, err := os.ReadFile(filepath.Join(p.Main, "HOOK.md"))
	if err != nil {
		return err
	}
	return p.write(p.Side, files{
		"HOOK.md": descriptor, "handler.js": []byte(bridgeHandler), "package.json": []byte(`{ "type": "module" }` + "\n"),
	})
}

// tidySide removes what an earlier layout left in Side. OpenClaw must no longer load a plugin from there.
func (p *placer) tidySide() error {
	if p.Plugin == p.Side || !exists(p.Side) {
		return nil
	}
	return removeFiles(p.Side, slices.DeleteFunc(embedded().names(), func(name string) bool {
		return p.Linked && (name == "HOOK.md" || name == "handler.js" || name == "package.json")
	}))
}

func (p *placer) write(dir string, f files) error {
	upgrade := !isVacant(dir)
	for _, name := range f.differing(dir) {
		if err := disk.WriteFile(filepath.Join(dir, name), f[name]); err != nil {
			return err
		}
		p.report.Changed, p.report.Restart = true, p.report.Restart || upgrade
	}
	return nil
}

func (f files) names() []string { return slices.Sorted(maps.Keys(f)) }

// removeFiles removes the named files of a folder, and the folder if that leaves it empty.
func removeFiles(dir string, names []string) error {
	for _, name := range names {
		if err := os.Remove(filepath.Join(dir, filepath.Base(name))); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if left, err := os.ReadDir(dir); err == nil && len(left) == 0 {
		return os.Remove(dir)
	}
	return nil
}
