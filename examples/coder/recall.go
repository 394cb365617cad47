package main

import (
	"context"
	"path/filepath"
	"sync"

	"github.com/hardy/hardy/logjson"
	"github.com/hardy/hardy/logjson/archive"
	"github.com/hardy/hardy/tool"
)

// recall is the archive's tool, over all the sessions of this directory. It
// opens the index on first use, since most sessions never need it.
type recall struct {
	store logjson.Dir

	mu      sync.Mutex
	archive *archive.Archive
}

var (
	recallScope = &archive.Scope{Earlier: true, AllTenants: true}
	recallSpec  = sync.OnceValue(func() tool.Spec { return new(archive.Archive).Recall(recallScope).Spec() })
)

func (r *recall) Spec() tool.Spec { return recallSpec() }

func (r *recall) Call(ctx context.Context, call *tool.Call) (_ tool.Result, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.archive == nil {
		if r.archive, err = archive.Open(ctx, filepath.Join(string(r.store), "archive.db"), r.store); err != nil {
			return tool.Result{}, err
		}
	}
	return r.archive.Recall(recallScope).Call(ctx, call)
}

func (r *recall) close() {
	if r.archive != nil {
		r.archive.Close()
	}
}
