package files

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"sync"

	"github.com/hardy/hardy/tool"
)

// versions knows which content of a file a session saw last. The lasting
// record is the session's State. That is a snapshot, which may lag behind the
// calls of one reply and is absent without a Runner, so the latest sightings
// are also kept here.
type versions struct {
	mu     sync.Mutex
	recent []sighting // oldest first
}

type sighting struct {
	session, path, hash string
	call                string // if set, only this call's preview saw the file
}

const (
	maxSightings = 1024
	statePrefix  = "files.hash:"
)

func hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}

func caller(ctx context.Context) *tool.Call {
	if c := tool.CallFrom(ctx); c != nil {
		return c
	}
	return &tool.Call{}
}

// record notes that the model knows path to hold data, and returns the State
// that says so.
func (v *versions) record(c *tool.Call, path string, data []byte) map[string]string {
	s := sighting{session: c.Session.ID, path: path, hash: hash(data)}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.add(s)
	return map[string]string{statePrefix + path: s.hash}
}

func (v *versions) add(s sighting) {
	v.recent = slices.DeleteFunc(v.recent, func(old sighting) bool { return old.session == s.session && old.path == s.path })
	v.recent = append(v.recent[max(0, len(v.recent)+1-maxSightings):], s)
}

// check fails if the session has seen path, and not as data. A file that it
// has not seen is held to data for the rest of this call, so that it cannot
// change between the preview and the approval.
func (v *versions) check(c *tool.Call, path string, data []byte) error {
	now := hash(data)
	logged := c.Session.State[statePrefix+path]
	v.mu.Lock()
	defer v.mu.Unlock()
	var latest string
	for _, s := range v.recent {
		if s.session == c.Session.ID && s.path == path && (s.call == "" || s.call == c.Key) {
			latest = s.hash
		}
	}
	switch {
	case now == logged || now == latest:
	case logged != "" || latest != "":
		return fmt.Errorf("%s has changed since you last saw it, so nothing was written; read it again with read_file, then redo the edit", path)
	case c.Key != "":
		v.add(sighting{session: c.Session.ID, path: path, hash: now, call: c.Key})
	}
	return nil
}
