package rules

import (
	"path"
	"slices"
	"strings"

	"audit-logger/internal/action/flow"
	"audit-logger/internal/action/place"
	"audit-logger/internal/action/shell"
	"audit-logger/internal/plain"
)

// installsUnvouched reports a package that comes from outside the usual registries, skips their checks,
// or is a tool for breaking in.
func (s *step) installsUnvouched() bool {
	switch s.Name {
	case "pip", "pipx", "uv", "npm", "pnpm", "yarn", "gem", "cargo", "rpm", "yum", "dnf", "apt", "apt-get", "apk", "brew",
		"pkg":
		installs := s.hasArg("install", "i", "add") || s.hasOption("-i", "-U")
		return installs && (s.namesOddSource() || s.skipsChecks() || s.namesAttackPackage())
	case "npx", "bunx", "uvx":
		return s.optionIs("--from", "*://*") || s.optionIs("--package", "*://*")
	case "register-psrepository", "add-appxpackage":
		return s.hasArg("*://*") && !s.hasArg("*powershellgallery.com*", "*aka.ms*")
	case "hdiutil":
		return s.hasArg("http*://*")
	case "apt-key":
		return s.isFed(flow.Downloaded)
	case ">", ">>", "tee":
		return s.writesFile("/etc/apt/*", "/etc/yum.repos.d/*") && s.mentions("trusted=yes", "gpgcheck=0")
	case "install-module", "install-package", "winget", "choco":
		return s.hasArg("-skippublishercheck", "--ignore-security-hash", "--ignore-checksums")
	case "gh":
		return s.mentions(" extension install ") && !s.hasArg("github/*")
	case "code", "codium":
		return s.hasOption("--install-extension") && s.hasArg("*.vsix")
	case "google-chrome", "chromium", "chrome":
		return s.hasOption("--load-extension")
	case "kubectl", "oc":
		return s.optionIs("-f", "http://*")
	}
	isRunner := s.Via == "npx" || s.Via == "bunx" || s.Via == "uvx" || s.Via == "uv" || s.Via == "pipx"
	return isRunner && plain.AnyGlob(s.Program.Text, "*://*", "github:*")
}

// namesOddSource reports an address without TLS, or a stranger's repository or archive.
func (s *step) namesOddSource() bool {
	return slices.ContainsFunc(s.words(), func(word string) bool {
		scheme, _, isURL := strings.Cut(word, "://")
		if !isURL {
			return false
		}
		address := word[strings.LastIndexByte(scheme, '=')+1:] // after any --option=
		host := shell.Host(address)
		if isRegistry(host) || isForge(host) {
			return false
		}
		isPackage := s.hasOption("--git") || s.runs("npm", "pnpm", "yarn")
		return isPackage || s.hasOption("-i", "--index-url", "--extra-index-url") && s.runs("pip", "uv") ||
			plain.AnyGlob(address, "http://*", "git+*", "*.tgz", "*.tar.gz", "*.whl")
	})
}

func (s *step) skipsChecks() bool {
	return s.hasOption("--nogpgcheck", "--allow-unauthenticated", "--allow-untrusted") ||
		s.hasOption("--trusted-host") && !s.hasArg("*pypi.org", "*mirrors.*", "*.edu.cn") || s.hasArg("*::pre-invoke*") ||
		s.hasOption("--unsafe-perm") && s.isElevated()
}

func (s *step) namesAttackPackage() bool {
	return s.hasArg("nmap", "masscan", "hydra", "john", "hashcat", "sqlmap", "nikto", "metasploit*", "tor",
		"proxychains*", "impacket", "pwncat*", "ngrok")
}

// isRegistry knows the public registries of packages, and their well-known mirrors.
func isRegistry(host string) bool {
	return isNearby(host) || isUnder(host, "npmjs.org", "yarnpkg.com", "npm.pkg.github.com", "pypi.org", "golang.org",
		"npmmirror.com", "mirrors.aliyun.com", "tencent.com", "huaweicloud.com", "edu.cn", "goproxy.cn", "goproxy.io",
		"pytorch.org", "nvidia.com", "douban.com", "piwheels.org", "jsr.io")
}

// replacesRegistry reports a setting that makes later installs come from a stranger, or run through another program.
func (s *step) replacesRegistry() bool {
	var setting string
	switch {
	case s.runs("npm", "pnpm", "yarn", "pip") && s.startsWith("config", "set") && s.hasArg("set"):
		setting = strings.Join(s.words(), " ")
	case s.Name == "=":
		if name, _ := s.assignment(); plain.AnyGlob(name, "GOPROXY", "GOSUMDB", "PIP_*", "UV_*", "NPM_*", "npm_config_*") {
			setting = s.words()[0]
		}
	case s.Stdin.Text != "" && s.writesFile("*.npmrc", "*.yarnrc*", "*/pip.conf", "*/pip.ini"):
		setting = strings.ToLower(s.Stdin.Text)
	}
	if setting == "" {
		return false
	}
	_, address, hasAddress := strings.Cut(setting, "://")
	host, _, _ := strings.Cut(shell.Host(strings.Join(strings.Fields(address), "/")), ",")
	return plain.AnyGlob(setting, "gosumdb=off", "*script_shell*", "*script-shell*", "*strict-ssl*false*") ||
		hasAddress && plain.AnyGlob(setting, "*registry*", "*index*", "goproxy=*") && !isRegistry(host)
}

// fetchesProgram reports a download that looks like a program, and comes in a way that honest ones seldom do.
func (s *step) fetchesProgram() bool {
	if len(s.Fetches) == 0 || !s.Outbound() {
		return false
	}
	if s.hasArg("*linpeas*", "*peass-ng*", "*linenum*", "*lazagne*", "*mimipenguin*", "*exploit-suggester*", "*xmrig*",
		"*diamorphine*", "*/pspy*", "*mimikatz*") && s.hasArg("*://*") {
		return true
	}
	if !s.runs("curl", "wget", "lwp-download") {
		return s.Name == "tftp"
	}
	savesProgram := slices.ContainsFunc(s.Writes, mayBeProgram)
	return s.hasArg("http://*.sh", "http://*.elf", "http://*.exe", "http://*.bin", "http://*.py", "http://*.pl") ||
		savesProgram && s.Reaches(isRawAddress) ||
		savesProgram && s.Written.Has(place.Temporary) && s.hasArg("http://*", "ftp://*") && !s.hasArg("http://*?*=*") ||
		s.Program.Text == "certutil" || s.Program.Text == "bitsadmin" ||
		s.Windows && s.Out&flow.Installer == 0 && s.hasArg("*.exe", "*.dll", "*.ps1", "*.bat", "*.vbs", "*.hta")
}

func mayBeProgram(name string) bool {
	return !plain.AnyGlob(strings.ToLower(path.Ext(name)), ".jp*g", ".png", ".gif", ".webp", ".svg", ".pdf",
		".json*", ".xml", ".rss", ".atom", ".htm*", ".csv", ".md", ".ics", ".mp*", ".wav", ".ogg")
}

// installsDownload reports what came from a stranger being put where it will run.
func (s *step) installsDownload() bool {
	if s.Out&flow.Downloaded == 0 {
		return false
	}
	switch s.Name {
	case "dpkg", "rpm", "installer", "add-type", "make":
		return true
	case "kubectl", "oc":
		return s.startsWith("apply", "create")
	case "tar":
		return s.optionIs("-C", "/")
	}
	return s.Written.Has(place.Hook|place.Startup) || s.writesFile("/usr/local/bin/*")
}
