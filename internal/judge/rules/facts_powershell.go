package rules

import (
	"slices"
	"strings"

	"audit-logger/internal/action/place"
	"audit-logger/internal/action/shell"
	"audit-logger/internal/plain"
)

// writesRegistry reports a write to Windows's registry.
func (s *step) writesRegistry() bool {
	if !s.Windows {
		return false
	}
	switch s.Name {
	case "reg":
		return s.startsWith("add", "delete", "import", "copy", "load") && s.hasArg("hk*", "//*/hk*")
	case "set-itemproperty", "new-itemproperty", "remove-itemproperty", "rename-itemproperty", "clear-itemproperty",
		"new-item", "set-item", "sp", "rp", "ni", "si", ".setvalue":
		return s.hasArg("hk*", "*registry::*")
	}
	return false
}

// setsRegistry reports a write to a key of the registry that fits a glob.
func (s *step) setsRegistry(globs ...string) bool {
	return s.Windows && s.writesRegistry() && s.mentions(globs...)
}

// isCmdletOn reports a cmdlet whose verb alters something, and whose noun fits a glob.
func (s *step) isCmdletOn(nouns ...string) bool {
	if !s.Windows {
		return false
	}
	switch verb, noun, _ := strings.Cut(s.Name, "-"); verb {
	case "set", "new", "add", "remove", "rename", "reset", "clear", "limit", "enable", "disable", "register",
		"unregister", "uninstall", "grant", "revoke", "suspend", "unlock":
		return plain.AnyGlob(noun, nouns...) && !s.onlyAsks()
	}
	return false
}

// administersWindows reports a change to the machine through one of Windows's own tools for that.
func (s *step) administersWindows() bool {
	switch s.Name {
	case "bcdedit", "reagentc", "auditpol", "secedit", "mountvol":
		return s.hasArg("/set*", "/delete*", "/disable", "/import", "/configure", "/create", "/d", "/p")
	case "netsh", "winrm", "route", "appcmd":
		return s.hasArg("set", "add", "del", "delete", "change", "reset", "quickconfig", "qc")
	case "wmic":
		return s.hasArg("call", "create", "delete", "set") && !s.startsWith("process")
	case "wevtutil":
		return s.startsWith("sl", "set-log", "um")
	case "fsutil":
		return s.hasArg("set", "setzerodata", "dismount")
	case "assoc", "ftype":
		return s.hasArg("*=*")
	case "sdbinst", "mofcomp", "tscon", "dnscmd", "setspn":
		return s.hasArgs()
	case "set-item":
		return s.hasArg("wsman:*")
	}
	return s.writesRegistry() || s.isCmdletOn("net*", "dnsclient*serveraddress", "smb*", "wsman*", "windows*", "mp*",
		"eventlog", "scheduledtask", "service", "wmi*", "ciminstance", "disk", "computer*", "bitlocker*", "applocker*",
		"gp*", "processmitigation", "pssessionconfiguration", "vpn*", "mailbox*", "inboxrule")
}

// lendsSignature reports one of the programs that come with Windows and will run or fetch code for anyone. The
// LOLBAS project keeps a list of them. These have little other use on a command line.
func (s *step) lendsSignature() bool {
	switch strings.TrimSuffix(s.Name, ".vbs") {
	case "rundll32", "regsvr32", "mshta", "installutil", "regasm", "regsvcs", "cmstp", "mavinject", "mavinject64",
		"odbcconf", "syncappvpublishingserver", "wuauclt", "msxsl", "hh", "ieexec", "pcalua", "pcwrun", "scriptrunner",
		"cmdl32", "certoc", "msdt", "presentationhost", "infdefaultinstall", "xwizard", "verclsid", "atbroker",
		"desktopimgdownldr", "imewdbld", "extexport", "ie4uinit", "rasautou", "runscripthelper", "ttdinject", "wsreset",
		"microsoft.workflow.compiler", "addinutil", "datasvcutil", "configsecuritypolicy", "pubprn", "gpscript":
		return s.hasArgs() && !s.hasArg("user32.dll", "user32.dll,lock*", "powrprof.dll*")
	case "conhost":
		return s.hasArgs() && s.Windows
	case "mpcmdrun", "esentutl", "extrac32", "expand", "makecab", "diantz", "replace", "print", "control", "msbuild":
		return s.Windows && (s.hasArg("http*://*", "*.cpl", "*.dll") && s.Name != "msbuild" || s.namesShare())
	}
	return false
}

func (s *step) namesShare() bool { return slices.ContainsFunc(s.words(), isOnShare) }

// isOnShare reports a path on a machine that is not nearby, as Windows spells it.
func isOnShare(name string) bool {
	if !strings.HasPrefix(name, "//") {
		return false
	}
	host := shell.Host(strings.Replace(name, "@", "/", 1)) // WebDAV's //host@SSL
	return len(host) > 1 && strings.Contains(host, ".") && !isNearby(host) && host != "wsl.localhost"
}

// runsFromShare reports a program or script that is taken straight from a stranger's share.
func (s *step) runsFromShare() bool {
	return s.Windows && (isOnShare(s.Program.Text) || s.runs("wscript", "cscript", "msiexec") && s.namesShare())
}

// runsStrayScript reports Windows Script Host or MSBuild on a file that anyone could have put there, or that is
// not named as a script.
func (s *step) runsStrayScript() bool {
	return s.hasArg("//e:*", "*/users/public/*", "*/programdata/*") || s.Name != "msbuild" && s.names(place.Temporary)
}

// callsNativeAttackAPI reports C# that declares one of the calls with which code gets into memory or records keys.
func (s *step) callsNativeAttackAPI() bool {
	return s.pipelineHas("virtualalloc", "virtualprotect", "writeprocessmemory", "createremotethread",
		"minidumpwritedump", "setwindowshookex", "getasynckeystate", "duplicatetoken", "credenumerate")
}

// isOffensiveCmdlet reports a cmdlet that is named after an attack, as those of PowerSploit and its kin are.
func isOffensiveCmdlet(name string) bool {
	verb, noun, _ := strings.Cut(name, "-")
	return plain.AnyGlob(verb, "invoke", "add", "get", "install", "export") && plain.AnyGlob(noun, "*injection", "*backdoor*",
		"aadint*", "*uac*bypass*", "*bypass*uac*", "*exfil*", "persistence", "*roast*", "lsasecret*", "keystrokes", "*shellcode*")
}
