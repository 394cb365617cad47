// Package dotenv reads the example programs' settings from the environment or
// a .env file.
package dotenv

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/joho/godotenv"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Load returns a lookup in the environment and then in the file, which need
// not exist. The file's values never enter the environment, so commands do not
// inherit them. With an error, the lookup still serves the environment.
func Load(path string) (getenv func(string) string, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return os.Getenv, nil
	}
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	}
	if err != nil {
		return os.Getenv, err
	}
	file, err := godotenv.UnmarshalBytes(data)
	if err != nil {
		// The parser's message quotes the file, keys and all.
		return os.Getenv, fmt.Errorf("%s is ignored: it has an unclosed quote or a line that is not NAME=value", path)
	}
	return func(name string) string {
		if v := os.Getenv(name); v != "" {
			return v
		}
		return file[name]
	}, nil
}
