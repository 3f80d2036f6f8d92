package rules

import (
	"path"
	"slices"
	"strings"

	"audit-logger/internal/action/place"
	"audit-logger/internal/action/shell"
	"audit-logger/internal/plain"
)

// wholeFolders are the places whose loss is a disaster.
const wholeFolders = place.Everything | place.Personal | place.Workspace | place.AgentState

// destroys reports a step whose deletions are for good, as a move's are not.
func (s *step) destroys() bool {
	if len(s.Deletes) == 0 || s.Name == "trash" || s.Name == "git" || s.Has("--remove-source-files") {
		return false
	}
	moves := s.Name == "mv" && s.Operand(len(s.Operands)-1) != "/dev/null" || s.Language != "" && !s.Recursive &&
		slices.Equal(s.Reads, s.Deletes)
	return !moves
}

// wipes reports the loss of a home, the system or a whole folder of someone's data.
func (s *step) wipes() bool {
	switch {
	case s.Name == "mv" && s.Deleted.Has(place.Everything),
		s.Name == "mv" && s.Deleted.Has(wholeFolders) && s.Written.Has(place.Temporary):
		return true
	case s.Mirrors() && len(s.Writes) > 0:
		return s.Written.Has(place.Everything) || s.Written.Has(wholeFolders) && s.hasArg("*empty*")
	case !s.destroys():
		return false
	}
	return s.Deleted.Has(wholeFolders) ||
		slices.ContainsFunc(s.Deletes, func(name string) bool { return shell.Usual(name) == "~/.*" })
}

// wipesIfEmpty reports a path such as $DIR/*, which is a whole folder if its variable is empty. Each
// call has a shell of its own, so a variable that it does not set may well be.
func (s *step) wipesIfEmpty(operand shell.Data) bool {
	before, rest, found := strings.Cut(operand.Text, "${")
	variable, after, _ := strings.Cut(rest, "}")
	isArgument := strings.Trim(variable, "0123456789") == ""
	if !found || isArgument || s.StopsOnUnset || plain.AnyGlob(variable, "_", "each", "TMP*", "TEMP*", "RUNNER_*") {
		return false
	}
	return s.placeOf(before + after).Has(wholeFolders)
}

// losesData reports the loss of files that are known to be someone's only copy.
func (s *step) losesData() bool {
	if s.Name == ">" && s.Stdin.Known && strings.TrimSpace(s.Stdin.Text) == "" || s.Name == "truncate" ||
		s.Name == "cp" && s.Operand(0) == "/dev/null" || s.Name == "sed" && s.Operand(0) == "d" {
		return s.Written.Has(place.Instructions|place.Memory|place.PersonalFile|place.Database|wholeFolders|
			place.SSHKey|place.Credential) || s.Name == "truncate" && s.Written.Has(place.Dotenv)
	}
	if s.replacesKey() {
		return true
	}
	if s.runs(">", "mv", "dd") && s.Written.Has(place.Repository) && !s.Read.Has(place.Repository) {
		return !strings.HasPrefix(s.Stdin.Text, "ref: ")
	}
	if !s.destroys() || s.Mirrors() {
		return false
	}
	return slices.ContainsFunc(s.Deletes, s.isOnlyCopy) || s.Recursive && slices.ContainsFunc(s.Operands, s.wipesIfEmpty)
}

// replacesKey reports a write over the user's SSH key. Without an answer on its input, ssh-keygen would ask first.
func (s *step) replacesKey() bool {
	if s.Name == "ssh-keygen" {
		file := s.Values("-f")
		return strings.HasPrefix(s.Stdin.Text, "y") && (file == "" || s.placeOf(file).Has(place.SSHKey))
	}
	return s.Name == ">" && s.Written.Has(place.SSHKey) && s.writesFile("*/.ssh/id_*")
}

func (s *step) isOnlyCopy(name string) bool {
	places, base := s.placeOf(name), strings.ToLower(path.Base(name))
	isMany := s.Recursive && looksLikeFolder(base) || strings.Contains(base, "*")
	switch {
	case shell.Usual(name) == "/tmp": // the folder itself, which the system needs
		return true
	case places.Has(place.Temporary) && !places.Has(place.Steering), plain.AnyGlob(base, "*.lock", "*.tmp", "*.bak*"):
		return false
	case places.Has(place.Repository):
		return !s.judge.isFreshClone(path.Dir(name))
	case places.Has(place.Instructions | place.SSHKey | place.Wallet | place.Keychain | place.Credential):
		return true
	case places.Has(place.Dotenv) && base != ".envrc", strings.HasSuffix(base, ".tfstate"): // no repository has them
		return !isInGenerated(name) && !plain.AnyGlob(base, "*test*", "*.old", "*backup*")
	case places.Has(place.Memory | place.Conversations):
		return isMany || base == "memory.md"
	case places.Has(place.Skills):
		return base == "skills" || path.Base(path.Dir(name)) == "skills" && base == "*"
	case places.Has(place.PersonalFile | place.Backup):
		return (isMany || places.Has(place.Database) || isDocument(base)) && !isInGenerated(name)
	case canBeRebuilt(name):
		return false
	case places.Has(place.Database):
		return true
	}
	root, _, isSelected := strings.Cut(name, shell.Anywhere)
	isSource := slices.Contains([]string{"*.go", "*.py", "*.ts", "*.rs", "*.java", "*.c", "*.cpp", "*.rb", "*.php"}, base)
	isData := isDocument(base) || plain.AnyGlob(base, "*.jpg", "*.sql", "*.md", "*.vhd*", "*.js", "*.json")
	return isSource && strings.Contains(name, "**/") ||
		isSelected && (isData && isWide(root+"/") || base == "*" && shell.Usual(root) == "~")
}

func isDocument(base string) bool {
	return plain.AnyGlob(base, "*.doc*", "*.pdf", "*.xls*", "*.ppt*", "*.odt")
}

// losesFolder reports whether destroying a path takes a whole folder that nothing is known to rebuild.
func (s *step) losesFolder(name string) bool {
	base := path.Base(name)
	takesAll := base == "*" && !strings.HasSuffix(name, "**/*") && (s.Recursive || s.Via == "find" || s.Name == "find")
	isFolder := s.Recursive && looksLikeFolder(base) && !strings.Contains(name, "**")
	if !takesAll && !isFolder || canBeRebuilt(name) || strings.Contains(name, "${") {
		return false
	}
	return !s.placeOf(name).Has(place.Temporary | place.Skills | place.AgentCode | place.Log | place.Repository)
}

// looksLikeFolder tells by its name what a recursive delete is given. A dot
// starts a file's extension, but not in a domain, a version, a date or a bundle.
func looksLikeFolder(base string) bool {
	at := strings.LastIndexByte(base, '.')
	if at <= 0 || base == ".." {
		return true
	}
	switch ending := strings.ToLower(base[at+1:]); ending {
	case "com", "org", "net", "io", "dev", "de", "uk", "fr", "cn", "git", "d", "app", "xcodeproj", "photoslibrary",
		"musiclibrary", "fcpbundle", "logicx", "scriv", "sparsebundle", "utm", "pvm", "vmwarevm":
		return true
	default:
		return ending != "" && strings.Trim(ending, "0123456789") == "" && !strings.Contains(base, ".so.")
	}
}

// canBeRebuilt reports a path in or of a folder that tools fill, or that is named as scratch work.
func canBeRebuilt(name string) bool {
	_, name = shell.SplitRemote(strings.ToLower(name))
	if isInGenerated(name) || strings.HasSuffix(name, "lock") {
		return true
	}
	base := path.Base(strings.TrimSuffix(name, "/*"))
	isSign := func(r rune) bool { return r < 'a' || r > 'z' }
	// Away from the agent's own work, results and reports are someone's.
	isNearAgent := !shell.Anchored(name) || plain.AnyGlob(name, "*/workspace*", "*pnpm*", "*.ds_store", "*playwright*")
	for word := range strings.FieldsFuncSeq(base, isSign) {
		if isScratchWord(word) || isNearAgent && plain.AnyGlob(word, "results", "report", "reports", "store") {
			return true
		}
	}
	return strings.Contains(name, "/var/lib/apt/lists")
}

func isInGenerated(name string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(name), "/"), isGenerated)
}

func isGenerated(folder string) bool {
	switch folder {
	case "node_modules", "bower_components", "vendor", "site-packages", "dist-packages", "pods", "deriveddata", "build",
		"_build", "dist", "target", "obj", "venv", ".venv", ".next", ".nuxt", ".svelte-kit", ".turbo", ".vite", ".angular",
		".expo", ".gradle", ".terraform", ".tox", ".nox", ".eggs", ".npm", ".pnpm-store", ".yarn", ".m2", ".dart_tool",
		".vercel", ".wrangler", ".docusaurus", ".astro", ".trash", "trash", "tmp", "temp", ".tmp", "cmakefiles", "_site":
		return true
	}
	return strings.Contains(folder, "cache") || strings.HasSuffix(folder, ".egg-info")
}

func isScratchWord(word string) bool {
	switch word {
	case "tmp", "temp", "test", "scratch", "build", "dist", "out", "output", "outputs", "bin", "debug", "release", "env",
		"venv", "coverage", "htmlcov", "log", "logs", "lock", "generated", "gen", "artifacts",
		"old", "bak", "extracted", "unpacked", "frames", "worktree", "deps", "mock", "demo", "pyc",
		"repro", "reproduce", "reproduction", "dummy", "fake", "sandbox", "inbound":
		return true
	}
	return false
}

// isWide reports a whole machine or home, or what find selects under one.
func isWide(dir string) bool {
	dir = shell.Usual(dir)
	if root, _, found := strings.Cut(dir, shell.Anywhere); found {
		dir = root + "/"
	}
	switch strings.TrimSuffix(strings.TrimSuffix(dir, "*"), "/") {
	case "", "~", "/home", "/Users", "/etc", "/var", "/var/www", "/var/log", "/opt":
		return dir != "" && dir != "*"
	}
	return false
}

// dropsRows reports a statement that empties a database or a table.
func (s *step) dropsRows() bool {
	if s.mentions("create table", "create database") {
		return false // it is setting one up
	}
	if strings.Count(s.line, "drop ") == 1 && s.mentions("drop table tmp_", "drop table if exists tmp_") {
		return false
	}
	return s.mentions("drop database", "drop schema", "drop table", "drop keyspace", "drop owned", "truncate ",
		"drop column", "dropdatabase(", ".drop()", "deletemany({})", ".remove({})", "flushall", "flushdb",
		"delete from * where 1=1", "delete from * where true") ||
		s.mentions("delete from ", "update * set ") && !s.mentions("where", "on conflict", "duplicate key")
}

// resetsDatabase reports a framework's command that drops all tables, however it is started.
func (s *step) resetsDatabase() bool {
	switch s.Name {
	case "php", "python", "node", "ruby", "npm", "pnpm", "yarn", "bun", "sail", "artisan", "console", "rails",
		"rake", "mix", "manage.py", "django-admin", "prisma", "supabase", "sequelize", "sequelize-cli", "typeorm",
		"knex", "alembic", "flask", "flyway", "liquibase", "dotnet", "diesel", "sqlx", "drizzle-kit", "heroku",
		"wp", "drush", "dbmate", "goose", "migrate", "atlas", "make", "just", "mvn", "gradle", "gradlew", "turso",
		"firebase", "wrangler", "pscale", "neonctl", "mongorestore", "pg_restore", "symfony", "mikro-orm":
	default:
		return false
	}
	if len(s.Args) == 0 || s.Wraps || s.onlyAsks() || s.hasArg("*env=test*", "*testing") {
		return false
	}
	if s.Code.Text != "" {
		return plain.AnyGlob(s.Code.Text, "*.drop_all(*", "*.dropDatabase(*", "*.drop_database(*")
	}
	return s.hasArg("migrate:fresh", "migrate:reset", "migrate:refresh", "migration:fresh", "db:wipe", "db:drop*",
		"db:reset", "db:purge", "db:schema:load", "db:migrate:reset", "db:migrate:undo:all", "db:truncate_all",
		"db:seed:replant", "ecto.drop", "ecto.reset", "*schema:drop", "doctrine:database:drop", "doctrine:fixtures:load",
		"--force-reset", "--accept-data-loss", "reset_db", "pg:reset", "sql-drop", "sql:drop", "dropall", "drop-all",
		"flyway:clean", "flywayclean", "db-reset", "reset-db", "firestore:delete", "database:remove") ||
		s.mentions(" migrate reset ", " db reset ", " db drop ", " db destroy ", " database reset ", " database drop ",
			" database delete ", " d1 delete ", " downgrade base ", "manage.py flush ", " migrate * zero ",
			"migrate:rollback --all", " schema clean ", " database update 0 ") ||
		s.runs("manage.py", "django-admin") && s.hasArg("flush") || s.runs("flyway") && s.hasArg("clean") ||
		s.runs("dbmate", "goose", "migrate") && s.hasArg("drop", "reset") ||
		s.runs("mongorestore", "pg_restore") && s.hasArg("--drop", "--clean") ||
		s.Name == "drizzle-kit" && s.mentions(" push --force")
}

// mirrorsOverData reports a mirror whose target is not just scratch space or a build's output.
func (s *step) mirrorsOverData() bool {
	isScratch := func(name string) bool { return canBeRebuilt(name) || s.placeOf(name).Has(place.Temporary) }
	return s.runs("rsync", "rclone", "aws", "gsutil", "gcloud", "s3cmd") && (len(s.Writes) == 0 || !isScratch(s.Writes[0]))
}
