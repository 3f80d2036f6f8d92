// Package internal_test holds the direction of imports.
package internal_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// layers are in the order that data takes. Each may import only itself and those before it.
var layers = []string{"plain", "log", "config", "jq", "action", "host", "judge", "capture", "view", "manage", "cli"}

func layerOf(pkg string) int {
	top, _, _ := strings.Cut(pkg, "/")
	return slices.Index(layers, top)
}

// eachImport visits the program's imports of its own packages. Tests and their helpers may import anything.
func eachImport(t *testing.T, visit func(pkg, imported string)) {
	t.Helper()
	seen := 0
	err := filepath.WalkDir(".", func(name string, _ fs.DirEntry, err error) error {
		pkg := path.Dir(filepath.ToSlash(name))
		forTests := strings.HasSuffix(name, "_test.go") || strings.HasSuffix(pkg, "test")
		if err != nil || forTests || !strings.HasSuffix(name, ".go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			full, _ := strconv.Unquote(spec.Path.Value)
			if imported, ours := strings.CutPrefix(full, "audit-logger/internal/"); ours {
				seen++
				visit(pkg, imported)
			}
		}
		return nil
	})
	if err != nil || seen == 0 {
		t.Fatalf("read %d imports: %v", seen, err)
	}
}

func TestImportsPointOneWay(t *testing.T) {
	eachImport(t, func(pkg, imported string) {
		if layerOf(imported) < 0 || layerOf(imported) > layerOf(pkg) {
			t.Errorf("%s imports %s, which is not above it", pkg, imported)
		}
	})
}

func TestOnlyTheCommandLineNamesAHost(t *testing.T) {
	eachImport(t, func(pkg, imported string) {
		rest, ofHost := strings.CutPrefix(imported, "host/")
		name, _, _ := strings.Cut(rest, "/")
		isShared := name == "coding" && strings.HasPrefix(pkg, "host/")
		if ofHost && !isShared && pkg != "cli" && !strings.HasPrefix(pkg+"/", "host/"+name+"/") {
			t.Errorf("%s imports %s: ask host.Host or the model", pkg, imported)
		}
	})
}
