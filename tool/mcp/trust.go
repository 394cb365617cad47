package mcp

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// Trust remembers the files whose servers the user has agreed to start. An
// agreement covers one content at one path, so a file that is changed, or
// copied to another project, must be shown again. It does not cover the
// scripts and packages that the file names.
type Trust struct {
	// Dir holds the records. It must be out of reach of projects and of the
	// model. The default is hardy/trusted-mcp in [os.UserConfigDir].
	Dir string
}

// Has reports whether the user has agreed to c, as it was loaded.
func (t Trust) Has(c *Config) bool {
	file, want, err := t.record(c)
	if err != nil {
		return false
	}
	got, err := os.ReadFile(file)
	return err == nil && string(got) == want
}

// Add records that the user has agreed to c, in place of any earlier content.
func (t Trust) Add(c *Config) error {
	file, content, err := t.record(c)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return os.WriteFile(file, []byte(content), 0o600) // a torn write trusts nothing
}

// record returns the name and the content of the file that stands for trust in c.
func (t Trust) record(c *Config) (file, content string, err error) {
	if c == nil || c.digest == [sha256.Size]byte{} {
		return "", "", errors.New("only a Config from Load can be trusted")
	}
	if t.Dir == "" {
		dir, err := os.UserConfigDir()
		if err != nil {
			return "", "", err
		}
		t.Dir = filepath.Join(dir, "hardy", "trusted-mcp")
	}
	// Links are followed only as far as the project, or one project could
	// borrow another's trust and run its commands among its own scripts.
	dir, err := filepath.EvalSymlinks(c.dir)
	if err != nil {
		return "", "", err
	}
	path := filepath.Join(dir, strings.TrimPrefix(c.Path, c.dir))
	name := sha256.Sum256([]byte(path))
	return filepath.Join(t.Dir, hex.EncodeToString(name[:16])), hex.EncodeToString(c.digest[:]) + "  " + path + "\n", nil
}
