// Package archive indexes sessions in SQLite for full-text search, and gives
// an agent the recall tool, with which it looks up what has left its context.
//
// An archive holds nothing that the logs do not. It catches up with its Store
// when asked, and is rebuilt by deleting its file.
package archive

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // the driver

	"github.com/hardy/hardy/logjson"
)

const (
	version       = 1
	applicationID = 0x48524459 // "HRDY"
)

// schema is version 1 of the file, together with the way that transcript.go
// breaks text into lines. The id of a passage is its session's key << 32 | its
// first line, so that a session, or some lines of one, is a range of ids in
// the table and in the full-text index alike.
const schema = `
CREATE TABLE sessions (
	key     INTEGER PRIMARY KEY,
	source  TEXT NOT NULL, -- '' for the Store
	id      TEXT NOT NULL,
	title   TEXT NOT NULL DEFAULT '',
	meta    TEXT NOT NULL DEFAULT '{}',
	created INTEGER NOT NULL DEFAULT 0, -- times are Unix microseconds
	updated INTEGER NOT NULL DEFAULT 0,
	seq     INTEGER NOT NULL DEFAULT 0,
	mark    BLOB, -- a hash of event seq
	lines   INTEGER NOT NULL DEFAULT 0,
	UNIQUE (source, id)
);
CREATE TABLE sources (name TEXT PRIMARY KEY, stamp TEXT NOT NULL);
CREATE TABLE passages (
	id    INTEGER PRIMARY KEY,
	seq   INTEGER NOT NULL,
	time  INTEGER NOT NULL,
	label TEXT NOT NULL,
	text  TEXT NOT NULL
);
CREATE VIRTUAL TABLE words USING fts5(
	text, content = passages, content_rowid = id, tokenize = 'porter unicode61 remove_diacritics 2'
);
CREATE TABLE unscrubbed (id INTEGER PRIMARY KEY AUTOINCREMENT); -- deletions that may have left traces
`

// An Archive is an index of sessions in one file. Get one from [Open]. Its
// methods are safe for concurrent use, and processes may share the file,
// provided that they open it over the same Store.
type Archive struct {
	db    *sql.DB
	store logjson.Store
}

// Open opens the archive at path, creating it if need be, readable only by
// its owner. It indexes nothing yet. The store may be nil, to search the
// archive as it is or to fill it with [Archive.Add].
func Open(ctx context.Context, path string, store logjson.Store) (*Archive, error) {
	abs, err := filepath.Abs(path)
	if err == nil {
		err = create(abs)
	}
	if err != nil {
		return nil, fmt.Errorf("archive: %w", err)
	}
	// The journal is the default one. A write-ahead log would keep deleted text.
	uri := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(abs), "/"),
		RawQuery: "_txlock=immediate&_pragma=busy_timeout(60000)&_pragma=synchronous(normal)",
	}
	db, err := sql.Open("sqlite", uri.String())
	if err != nil {
		return nil, fmt.Errorf("archive %s: %w", path, err)
	}
	db.SetMaxOpenConns(1) // goroutines queue here, where a context can stop them
	a := &Archive{db, store}
	if err := a.prepare(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("archive %s: %w", path, err), db.Close())
	}
	return a, nil
}

// create makes the file, which SQLite would leave readable by all. A folder
// that it has to make is kept out of git, like that of a [logjson.Dir].
func create(path string) error {
	dir := filepath.Dir(path)
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600); err != nil {
			return err
		}
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return f.Close()
}

func (a *Archive) prepare(ctx context.Context) error {
	if blank, err := checkFormat(ctx, a.db); err != nil || !blank {
		return err
	}
	return a.update(ctx, func(tx *sql.Tx) error {
		if blank, err := checkFormat(ctx, tx); err != nil || !blank {
			return err // another process was first
		}
		_, err := tx.ExecContext(ctx, fmt.Sprintf("%s PRAGMA application_id = %d; PRAGMA user_version = %d;", schema, applicationID, version))
		return err
	})
}

// A querier is the database or a transaction.
type querier interface {
	QueryContext(context.Context, string, ...any) (*sql.Rows, error)
	QueryRowContext(context.Context, string, ...any) *sql.Row
}

func checkFormat(ctx context.Context, q querier) (blank bool, err error) {
	var id, found, tables int
	err = q.QueryRowContext(ctx, `
		SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&id, &found, &tables)
	switch {
	case err != nil:
		return false, err
	case id == 0 && tables == 0:
		return true, nil
	case id != applicationID:
		return false, errors.New("it is another program's database")
	case found > version:
		return false, fmt.Errorf("it is of version %d, newer than this program, which reads version %d", found, version)
	}
	return false, nil
}

// Close closes the file. It leaves the Store as it is.
func (a *Archive) Close() error { return a.db.Close() }

// update runs change as the file's only writer.
func (a *Archive) update(ctx context.Context, change func(*sql.Tx) error) error {
	return a.transact(ctx, nil, change)
}

// transact runs work in a transaction, as every use of the table words must.
func (a *Archive) transact(ctx context.Context, opts *sql.TxOptions, work func(*sql.Tx) error) error {
	tx, err := a.db.BeginTx(ctx, opts)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it has no effect after Commit, and otherwise there is an error already
	// Another process's VACUUM counts as a change of schema, which FTS5 fails
	// on. This read takes the lock and catches up with it.
	if err := tx.QueryRowContext(ctx, `SELECT count(*) FROM sqlite_schema`).Scan(new(int)); err != nil {
		return err
	}
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// scrub rewrites the index and then the file, if anything was deleted since
// the last time. Short of that, deleted words stay behind in the free space of
// pages and in FTS5's segments, where even its optimize command may keep them.
func (a *Archive) scrub(ctx context.Context) error {
	var last int64
	err := a.db.QueryRowContext(ctx, `SELECT coalesce(max(id), 0) FROM unscrubbed`).Scan(&last)
	if err != nil || last == 0 {
		return err
	}
	err = a.update(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO words (words) VALUES ('rebuild')`)
		return err
	})
	if err == nil {
		_, err = a.db.ExecContext(ctx, `VACUUM`)
	}
	if err != nil {
		return fmt.Errorf("erasing deleted sessions: %w", err)
	}
	_, err = a.db.ExecContext(ctx, `DELETE FROM unscrubbed WHERE id <= ?`, last)
	return err
}
