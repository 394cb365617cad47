package archive

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/hardy/hardy/logjson"
)

// A Source is events that are in no Store, such as another program's log.
type Source struct {
	Name string // such as the path of the log

	// Stamp changes whenever the events do: a file's size and time, say.
	// If it is empty the events are always read.
	Stamp string

	// Events may be of several sessions, each in its own order. The sequence
	// must not call the Archive.
	Events iter.Seq2[logjson.Event, error]
}

// Add indexes a source in place of any earlier one of that name. If the Stamp
// is the same as before it does not read the events. After an error the
// archive is as it was. [Archive.Sync] leaves sources alone.
func (a *Archive) Add(ctx context.Context, src Source) error {
	if src.Name == "" || src.Events == nil {
		return errors.New("archive: a Source needs a Name and Events")
	}
	err := a.update(ctx, func(tx *sql.Tx) error {
		var current bool
		err := tx.QueryRowContext(ctx, `SELECT count(*) FROM sources WHERE name = ? AND stamp = ? AND stamp <> ''`, src.Name, src.Stamp).Scan(&current)
		if err != nil || current {
			return err
		}
		if err := dropSource(ctx, tx, src.Name); err != nil {
			return err
		}
		indexers := map[string]*indexer{}
		for e, err := range src.Events {
			if err != nil {
				return err
			}
			x := indexers[e.Session]
			if x == nil {
				x = newIndexer(tx, &session{source: src.Name, id: e.Session})
				indexers[e.Session] = x
			}
			if e.Seq == 0 {
				e.Seq = x.digest.Seq + 1
			}
			if err := x.add(ctx, e, ""); err != nil {
				return err
			}
		}
		for _, x := range indexers {
			if err := x.finish(ctx); err != nil {
				return err
			}
		}
		_, err = tx.ExecContext(ctx, `INSERT INTO sources VALUES (?, ?)`, src.Name, src.Stamp)
		return err
	})
	if err != nil {
		return fmt.Errorf("indexing %s: %w", src.Name, err)
	}
	return nil
}

// Prune erases the sources for whose name gone returns true. It must not call
// the Archive.
func (a *Archive) Prune(ctx context.Context, gone func(name string) bool) error {
	err := a.update(ctx, func(tx *sql.Tx) error {
		names, err := sourceNames(ctx, tx)
		names = slices.DeleteFunc(names, func(name string) bool { return !gone(name) })
		if err != nil || len(names) == 0 {
			return err
		}
		for _, name := range names {
			if err := dropSource(ctx, tx, name); err != nil {
				return err
			}
		}
		return askForScrub(ctx, tx)
	})
	if err != nil {
		return err
	}
	return a.scrub(ctx)
}

func sourceNames(ctx context.Context, q querier) ([]string, error) {
	rows, err := q.QueryContext(ctx, `SELECT name FROM sources`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var names []string
	for rows.Next() {
		var name string
		if err := rows.Scan(&name); err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, rows.Err()
}

func dropSource(ctx context.Context, tx *sql.Tx, name string) error {
	sessions, err := findSessions(ctx, tx, `source = ?`, name)
	if err != nil {
		return err
	}
	for _, s := range sessions {
		if err := drop(ctx, tx, s); err != nil {
			return err
		}
	}
	_, err = tx.ExecContext(ctx, `DELETE FROM sources WHERE name = ?`, name)
	return err
}
