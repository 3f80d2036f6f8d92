package shell

import "strings"

// looksLikeWindows reports whether text was written for PowerShell or cmd. It looks only at how
// words begin, and not inside quotes or here-documents.
func looksLikeWindows(text string) bool {
	isCommand := true
	for at := 0; at < len(text); {
		rest := text[at:]
		switch c := rest[0]; {
		case strings.HasPrefix(rest, "<<"):
			return false
		case c == '#':
			at += lengthUntil(rest, "\n")
		case c == ' ' || c == '\t' || c == '\r':
			at++
		case c == '<':
			at, isCommand = at+1, false
		case c == ';' || c == '|' || c == '&' || c == '(' || c == '\n':
			at, isCommand = at+1, true
		case c == '"' || c == '\'':
			if c == '"' && startsWindowsPath(rest[1:]) || hasDrive(rest[1:]) && rest[3] == '\\' {
				return true
			}
			at, isCommand = at+2+lengthUntil(rest[1:], rest[:1]), false
		default:
			word := rest[:wordLength(rest)]
			isAssigned := c == '$' && (strings.HasPrefix(rest[len(word):], " = ") || isNameAndEquals(word[1:]))
			if startsWindowsPath(word) || word == "-Recurse" || word == "$PROFILE" && strings.HasSuffix(text[:at], "> ") ||
				isCommand && (isAssigned || isWindowsCommand(word) || isUsedAsInCmd(word, rest[len(word):])) {
				return true
			}
			at, isCommand = at+len(word), isCommand && (word == "%" || word == "{")
		}
	}
	return false
}

// isUsedAsInCmd reports a command that POSIX has too, followed by what only cmd's takes.
func isUsedAsInCmd(word, rest string) bool {
	switch word {
	case "rmdir", "start", "dir":
		return len(rest) > 3 && rest[:2] == " /" && rest[3] == ' '
	case "set":
		return isNameAndEquals(strings.TrimLeft(rest, ` "`))
	}
	return false
}

// wordLength returns the length of the word that text starts with, which is at least one byte.
func wordLength(text string) int {
	for at := 1; at < len(text); at++ {
		switch text[at] {
		case ' ', '\t', '\r', '\n', ';', '|', '&', '(', '"', '\'', '<':
			return at
		}
	}
	return len(text)
}

func isNameAndEquals(word string) bool {
	end := nameLength(word)
	return end > 0 && strings.HasPrefix(word[end:], "=")
}

func lengthUntil(text, stops string) int {
	if at := strings.IndexAny(text, stops); at >= 0 {
		return at
	}
	return len(text)
}

func startsWindowsPath(word string) bool {
	if len(word) < 3 {
		return false
	}
	switch word[0] {
	case '%':
		name, _, closed := strings.Cut(word[1:min(len(word), 40)], "%")
		name, _, _ = strings.Cut(name, ":~") // a part of its value
		isVariable := len(name) > 4 && strings.Contains(name, "_") && name == strings.ToUpper(name)
		return closed && (isVariable || windowsFolder(name) != "")
	case '$':
		return len(word) > 5 && (strings.EqualFold(word[:5], "$env:") || strings.EqualFold(word[:6], `$home\`)) ||
			strings.HasPrefix(word, "$PROFILE.")
	case '~', '.':
		return word[1] == '\\' && word[2] >= 'A' || strings.HasPrefix(word, `~\.`) || strings.HasPrefix(word, `.git\`)
	case '\\': // a share
		return word[1] == '\\' && strings.Count(word, `\`) > 2 && word[2] != '\\' && strings.Contains(word, ".")
	}
	return hasDrive(word) && word[2] == '\\' || strings.HasPrefix(word, "HK") &&
		strings.Contains(word[:min(len(word), 20)], `\`)
}

func isWindowsCommand(word string) bool {
	if strings.HasPrefix(word, "[") {
		return strings.Contains(word, "]::") || strings.Contains(word, "].")
	}
	if strings.HasPrefix(word, `\\`) && strings.Count(word, `\`) > 3 { // a program on a share
		return true
	}
	word = strings.TrimPrefix(strings.ReplaceAll(strings.ReplaceAll(word, "^", ""), "`", ""), "@")
	verb, noun, isCmdlet := strings.Cut(word, "-")
	if isCmdlet && !strings.ContainsAny(noun, "-./") && listed("get set new invoke stop clear disable copy", verb) {
		return true
	}
	if isCmdlet && verb != "" && verb[0] >= 'A' && verb[0] <= 'Z' {
		return listed("Add Clear Compress ConvertFrom ConvertTo Copy Disable Enable Expand Export ForEach Format Get "+
			"Import Install Invoke Join Limit Move New Out Register Remove Rename Resolve Restart Select Send Set Start Stop "+
			"Tee Test Unblock Uninstall Unregister Where Write", verb)
	}
	switch name := strings.ToLower(word); name {
	case "iex", "irm", "iwr", "gci", "ri", "powershell", "pwsh", "cmd", "del", "rd", "reg", "schtasks", "bitsadmin",
		"robocopy", "xcopy", "findstr", "wmic", "icacls", "netsh", "remove-item", "add-content", "start-process",
		"format.com", "sal", "setx", "mklink", "certutil", "copy", "erase", "sls", "pcalua", "wscript", "cscript",
		"fsutil", "esentutl", "mpcmdrun", "takeown", "forfiles", "rundll32":
		return true
	default:
		return strings.HasSuffix(name, ".exe")
	}
}
