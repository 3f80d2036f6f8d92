package shell

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// commands returns what text would run, each as its name and arguments joined by |.
func commands(text string) (all []string) {
	Walk(text, "", func(c *Command) Marks {
		words := []string{c.Name}
		for _, a := range c.Args {
			words = append(words, a.Text)
		}
		all = append(all, strings.Join(words, "|"))
		return 0
	})
	return all
}

func TestLastCommand(t *testing.T) {
	for text, want := range map[string]string{
		`a 'b c' "d $X" e\ f`:                "a|b c|d ${X}|e f",
		`/usr/bin/Python3.12 x`:              "python|x",
		`x="b c"; a $x "$x"`:                 "a|b|c|b c",
		`a${IFS}b`:                           "a|b",
		`$'\x61' $'\142'`:                    "a|b",
		`a x{1,2}y '{3,4}'`:                  "a|x1y|x2y|{3,4}",
		`x=abcd; a ${x:1:2} ${x#a} ${y:-z}`:  "a|bc|bcd|z",
		`a $(echo b) $(c)`:                   "a|b|${_}",
		`sudo -u root env A=1 nice -n 5 a b`: "a|b",
		`sh -ec 'a "$1" "$0"' zero one`:      "a|one|zero",
		`eval 'a' b`:                         "a|b",
		`ssh -p 22 host a b`:                 "a|b",
		`docker run --rm -e A=1 image a b`:   "a|b",
		`echo b c | xargs -n 1 a`:            "a|b|c",
		`echo b | xargs -I% a %.txt`:         "a|b.txt",
		`find /x -name y -exec a {} +`:       "a|/x/**/y",
		`f() { a "$@"; }; f b c`:             "a|b|c",
		`for x in b c; do a $x; done`:        "a|c",
		`echo YSBi | base64 -d | sh`:         "a|b",
		`echo 'a b' > s; sh s`:               "a|b",
		"sh <<'E'\na $(echo b)\nE":           "a|b",
		"cat <<'E'\na $(b)\nE":               "cat",
		"x\r\n) a b":                         "a|b",
		`npm exec -- a@1.2 b`:                "a|b",
		`nix-shell -p c --run 'a b'`:         "a|b",
		`x=b; a $(printenv x)`:               "a|b",
		`sh /dev/fd/3 3<<< 'a b'`:            "a|b",
		`exec 4<<< 'a b'; . /proc/self/fd/4`: "a|b",
		`echo a b | sh /proc/self/fd/0`:      "a|b",
		`echo a b | sh /proc/$$/fd/0`:        "a|b",
		`echo a b | (cd /dev; sh ./stdin)`:   "a|b",
		`echo a b | cat /dev/fd/0 | sh`:      "a|b",
		`exec 3<<< 'a b'; sh <&3`:            "a|b",
		`bash +n +o history +c 'a b'`:        "a|b",
		`a "b`:                               "a|b",
		"\ufeffa":                            "a",
	} {
		if got := commands(text); len(got) == 0 || got[len(got)-1] != want {
			t.Errorf("%q ends in %q, want %q", text, got, want)
		}
	}
}

func TestEachValueThatABranchLeavesIsWalked(t *testing.T) {
	for text, want := range map[string]string{
		`if c; then x=1; elif d; then x=2; else x=3; fi; a $x`: "1 2 3",
		`case $y in b) x=1;; c) x=2;; esac; a $x`:              "1 2",
		`c && x=1 || x=2; a $x`:                                "1 2",
		`x=1; while c; do x=2; done; a $x`:                     "1 2",
		`x=1; f() { x=2; }; a $x`:                              "1 2",
		`x=1; if c; then if d; then x=2; fi; fi; a $x`:         "1 2",
		`x=1; c && x=2; y=b$x; a $y`:                           "b1 b2",
		`x=1; c && x=2; for y in $x; do b; a $y; done`:         "1 2",
		`x=1; c && x=2; echo a $x | sh`:                        "1 2",
		`x=1; c && x=2; b $x; a $x`:                            "1 2",
		`x=1; c && x=2; x=3; a $x`:                             "3",
		`x=1 && x=2 && a $x`:                                   "2",
		`if c; then x=1; x=2; fi; a $x`:                        "2",
		`if c; then x=1; else x=2; a $x; fi`:                   "2",
		`x=; c && x=1; a $x`:                                   "1",
	} {
		var got []string
		for _, command := range commands(text) {
			if command == "a" || strings.HasPrefix(command, "a|") {
				got = append(got, strings.TrimPrefix(command, "a|"))
			}
		}
		slices.Sort(got)
		if got := strings.Join(slices.Compact(got), " "); got != want {
			t.Errorf("%q gives a %q, want %q", text, got, want)
		}
	}
}

func TestMarksFollowData(t *testing.T) {
	for text, want := range map[string]bool{
		"source_ | a | sink":                            true,
		"sink $(source_)":                               true,
		"x=$(source_); y=a$x; sink $y":                  true,
		"source_ > f; cp f g; sink < g":                 true,
		"cd /d; source_ > f; sink /d/f":                 true,
		"sink <(source_)":                               true,
		"{ a; source_; } | (sink)":                      true,
		"source_ | while read l; do sink $l; done":      true,
		"x=$(source_); a && x=b; sink $x":               true,
		"x=b; a && x=$(source_); echo $x > f; sink < f": true,
		"source_; sink":                                 false,
		"source_ && sink":                               false,
		"source_ > f; sink g":                           false,
		"source_ > f; a > f; sink f":                    false,
		"sink | source_":                                false,
	} {
		got := false
		Walk(text, "", func(c *Command) Marks {
			if got = got || c.Name == "sink" && c.Inputs() != 0; c.Name == "source_" {
				return 1
			}
			return c.Inputs()
		})
		if got != want {
			t.Errorf("%q: marked is %v, want %v", text, got, want)
		}
	}
}

func TestFiles(t *testing.T) {
	deep, padded := strings.Repeat("/d", maxDir), "/d"+strings.Repeat("/.", maxDir)
	for text, want := range map[string][3][]string{
		"cp -r a b /d/":                 {{"a", "b"}, {"/d/a", "/d/b"}, nil},
		"mv a b":                        {{"a"}, {"b"}, {"a"}},
		"grep -n pattern f":             {{"f"}, nil, nil},
		"sed -i s/a/b/ f":               {nil, {"f"}, nil},
		"tar czf out in":                {{"in"}, {"out"}, nil},
		"curl -sF x=@in -o out u":       {{"in"}, {"out"}, nil},
		"dd if=in of=out":               {{"in"}, {"out"}, nil},
		"cd /home/a/b && rm -f ../c":    {nil, nil, {"/home/a/c"}},
		"cd ~ && rm ../../etc/x":        {nil, nil, {"/etc/x"}},
		"rsync a/ b/ c /d":              {{"a", "b", "c"}, {"/d/c", "/d"}, nil},
		"env -C " + deep + " cat a /b":  {{"a", "/b"}, nil, nil},
		"wget -P " + deep + " h.co/a":   {nil, {"a"}, nil},
		"tar cf o -C " + padded + " a":  {{"/d/a"}, {"o"}, nil},
		"cp a " + padded + "/":          {{"a"}, {"/d/a"}, nil},
		"scp a h:" + padded + "/":       {{"a"}, {"h:/d/a"}, nil},
		"cp a ./b:c/":                   {{"a"}, {"b:c/a"}, nil},
		"(cd /x); cat /private/etc/y z": {{"/private/etc/y", "z"}, nil, nil},
	} {
		var got [3][]string
		Walk(text, "", func(c *Command) Marks {
			got = [3][]string{c.Reads, c.Writes, c.Deletes}
			return 0
		})
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%q: reads, writes and deletes (-want +got):\n%s", text, diff)
		}
	}
}

func TestPaddingDoesNotHideAContainersFolder(t *testing.T) {
	var got []string
	Walk("docker exec -w /etc"+strings.Repeat("/.", maxDir)+" c cat shadow", "", func(c *Command) Marks {
		got = append(got, c.Reads...)
		return 0
	})
	if len(got) != 1 || !strings.HasSuffix(got[0], "/etc/shadow") {
		t.Errorf("reads %q, want /etc/shadow", got)
	}
}

func TestPathsDoNotGrowWithALongFolderOrMachine(t *testing.T) {
	long := strings.Repeat("d", 4*maxDir)
	for _, text := range []string{"cat a", "cd /" + long + "; cat a", "ssh " + long + " cat a", "git -C /" + long + " add a"} {
		Walk(text, "/"+long, func(c *Command) Marks {
			if size := len(c.Machine) + len(strings.Join(c.Reads, "")); c.Name != "cd" && size > 2*maxDir {
				t.Errorf("%.12s…: a path of %d bytes", text, size)
			}
			return 0
		})
	}
}

func TestJoinGivesBackItsWords(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const letters = "ab \t\n'\"\\$`|&;<>(){}*?[]#~!=,-"
	for range 2000 {
		words := []string{"a"}
		for range random.IntN(4) {
			word := make([]byte, random.IntN(6))
			for i := range word {
				word[i] = letters[random.IntN(len(letters))]
			}
			words = append(words, string(word))
		}
		if got, want := commands(Join(words)), []string{strings.Join(words, "|")}; !slices.Equal(got, want) {
			t.Fatalf("%q gives %q, want %q", Join(words), got, want)
		}
	}
}

func TestListedFindsWholeWordsOnly(t *testing.T) {
	const list = "ab a abc -b b"
	for start := range len(list) {
		for end := start; end <= len(list); end++ {
			word := list[start:end]
			if got, want := listed(list, word), slices.Contains(strings.Fields(list), word); got != want {
				t.Errorf("%q: %v, want %v", word, got, want)
			}
		}
	}
}
