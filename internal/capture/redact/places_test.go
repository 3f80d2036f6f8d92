package redact

import "testing"

func TestFilesOfCredentialsHoldSecrets(t *testing.T) {
	for _, file := range []string{
		".netrc", "app/.npmrc", "~/.pypirc", "~/.git-credentials", ".htpasswd", "~/.s3cfg", "~/.my.cnf", ".envrc",
		".dev.vars", "/proc/1/environ", "hosts.yml", "rclone.conf", "kubeconfig", "wp-config.php", "a.env", ".env.test",
		"a.tfstate.backup", "a.tfvars", "cert.key", "~/.kube/config", "~/.docker/config.json", "~/.m2/settings.xml",
	} {
		if fileHolds(file)&(someSecret|allSecret) == 0 {
			t.Errorf("%s holds no secret", file)
		}
	}
	for _, file := range []string{"README.md", ".env.example", "/etc/passwd", "~/.aws/config", "package.json"} {
		if held := fileHolds(file); held != unrelated {
			t.Errorf("%s holds %b", file, held)
		}
	}
}
