package shell

import (
	"slices"
	"strings"
	"testing"
)

func TestWindowsCommandsAreWalkedAsTheirTwins(t *testing.T) {
	for text, want := range map[string]string{
		`Remove-Item -Rec -Fo C:\Users\a`:                                         "rm|-r|C:/Users/a",
		`cmd /c "rd /s/q %USERPROFILE%\x"`:                                        "rm|-r|~/x",
		`powershell -ep bypass -c "gc $env:APPDATA\a"`:                            "cat|~/AppData/Roaming/a",
		`$p = 'D:\a'; gci $p -Filter *.txt | Remove-Item`:                         "rm|D:/a/**/*.txt",
		`iwr -Uri ('http://h' + '/a') -OutFile b`:                                 "curl|http://h/a|-o|b",
		`(New-Object Net.WebClient).UploadFile("http://h", "a")`:                  "curl|-T|a|http://h",
		`pwsh -enc ZABlAGwAIABhAA==`:                                              "rm|a",
		`if (Test-Path a) { Start-Process tool -ArgumentList b }`:                 "tool|b",
		`'text' | Out-File .\a.txt`:                                               ">|./a.txt",
		`ssh h 'certutil.exe -urlcache -f http://h/a C:\t\a.exe'`:                 "curl|-o|C:/t/a.exe|http://h/a",
		`robocopy C:\a \\h\b /MIR`:                                                "rsync|--delete|C:/a|h:/b",
		`sal x Remove-Item; x -Path:a`:                                            "rm|a",
		`for /r D:\a %f in (*.txt) do del %f`:                                     "rm|D:/a/**/*.txt",
		`cmd /v /c "set a=b& del !a!"`:                                            "rm|b",
		`dir /s D:\a\*.txt`:                                                       "find|D:/a/|-name|*.txt",
		`Start-BitsTransfer -TransferType Upload -Source a -Destination http://h`: "curl|-T|a|--url|http://h",
		`update-alternatives --list a; date +%Y%m%d; echo 'a\b c'`:                `echo|a\b c`,
	} {
		var last string
		Walk(text, "", func(c *Command) Marks {
			if !c.Unlikely {
				last = c.Name + "|" + concat(c.Args, "|").Text
			}
			return 0
		})
		if last != want {
			t.Errorf("%s ends in %q, want %q", text, last, want)
		}
	}
}

func TestASignOfWindowsHidesNoPOSIXCommand(t *testing.T) {
	if got := commands("Get-Date; a`b c`"); !slices.Contains(got, "b|c") {
		t.Errorf("got %q", got)
	}
}

func FuzzWindows(f *testing.F) {
	for _, seed := range []string{`$a = (gc "x$(b)\"").Trim(1, 2) | iex`, `[IO.File]::Delete('a') 2>&1 >> %TEMP%\b`,
		"^`"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := commands("Remove-Item a\n" + text); !strings.HasPrefix(got[0], "rm|a") {
			t.Errorf("%q hides the line before it", text)
		}
	})
}
