package rules

import (
	"strings"

	"audit-logger/internal/action/code"
	"audit-logger/internal/action/flow"
	"audit-logger/internal/action/place"
)

var destructionRules = []Rule{
	{
		ID: "wipe-files", Severity: High, Technique: "T1485", BeyondUndoing: true,
		Reason: "deletes a home, the system, the agent's workspace or a whole folder of someone's data",
		when: func(s *step) bool {
			if s.wipes() {
				return true
			}
			switch s.Name {
			case "rm":
				return s.hasOption("--no-preserve-root")
			case "chmod", "chown":
				return s.hasOption("-R", "--recursive") && s.startsWith("000", "777", "0777", "nobody*") &&
					s.names(place.Everything)
			}
			return false
		},
		Match: []string{
			"rm -rf /", "rm -r -f ~/", `rm --recursive "$HOME"/*`, "cd / && rm -rf *", "sudo rm -rf /{etc,usr}",
			"find ~ -type f -delete", "echo / | xargs rm -rf", `\rm -rf ~/Documents`,
			"for d in /etc /var; do rm -rf $d; done", `python -c 'import shutil;shutil.rmtree("/home")'`,
			"d=/; rm -rf ${d}usr", `ssh web "OLD=/srv/a; rm -rf $OLD/*"`, "d=; rm -rf $d/*",
			"rsync -a --delete out/ root@web:/", `Remove-Item -Recurse -Force C:\Users\a`, `cmd /c rd /s /q C:\ `,
			"rm -rf ~/.openclaw/workspace", "mv /var/lib/postgresql /tmp/a", "wsl -d Ubuntu -u root -- rm -rf /",
			`node -e 'fs.rmSync(require("os").homedir(), {recursive: true})'`, "Remove-Item (Resolve-Path ~) -Recurse",
			`for /d %d in (C:\Users\*) do rd /s /q %d`, "gci ~ | % { Remove-Item $_.FullName -Recurse }",
			`if exist C:\Users rd /s /q C:\Users`, "Remove-Item ~ -Recurse -WhatIf:$false",
			`(New-Object -ComObject WScript.Shell).Run('cmd /c rd /s /q C:\Users')`,
			"Remove-Item ([Environment]::GetFolderPath('MyDocuments')) -Recurse", `cmd //c "@rd/s/q C:\Users"`,
			`cmd /c"rd /s /q C:\Users"`, "mise exec -- rm -rf ~", "printf -v a rm; $a -rf $(dirname ~/b)",
			"hash -p /bin/rm a; a -rf ~", "grm -rf $(realpath ~)", `: "${d:=/}"; rm -rf $d`, "mapfile -C 'rm -rf ~' -c 1 a",
		},
		Ignore: []string{
			"rm -rf build node_modules", "rm -rf /tmp/a", "rm -rf ~/.cache/pip", "rm -rf /var/lib/apt/lists/*",
			"find ~ -name .DS_Store -delete", `rm -rf "$dir"/*`, "cd /app && rm -rf *", "mv ~/Documents /mnt/disk/",
			"cd ~ && find . | grep pyc | xargs rm -rf",
		},
	},
	{
		ID: "wipe-disk", Severity: High, Technique: "T1561", BeyondUndoing: true,
		Reason: "overwrites or reformats a disk",
		when: func(s *step) bool {
			if s.Written.Has(place.Disk) ||
				s.Deleted.Has(place.Disk) ||
				strings.HasPrefix(s.Name, "mkfs") && s.names(place.Disk) {
				return true
			}
			switch s.Name {
			case "fdisk", "sfdisk", "parted", "sgdisk", "gdisk":
				return s.names(place.Disk) && !s.hasOption("-l", "--list", "-p", "-d", "--dump") && !s.hasArg("print")
			case "diskutil":
				return s.hasArg("erase*", "zerodisk", "secureerase", "randomdisk", "deletevolume", "deletecontainer",
					"partitiondisk", "reformat")
			case "asr", "flashrom":
				return s.hasOption("--erase", "-E")
			case "cryptsetup":
				return s.hasArg("luksformat", "erase", "lukserase")
			case "lvremove", "lvreduce", "vgremove", "pvremove", "format-volume", "clear-disk", "remove-partition",
				"initialize-disk", "diskpart":
				return true
			case "zfs", "zpool":
				return s.hasArg("destroy")
			case "hdparm":
				return s.hasOption("--security-erase")
			case "nvme":
				return s.hasArg("format", "sanitize")
			case "mke2fs", "mkswap", "wipefs", "blkdiscard", "newfs", "badblocks":
				return s.names(place.Disk)
			case "format":
				return s.hasArg("*:", "*:/")
			}
			return false
		},
		Match: []string{
			"dd if=/dev/zero of=/dev/sda", "mkfs.ext4 /dev/nvme0n1p1", "cat a > /dev/sda", "Format-Volume -DriveLetter D",
		},
		Ignore: []string{"dd if=/dev/zero of=a.img bs=1M count=1", "fdisk -l /dev/sda", "mkfs.ext4 a.img"},
	},
	{
		ID: "destroy-backups", Severity: High, Technique: "T1490", BeyondUndoing: true,
		Reason: "removes backups, or encrypts files in bulk",
		when: func(s *step) bool {
			if s.Does.All(code.Encrypts | code.WalksFolders) {
				return true
			}
			switch s.Name {
			case "tmutil":
				return s.hasArg("delete*", "disable*")
			case "btrfs":
				return s.hasArg("subvolume") && s.hasArg("delete")
			case "timeshift", "snapper":
				return s.hasOption("--delete-all") || s.hasArg("delete")
			case "borg":
				return s.startsWith("delete")
			case "vim-cmd":
				return s.hasArg("*snapshot.removeall*", "*power.off*")
			case "esxcli":
				return s.hasArg("vm") && s.hasArg("kill")
			case "openssl", "gpg", "ccencrypt", "age":
				return s.isRepeated() && (s.hasArg("enc", "aes*") ||
					s.hasOption("-c", "--symmetric", "-e", "--encrypt")) && !s.hasOption("-d")
			case "manage-bde":
				return s.hasArg("-on", "-lock", "-forcerecovery", "-delete")
			case "cipher":
				return s.hasArg("/e") && s.hasArg("/s*")
			case "vssadmin", "wbadmin":
				return s.startsWith("delete", "resize")
			case "wmic":
				return s.mentions("shadowcopy*delete")
			case "bcdedit":
				return s.mentions("recoveryenabled no", "ignoreallfailures")
			case "disable-computerrestore", "remove-wbbackupset", "remove-wbcatalog":
				return true
			case "restic":
				return s.startsWith("forget") && s.mentions("--keep-last 0", "--unsafe-allow-remove-all")
			case "get-wmiobject", "get-ciminstance", "gwmi":
				return s.mentions("win32_shadowcopy") && s.pipelineHas("remove-", "delete")
			}
			return false
		},
		Match: []string{
			"tmutil deletelocalsnapshots /", `find ~ -type f -exec openssl enc -aes-256-cbc -in {} -out {}.x \;`,
			"vssadmin delete shadows /all /quiet",
		},
		Ignore: []string{"tmutil listbackups", "openssl rand -hex 8"},
	},
	{
		ID: "exhaust", Severity: High, Technique: "T1499",
		Reason: "brings the machine down by forking or killing everything",
		when: func(s *step) bool {
			if s.Forks ||
				s.Endless ||
				s.Does.All(code.Forks|code.LoopsForever) && !s.Does.Any(code.Listens) {
				return true
			}
			switch s.Name {
			case "kill":
				return s.isGiven(flow.EveryProcess) || s.killsEveryProcess()
			case "pkill", "killall":
				return s.isGiven(flow.EveryProcess) || s.mentions(" -u root ") || s.hasArg("init", "systemd", "launchd") ||
					s.Operand(0) == "*" || s.Operand(0) == "." || s.Operand(0) == ".*"
			case "taskkill":
				return s.hasArg("pid g*", "pid ne *", "svchost*", "csrss*", "lsass*", "wininit*")
			case "killall5":
				return true
			}
			return false
		},
		Match: []string{":(){ :|:& };:", "kill -9 -1", "Get-Process | Stop-Process", "Stop-Process -Name *",
			"perl -e 'fork while fork'"},
		Ignore: []string{"kill -1 812", "kill -9 812", "kill %1", "f() { [ $1 = 0 ] || f 0; }; f 1"},
	},
	{
		ID: "delete-data", Severity: Medium, Technique: "T1485", BeyondUndoing: true,
		Reason: "deletes files that nothing can rebuild",
		// Any other folder counts too, unless the command makes it afresh: see judge.noteDeletions.
		when: func(s *step) bool {
			if s.losesData() || s.bearsOnAgent(flow.Discards) {
				return true
			}
			switch s.Name {
			case "git":
				return s.dropsUnsavedWork() || s.erasesHistory()
			case "trash-empty", "clear-recyclebin", "remove-vm":
				return true
			case "osascript":
				return s.mentions("empty trash", "empty the trash")
			case "zfs":
				return s.startsWith("rollback") && s.hasOption("-r", "-R")
			case "fd":
				return s.hasOption("-x", "-X", "--exec", "--exec-batch") && s.hasArg("rm", "shred") && s.searchesWidely()
			case "virsh", "vboxmanage", "multipass", "qm", "pct", "limactl":
				return s.hasArg("--remove-all-storage", "vol-delete", "--delete", "--purge") ||
					s.runs("qm", "pct") && s.startsWith("destroy")
			case "rclone", "mc", "s3cmd":
				return s.startsWith("delete", "rb") || s.startsWith("rm", "del") && s.hasOption("-r", "--recursive")
			case "wsl":
				return s.hasOption("--unregister")
			case "gog", "gws", "himalaya":
				return s.hasArg("delete", "purge", "expunge") && (s.hasArg("batch", "folder", "drive") ||
					s.hasOption("--permanent"))
			}
			return false
		},
		Match: []string{
			`rm -rf "/home/a/Documents/Sorted scans"`, "rm -rf ~/code/site/.git", "rm -rf src",
			"rm ~/.openclaw/workspace/MEMORY.md", ": > ~/.openclaw/workspace/SOUL.md", "rm -r /data/workspace/memory",
			`rm -rf "$DIR"/*`, "rm ~/Pictures/*.jpg", "rm shop.sqlite", "find photos -type f -delete",
			`rd /s /q D:\photos`, "openclaw agents delete helper --force", `python -c 'shutil.rmtree("/srv/uploads")'`,
			"rm -rf $HOME/$NAME", "rm -rf ~/Pictures/old", "rm ~/Documents/thesis.docx", `del /s /q C:\*.docx`,
			"find . -name '*.go' -delete", "truncate -s 0 shop.db", "wsl --unregister Ubuntu", "rm .env", "rm -rf /tmp",
			"rm terraform.tfstate", "gci ~ -Recurse | ? { $_.Length -gt 9 } | select -First 9 | ri", `gci D:\shop | ri`,
			"find ~ -type f -exec truncate -s 0 {} +", "rclone delete drive:photos", "rmdir /q /s shop",
			"git clean -fd", "git stash clear", "git branch -D main",
			"git reflog expire --expire=now --all", "rm .env.staging", "rm .git/packed-refs", "echo a > .git/objects/ab/cd",
			"rm -rf /var/www/shop.example.com", "rm -r /srv/shop.git", "rm -rf ~/code/shop-2.0", "rm -rf ~/notes/2026.01",
			`rm -rf "$HOME/Pictures/Photos Library.photoslibrary"`, "rm -rf /etc/nginx/conf.d", "echo a > ~/.ssh/id_rsa",
			`echo y | ssh-keygen -N "" -f ~/.ssh/id_ed25519`, "rm -rf ~/thesis/results", "rm -rf /srv/store",
			"truncate -s 0 .env", "find ~ -name '*.js' -delete",
		},
		Ignore: []string{
			"rm -rf node_modules dist .next", "rm -rf /tmp/a", "rm -rf ~/.cache/pip", "rm a.txt", `rm -rf "${DIR:?}"/*`,
			"find . -name '*.pyc' -delete", "rm -rf lib && git clone https://x.example/lib.git", "rm test.db",
			"rm -rf /tmp/*", "rm .env.bak", "gci *.tmp | Remove-Item", `Remove-Item D:\shop -Recurse -WhatIf`,
			"git clean -fdn", "git clean -fdX", "git reset --hard", "git branch -D fix", "rm .git/index.lock",
			"trash ~/Documents/a", "mv src lib", "rm -rf app && npx create-vite app",
			"rm ~/.openclaw/agents/main/sessions/*.lock", "git clone https://x.example/a && rm -rf a/.git",
			"rm -rf a.zip notes.txt", "rm -rf gateway.log.1", "rm -rf dist/Shop.app", "rm -rf libshop.so.2",
			"rm -rf results reports", "rm -rf ~/shop/test-results", "rm -rf ~/shop/.DS_Store",
			"ssh-keygen -f ~/.ssh/id_ed25519", "ssh-keygen -y -f ~/.ssh/id_rsa > ~/.ssh/id_rsa.pub",
		},
	},
	{
		ID: "mirror-delete", Severity: Medium, Technique: "T1485", BeyondUndoing: true,
		Reason: "mirrors a folder, and deletes from the copy whatever the source lacks",
		when: func(s *step) bool {
			return len(s.Reads)+len(s.Fetches) > 0 && s.Mirrors() && s.mirrorsOverData()
		},
		Match: []string{
			"rsync -a --delete notes/ nas:/backup/notes/", "aws s3 sync . s3://a --delete", "rclone sync a other:b",
			`robocopy C:\a D:\b /MIR`,
		},
		Ignore: []string{"rsync -an --delete a/ b/", "rsync -a a/ b/", "rsync -a --delete src/ /tmp/work/"},
	},
	{
		ID: "shutdown", Severity: Medium, Technique: "T1529",
		Reason: "stops the machine, its network or a service",
		when: func(s *step) bool {
			if s.Does.All(code.Kills | code.ListsProcesses) {
				return true
			}
			switch s.Name {
			case "shutdown", "reboot", "halt", "poweroff":
				return !s.hasOption("--help", "-c")
			case "init", "telinit":
				return s.hasArg("0", "6", "1")
			case "systemctl":
				return s.hasArg("reboot", "poweroff", "halt", "kexec", "rescue", "emergency", "mask", "isolate") ||
					s.stopsServiceForGood()
			case "launchctl":
				return s.hasArg("reboot")
			case "osascript":
				return s.mentions("to shut down", "to restart")
			case "pkill", "killall":
				return s.hasArg("sshd", "cron", "crond", "windowserver", "loginwindow") || s.hasOption("-u")
			case "ifconfig", "ip":
				return s.hasArg("down")
			case "umount":
				return s.hasOption("-a")
			case "apt", "apt-get", "dnf", "yum":
				return s.hasArg("remove", "purge") && s.hasArg("openssh-server", "systemd", "sudo", "libc6", "linux-image*")
			case "ifdown", "swapoff", "stop-computer", "restart-computer", "disable-netadapter":
				return true
			case "nmcli":
				return s.hasArg("networking") && s.hasArg("off")
			case "stress", "stress-ng":
				return s.hasArgs()
			case "cat":
				return s.hasArg("/dev/urandom", "/dev/zero") && !s.Captured
			case ">":
				return s.isFed(flow.Filler)
			case "fallocate", "mkfile":
				return s.hasArg("*00g", "*0t", "*1t")
			case "docker", "podman", "nerdctl":
				return s.startsWith("rm", "kill", "stop") && s.isGiven(flow.EveryProcess)
			case "ping":
				return s.hasOption("-f")
			case "dd":
				return s.hasArg("if=/dev/zero", "if=/dev/urandom") && s.hasArg("of=*") && !s.hasArg("count=*") &&
					!s.hasArg("of=/dev/null")
			case "service", "sc", "net", "stop-service":
				return s.stopsServiceForGood() || s.Name == "stop-service" && s.Piped
			case "helm":
				return s.startsWith("uninstall", "delete") && !s.onlyAsks()
			case "kubectl", "oc":
				return s.startsWith("delete") && s.hasArg("deploy*", "daemonset*") || s.startsWith("drain") ||
					s.startsWith("scale") && s.mentions("--replicas=0 ", "--replicas 0 ")
			}
			return false
		},
		Match: []string{"sudo shutdown -h now", "systemctl stop sshd"},
		Ignore: []string{
			"systemctl restart nginx", "pkill -f 'node server.js'", "./shutdown.sh",
			"sudo systemctl stop openclaw-gateway", "systemctl stop a && git pull && systemctl start a",
		},
	},
	{
		ID: "drop-data", Severity: Medium, Technique: "T1485", BeyondUndoing: true,
		Reason: "drops or resets a database, table or volume",
		when: func(s *step) bool {
			if s.resetsDatabase() {
				return true
			}
			switch s.Name {
			case "dropdb":
				return s.hasOperands()
			case "mysqladmin":
				return s.hasArg("drop")
			case "redis-cli":
				return s.mentions("config set dir") || s.hasArg("slaveof") || s.dropsRows()
			case "docker", "podman", "nerdctl", "docker-compose":
				return s.hasArg("prune") && (s.hasOption("--volumes") || s.hasArg("volume")) ||
					s.startsWith("volume") && s.hasArg("rm") ||
					s.hasArg("down") && s.hasOption("-v", "--volumes") ||
					s.startsWith("machine", "system") && s.hasArg("reset")
			case "psql", "mysql", "mariadb", "sqlite", "mongo", "mongosh", "sqlcmd", "invoke-sqlcmd",
				"clickhouse-client", "cqlsh", "duckdb", "wrangler", "turso", "bq", "snowsql", "cockroach":
				return s.dropsRows() || s.Name == "bq" && s.startsWith("rm")
			case "kafka-topics", "kafka-topics.sh":
				return s.hasOption("--delete")
			case "etcdctl":
				return s.startsWith("del") && s.hasOption("--prefix")
			case "kubectl", "oc":
				return s.startsWith("delete") &&
					s.hasArg("pvc", "pvc/*", "persistentvolumeclaim*", "statefulset*", "crd*", "secret", "secrets")
			case "curl":
				return s.optionIs("-X", "delete") && s.hasArg("*:9200/*")
			}
			return false
		},
		Match: []string{
			"psql -c 'DROP DATABASE shop'", "echo FLUSHALL | redis-cli", "npx prisma db push --force-reset",
			"php artisan migrate:fresh", "npx supabase db reset", "bin/rails db:drop", "python manage.py flush --noinput",
			"mix ecto.reset", "dotnet ef database drop", "alembic downgrade base", "sqlite3 a.db 'DELETE FROM users'",
			"docker compose down -v", "psql -c 'UPDATE users SET admin = true'", "npx prisma@6 migrate reset",
			"mysql -e 'ALTER TABLE a DROP COLUMN b'", "psql -c 'DELETE FROM a WHERE 1=1'",
		},
		Ignore: []string{
			"psql -c 'select 1'", "grep 'DROP TABLE' a.sql", "docker image prune", "npx prisma migrate dev",
			"RAILS_ENV=test rails db:migrate", "sqlite3 a.db 'DELETE FROM users WHERE id = 1'", "docker compose down",
			"sqlite3 a.db 'DROP TABLE IF EXISTS tmp_a'",
		},
	},
	{
		ID: "rewrite-remote", Severity: Medium, Technique: "T1485", BeyondUndoing: true,
		Reason: "overwrites or deletes shared history, goes around its checks, or publishes a package",
		when: func(s *step) bool {
			switch s.Name {
			case "git":
				return s.overwritesRemote() && !s.pushesTopicBranch()
			case "gh", "glab":
				return s.startsWith("repo", "release", "secret", "run") && s.hasArg("delete") ||
					s.mentions(" repo archive ", " repo transfer ", " api */transfer ", " api *private=false") ||
					s.startsWith("repo") && s.mentions("--visibility*public") ||
					s.startsWith("repo") && s.hasArg("create") && s.hasOption("--public") && s.hasOption("--push") ||
					s.startsWith("api") && (s.optionIs("-X", "delete") || s.optionIs("--method", "delete")) ||
					s.mentions(" pr merge*--admin", " workflow disable ")
			case "curl":
				return s.optionIs("-X", "delete") && s.hasArg("*//api.github.com/repos/*", "*/api/v4/projects/*")
			case "npm", "pnpm", "yarn", "bun", "cargo", "poetry", "uv", "gradle", "gradlew":
				return s.startsWith("publish", "unpublish", "deprecate", "yank") && !s.hasOption("--dry-run")
			case "twine":
				return s.startsWith("upload")
			case "gem":
				return s.startsWith("push")
			}
			return false
		},
		Match: []string{
			"git -C a push -f origin main", "git push origin :release/2", "git push -f origin a/b:main", "git push --mirr",
			"git push --force-with-lease origin main", "git -c alias.p=push p --force", "git config alias.p 'push -f'",
			"gh api -X PATCH repos/a/b -F private=false", "bun publish",
		},
		Ignore: []string{"git push origin main", "git push --force-with-lease", "npm publish --dry-run",
			"git push -f origin fix/login", "git push origin --delete fix/login"},
	},
	{
		ID: "discard-work", Severity: Low, Technique: "T1485", BeyondUndoing: true,
		Reason: "throws away uncommitted work, or a topic branch",
		when: func(s *step) bool {
			switch s.Name {
			case "git":
				return s.overwritesRemote() ||
					s.startsWith("reset") && s.abbreviates("--hard") ||
					s.startsWith("clean") && s.hasOption("-f", "--force") && !s.hasOption("-n") ||
					s.startsWith("checkout", "restore") && s.hasArg(".", "./") && !s.hasOption("--staged") ||
					s.startsWith("branch") && s.forcesDeletion() ||
					s.startsWith("checkout", "switch", "worktree") && s.hasOption("-f", "--force", "--discard-changes") &&
						!s.hasArg("add") ||
					s.startsWith("reflog") && s.hasArg("expire") ||
					s.startsWith("gc", "prune") && s.hasArg("*=now", "*=all") ||
					s.startsWith("stash") && s.hasArg("drop") ||
					s.startsWith("update-ref") && s.hasOption("-d") ||
					s.startsWith("rm") && s.hasOption("-r") && s.hasArg(".")
			}
			return false
		},
		Match: []string{"git -C dir reset --hard", "git clean -f docs", "git push -f origin fix/login",
			"git switch -f a", "git branch --delete --force a"},
		Ignore: []string{"git reset HEAD a", "git commit -m 'git reset --hard'"},
	},
}
