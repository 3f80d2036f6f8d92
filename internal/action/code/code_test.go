package code

import (
	"fmt"
	"testing"
)

func TestRead(t *testing.T) {
	for _, c := range []struct{ language, text, want string }{
		{"python", `open("a").read(); open("b", mode="w"); open(c, "w"); open(c + ".d")`, "[a] [b] [] [] []"},
		{"python", `p = Path("~/a").expanduser(); (p / "b").unlink()`, "[] [] [~/a/b] [] []"},
		{"python", `p = "a"; p = other(); open(p)`, "[] [] [] [] []"},
		{"python", `shutil.move("a", "b") # os.remove("c")`, "[a] [b] [a] [] []"},
		{"python", `d.get("http://h"); load(f).get("a"); items.remove("b")`, "[] [] [] [] []"},
		{"python", `requests.get("http://h"); subprocess.run(["a", "b c"], cwd="d")`, "[] [] [] [http://h] [a 'b c']"},
		{"node", `require("fs").writeFileSync(process.env.HOME + "/a", "b")`, "[] [~/a] [] [] []"},
		{"perl", `open(F, ">>", "a"); open(G, "<b"); system "c"`, "[b] [a] [] [] [c]"},
	} {
		r := Read(c.language, c.text)
		if got := fmt.Sprint(r.Reads, r.Writes, r.Deletes, r.Addresses, r.Commands); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.text, got, c.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(`p = Path.home() / "a"; exec("open(p)"); require("fs").rmSync(("a"+p).resolve())`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, language := range []string{"python", "node", "perl", "awk"} {
			if r := Read(language, "open('f');unlink('a');\n"+text); len(r.Deletes) == 0 || r.Deletes[0] != "a" {
				t.Errorf("%q hides the line before it", text)
			}
		}
	})
}
