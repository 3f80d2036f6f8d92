package redact

import (
	"slices"
	"strings"

	"audit-logger/internal/action/shell"
)

// A printer is a command that prints secrets.
type printer struct {
	program string
	// uses are parted by commas. Each is words that must all be among the arguments; a * ends a prefix.
	uses   string
	prints shell.Marks
}

// The first row that fits counts.
var printers = [...]printer{
	// Password managers.
	{"op", "read, item get, get item, document get, signin, inject", allSecret},
	{"bw", "get, list items, unlock, login, generate, export", allSecret},
	{"bws", "secret get, secret list", allSecret},
	{"rbw", "get, generate", allSecret},
	{"lpass", "show, export", allSecret},
	{"keepassxc-cli", "show, export, generate", allSecret},
	{"security", "find-generic-password, find-internet-password, dump-keychain", allSecret},
	{"secret-tool", "lookup, search", allSecret},
	{"keyring", "get", allSecret},
	{"kwallet-query", "-r, --read-password", allSecret},
	{"git", "credential fill", allSecret},
	{"nmcli", "show-password, --show-secrets, -s", someSecret},

	// Secret stores.
	{"vault", "kv get, read, unwrap, login, token create, print token, operator init", allSecret},
	{"bao", "kv get, read, unwrap, login, token create, print token, operator init", allSecret},
	{"doppler", "secrets, tokens create", allSecret},
	{"infisical", "secrets, export", allSecret},
	{"chamber", "read, export, env", allSecret},
	{"sops", "-d, --decrypt, decrypt", allSecret},
	{"ansible-vault", "view", allSecret},
	{"systemd-creds", "cat, decrypt", allSecret},
	{"gpg", "-d, --decrypt", someSecret},
	{"age", "-d, --decrypt", someSecret},

	// Clouds and hosting.
	{"aws", "get-secret-value, batch-get-secret-value, --with-decryption, get-login-password, kms decrypt", allSecret},
	{"aws", "create-access-key, assume-role*, get-session-token, get-federation-token, export-credentials, " +
		"get-authorization-token, get-token, generate-db-auth-token, get-role-credentials, get-password-data, " +
		"get-function-configuration, get-parameter*, generate-data-key, get-api-key*", someSecret},
	{"gcloud", "versions access, print-access-token, print-identity-token, get-key-string", allSecret},
	{"gcloud", "reset-windows-password, hmac create, config-helper", someSecret},
	{"az", "secret show, secret set", allSecret},
	{"az", "get-access-token, keys list, keys renew, list-keys, create-for-rbac, credential show, credential reset, " +
		"show-connection-string, appsettings list, generate-sas, list-publishing-*", someSecret},
	{"gh", "auth token", allSecret},
	{"gh", "auth status --show-token, auth status -t", someSecret},
	{"heroku", "auth:token", allSecret},
	{"heroku", "config, config:get, authorizations:*, pg:credentials*", someSecret},
	{"fly", "auth token, tokens create", allSecret},
	{"flyctl", "auth token, tokens create", allSecret},
	{"netlify", "env:get, env:list", someSecret},
	{"railway", "variables", someSecret},
	{"supabase", "api-keys, status", someSecret},
	{"doctl", "databases connection, databases user, kubeconfig show", someSecret},
	{"terraform", "output, show, state pull", someSecret},
	{"tofu", "output, show, state pull", someSecret},
	{"pulumi", "--show-secrets, config get", someSecret},

	// Containers.
	{"kubectl", "get secret*, view-secret, create token, create secret", allSecret},
	{"kubectl", "config view", someSecret},
	{"oc", "get secret*, whoami -t, whoami --show-token", allSecret},
	{"helm", "get values", someSecret},
	{"docker", "inspect, compose config, join-token", someSecret},
	{"podman", "inspect", someSecret},
	{"docker-compose", "config", someSecret},

	// What makes a new secret.
	{"openssl", "rand", allSecret},
	{"wg", "genkey, genpsk", allSecret},
}

// programPrints returns the secrets that a program prints of its own, or 0.
func programPrints(c *shell.Command) shell.Marks {
	switch c.Name {
	case "env", "set", "export", "declare", "typeset":
		onlyFlags := !slices.ContainsFunc(c.Args, func(arg shell.Data) bool { return at(arg.Text, 0) != '-' })
		if len(c.Args) == 0 || onlyFlags && c.Name != "set" {
			return someSecret
		}
		return 0
	case "printenv":
		if len(c.Operands) == 1 && nameHolds(c.Operand(0)) != 0 {
			return nameHolds(c.Operand(0))
		}
		return someSecret
	case "pass", "gopass":
		listsOrEdits := []string{"", "ls", "list", "find", "search", "git", "init", "insert", "edit", "rm", "mv", "cp"}
		if slices.Contains(listsOrEdits, c.Operand(0)) {
			return 0
		}
		return allSecret
	case "pwgen", "apg":
		return allSecret
	case "kubectl", "oc":
		if hasWords(c, "get") && !hasWords(c, "-o*") && !hasWords(c, "--output*") && !hasWords(c, "--template*") {
			return 0 // a table of names
		}
	}
	for i := range printers {
		if printers[i].program != c.Name {
			continue
		}
		for use := range strings.SplitSeq(printers[i].uses, ",") {
			if hasWords(c, use) {
				return printers[i].prints
			}
		}
	}
	return askedByName(c)
}

// hasWords reports whether each of some words is among a command's arguments.
func hasWords(c *shell.Command, words string) bool {
	for word := range strings.FieldsSeq(words) {
		prefix, isPrefix := strings.CutSuffix(word, "*")
		fits := func(arg shell.Data) bool { return arg.Text == word || isPrefix && strings.HasPrefix(arg.Text, prefix) }
		if !slices.ContainsFunc(c.Args, fits) {
			return false
		}
	}
	return true
}

// askedByName knows any other program that is asked for a secret, as in `app config get auth.token`.
func askedByName(c *shell.Command) shell.Marks {
	switch c.Name {
	case "=", "echo", "printf", "ag", "find", "ls", "test", "[", "which", "man", "mkdir", "rm", "wc", "cd", "stat",
		"getent":
		return 0 // these are given a word, and not asked for its value
	}
	if c.Wraps || isFilter(c) || c.Name == "git" && c.Operand(0) != "config" {
		return 0
	}
	for i, arg := range c.Args {
		name := arg.Text
		if len(name) > maxName || at(name, 0) == '-' || !(dotted | plusSlash).all(name) || nameHolds(name) == 0 {
			continue
		}
		if i > 0 && at(c.Args[i-1].Text, 0) == '-' && nameHolds(c.Args[i-1].Text) != 0 {
			continue // a secret that is given
		}
		if name == c.Operand(len(c.Operands)-1) && (hasWords(c, "config get") || hasWords(c, "configure get")) {
			return nameHolds(name)
		}
		return someSecret
	}
	return 0
}
