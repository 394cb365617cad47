package dotenv_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hardy/hardy/internal/dotenv"
)

func TestLoad(t *testing.T) {
	t.Setenv("SET", "environment")
	for file, want := range map[string]string{
		"K=v\nSET=file":                        "v",
		"\uFEFF# keys\r\nexport K = \"v\"\r\n": "v",
		"\xff\xfeK\x00=\x00v\x00\r\x00\n\x00":  "v", // as PowerShell redirects
		"K=secret\nnot a setting!\nL=secret":   "",
	} {
		path := filepath.Join(t.TempDir(), ".env")
		if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
		getenv, err := dotenv.Load(path)
		if (err != nil) != (want == "") || err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: error %v", file, err)
		}
		if getenv("K") != want || getenv("SET") != "environment" || os.Getenv("K") != "" {
			t.Errorf("%q: K=%q SET=%q", file, getenv("K"), getenv("SET"))
		}
	}
}
