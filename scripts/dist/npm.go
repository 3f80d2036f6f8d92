package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/goccy/go-json"

	"audit-logger/hooks"
)

// oldestHost is the first OpenClaw that the plugin is tested on.
const oldestHost = "2026.7.35"

const packageReadme = `# audit-logger

Records what your OpenClaw agents do in a signed, searchable log. Tool calls are recorded as soon as the gateway loads
this plugin. To record runs and model output too, grant conversation access and restart the gateway:

    openclaw config set plugins.entries.audit-logger.hooks.allowConversationAccess true

The plugin copies its binary to OpenClaw's state folder:

    ~/.openclaw/audit-logger/bin/audit-logger doctor
`

// npmPackage returns the file name and bytes of a package for `openclaw plugins install`.
func npmPackage(version, system, arch string, program, notices member) (name string, data []byte, err error) {
	// Node has its own words for these two.
	platform, cpu := strings.Replace(system, "windows", "win32", 1), strings.Replace(arch, "amd64", "x64", 1)
	name, version = "audit-logger-"+platform+"-"+cpu, npmVersion(version)
	members, err := pluginFiles(name, version, platform, cpu)
	if err != nil {
		return "", nil, err
	}
	// OpenClaw installs an archive on any system, so the plugin looks for a folder that is named after its own.
	program.name = path.Join("bin", platform+"-"+cpu, program.name)
	members = append(members, program, notices, member{"README.md", 0o644, []byte(packageReadme)})
	var archive bytes.Buffer
	err = writeTar(&archive, "package", members)
	return fmt.Sprintf("%s-%s.tgz", name, version), archive.Bytes(), err
}

// pluginFiles returns the plugin's folder, with a package.json for one system.
func pluginFiles(name, version, platform, cpu string) ([]member, error) {
	entries, err := hooks.Files.ReadDir("audit-logger")
	if err != nil {
		return nil, err
	}
	var members []member
	for _, entry := range entries {
		data, err := fs.ReadFile(hooks.Files, path.Join("audit-logger", entry.Name()))
		if err == nil && entry.Name() == "package.json" {
			data, err = describe(data, name, version, platform, cpu)
		}
		if err != nil {
			return nil, err
		}
		members = append(members, member{entry.Name(), 0o644, data})
	}
	return members, nil
}

func describe(packageJSON []byte, name, version, platform, cpu string) ([]byte, error) {
	var fields map[string]any
	if err := json.Unmarshal(packageJSON, &fields); err != nil {
		return nil, err
	}
	fields["name"], fields["version"] = name, version
	fields["os"], fields["cpu"] = []string{platform}, []string{cpu}
	fields["openclaw"].(map[string]any)["compat"] = map[string]string{"pluginApi": ">=" + oldestHost}
	return json.MarshalIndentWithOption(fields, "", "  ", json.DisableHTMLEscape())
}

// npmVersion turns what `git describe` says into a semantic version, the only kind that npm takes.
func npmVersion(version string) string {
	const number = `(0|[1-9]\d*)`
	const label = `(` + number + `|\d*[A-Za-z-][\dA-Za-z-]*)`
	semantic := regexp.MustCompile(`^` + number + `\.` + number + `\.` + number + `(-` + label + `(\.` + label + `)*)?$`)
	bare := strings.TrimPrefix(version, "v")
	if semantic.MatchString(bare) {
		return bare
	}
	return "0.0.0-dev-" + regexp.MustCompile(`[^\dA-Za-z-]`).ReplaceAllString(version, "-")
}
