// Dist builds the release archives and npm packages. It is a Go program so that a release
// needs no tar, zip, npm or sha256sum, and so that the same source gives the same bytes.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"
)

const (
	// maxBinary stops a release whose binary has grown unnoticed.
	maxBinary = 17_000_000
	// formatCost is allowed on top of that for macOS and Windows, where the same program takes more room.
	formatCost = 600_000
)

// member is a file in an archive.
type member struct {
	name string
	mode fs.FileMode
	data []byte
}

func main() {
	version := flag.String("version", "", "the version that the binaries report")
	targets := flag.String("targets", "", "OS/ARCH pairs, with spaces between")
	out := flag.String("out", "dist", "the folder for the archives")
	flag.Parse()
	if err := release(*version, strings.Fields(*targets), *out); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func release(version string, targets []string, out string) error {
	if version == "" || strings.ContainsAny(version, "/\\ '\"") {
		return fmt.Errorf("the version %q cannot stand in a file name", version)
	}
	manual, err := readManual(os.DirFS("."))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o750); err != nil {
		return err
	}
	var sums []byte
	for _, target := range targets {
		system, arch, _ := strings.Cut(target, "/")
		base := strings.Join([]string{"audit-logger", version, system, arch}, "_")
		program, name, pack := "audit-logger", base+".tar.gz", writeTar
		if system == "windows" {
			program, name, pack = "audit-logger.exe", base+".zip", writeZip
		}
		binary, err := build(version, system, arch)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		notices, err := licences(system, arch)
		if err != nil {
			return err
		}
		executable := member{program, 0o755, binary}
		var archive bytes.Buffer
		if err := pack(&archive, base, append([]member{executable, notices}, manual...)); err != nil {
			return err
		}
		npmName, npmData, err := npmPackage(version, system, arch, executable, notices)
		if err != nil {
			return err
		}
		for _, file := range []member{{name: name, data: archive.Bytes()}, {name: npmName, data: npmData}} {
			if err := publish(filepath.Join(out, file.name), file.data); err != nil {
				return err
			}
			sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(file.data), file.name)
			fmt.Printf("%s (binary %.1f MB)\n", filepath.Join(out, file.name), float64(len(binary))/1e6)
		}
	}
	return publish(filepath.Join(out, "SHA256SUMS"), sums)
}

func publish(name string, data []byte) error {
	return os.WriteFile(name, data, 0o644) //nolint:gosec // a release is public
}

func build(version, system, arch string) ([]byte, error) {
	scratch, err := os.MkdirTemp("", "audit-logger-dist")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	output := filepath.Join(scratch, "binary")
	cmd := exec.CommandContext(context.Background(), "sh", "scripts/build.sh", version, output)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOOS="+system, "GOARCH="+arch), os.Stderr
	if err := cmd.Run(); err != nil {
		return nil, err
	}
	binary, err := os.ReadFile(output)
	limit := maxBinary
	if system != "linux" {
		limit += formatCost
	}
	if len(binary) > limit {
		return nil, fmt.Errorf("the binary has %d bytes, over the limit of %d", len(binary), limit)
	}
	return binary, err
}

// readManual returns the pages at the top of the checkout, a licence if there is one, and all of docs/.
func readManual(checkout fs.FS) ([]member, error) {
	var manual []member
	err := fs.WalkDir(checkout, ".", func(name string, entry fs.DirEntry, err error) error {
		inDocs := strings.HasPrefix(name+"/", "docs/")
		switch {
		case err != nil, name == ".":
			return err
		case entry.IsDir() && !inDocs:
			return fs.SkipDir
		case entry.IsDir(), !inDocs && path.Ext(name) != ".md" && !strings.HasPrefix(name, "LICENSE"):
			return nil
		}
		data, err := fs.ReadFile(checkout, name)
		manual = append(manual, member{name, 0o644, data})
		return err
	})
	return manual, err
}

// stamp is every member's time. It is fixed so that builds repeat, and late enough for zip.
func stamp() time.Time { return time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC) }

func writeTar(w io.Writer, folder string, members []member) error {
	zipped := gzip.NewWriter(w)
	archive := tar.NewWriter(zipped)
	for _, m := range members {
		header := tar.Header{Name: path.Join(folder, m.name), Mode: int64(m.mode), Size: int64(len(m.data)), ModTime: stamp()}
		if err := archive.WriteHeader(&header); err != nil {
			return err
		}
		if _, err := archive.Write(m.data); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), zipped.Close())
}

func writeZip(w io.Writer, folder string, members []member) error {
	archive := zip.NewWriter(w)
	for _, m := range members {
		header := zip.FileHeader{Name: path.Join(folder, m.name), Method: zip.Deflate, Modified: stamp()}
		header.SetMode(m.mode)
		file, err := archive.CreateHeader(&header)
		if err != nil {
			return err
		}
		if _, err := file.Write(m.data); err != nil {
			return err
		}
	}
	return archive.Close()
}
