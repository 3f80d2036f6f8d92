package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// licences returns the notices that the libraries in a system's binary ask to be passed on with it.
func licences(system, arch string) (member, error) {
	const format = "{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}\t{{.Dir}}{{end}}{{end}}"
	cmd := exec.CommandContext(context.Background(), "go", "list", "-deps", "-f", format, "audit-logger/cmd/audit-logger")
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOOS="+system, "GOARCH="+arch), os.Stderr
	modules, err := cmd.Output()
	if err != nil {
		return member{}, err
	}
	text := []byte("audit-logger is built with these libraries. Go's own library has the licence of golang.org/x/sys.\n")
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(string(modules)))) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), "\t")
		files := os.DirFS(dir)
		names, _ := fs.Glob(files, "LICEN[CS]E*") // the pattern is sound
		if len(names) == 0 {
			return member{}, fmt.Errorf("%s has no licence file", module)
		}
		notices, _ := fs.Glob(files, "NOTICE*")
		for _, name := range append(names, notices...) {
			data, err := fs.ReadFile(files, name)
			if err != nil {
				return member{}, err
			}
			text = fmt.Appendf(text, "\n==== %s: %s\n\n%s", module, name, data)
		}
	}
	return member{"THIRD-PARTY-LICENSES.txt", 0o644, text}, nil
}
