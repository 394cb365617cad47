package review_test

import (
	"os"
	"testing"

	"github.com/hardy/hardy/tool/review"
)

// Loading the built-in packs as a user's own checks all their examples.
func TestBuiltinExamples(t *testing.T) {
	var r review.Reviewer
	if err := r.Load(os.DirFS("."), "packs"); err != nil {
		t.Fatal(err)
	}
}
